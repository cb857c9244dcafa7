package protocol

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

func apiVersions(version int16) *kmsg.ApiVersionsRequest {
	return &kmsg.ApiVersionsRequest{Version: version, ClientSoftwareName: "raw", ClientSoftwareVersion: "1.0", NodeID: -1}
}

var connectionBehaviours = map[string]behaviour{
	"ApiVersions lists Kafka's versions and the finalized features": func(c *client) {
		for v := range c.versions(0, 5) {
			resp := call[*kmsg.ApiVersionsResponse](c, apiVersions(v))
			got := map[int16][2]int16{}
			want := map[int16][2]int16{
				0: {0, 13}, 1: {4, 18}, 2: {1, 11}, 3: {0, 13}, 10: {0, 6}, 18: {0, 5}, 19: {c.oldest(2), 7}, 20: {c.oldest(1), 6},
				21: {0, 2}, 22: {0, 5}, 23: {2, 4}, 32: {c.oldest(1), 4}, 33: {0, 2}, 35: {1, 5}, 37: {0, 3},
				43: {0, 2}, 44: {0, 1}, 45: {0, 1}, 46: {0, 0}, 55: {0, 2}, 60: {0, 2}, 75: {0, 0},
				8: {max(c.oldest(2), 1), 10}, 9: {1, 10}, 11: {0, 9}, 12: {0, 4}, 13: {0, 5}, 14: {0, 5}, 15: {0, 6}, 16: {0, 5},
				42: {0, 3}, 47: {0, 0}, 68: {0, 1}, 69: {0, 1}, 74: {0, 1},
				24: {0, 5}, 25: {0, 4}, 26: {0, 5}, 27: {1, 2}, 28: {0, 6}, 61: {0, 0}, 65: {0, 0}, 66: {0, 2},
				17: {0, 1}, 36: {0, 2}, 29: {1, 3}, 30: {1, 3}, 31: {1, 3}, 48: {0, 1}, 49: {0, 1}, 50: {0, 0}, 51: {0, 0},
				57: {0, 2}, 64: {0, 0}, 80: {0, 1}, 81: {0, 0},
			}
			for _, api := range resp.ApiKeys {
				if _, built := want[api.ApiKey]; built || !c.kafka {
					got[api.ApiKey] = [2]int16{api.MinVersion, api.MaxVersion}
				}
			}
			expect(c, "versions", got, want)
			finalized := slices.ContainsFunc(resp.FinalizedFeatures, func(f kmsg.ApiVersionsResponseFinalizedFeature) bool {
				return f.Name == "metadata.version" && f.MaxVersionLevel == 33
			})
			expect(c, "metadata.version is finalized", finalized && resp.FinalizedFeaturesEpoch >= 0, v >= 3)
		}
	},

	"ApiVersions from the future is refused in the layout of v0": func(c *client) {
		c.must(c.conn.Send(apiVersions(99)))
		expect(c, "reply", receive[*kmsg.ApiVersionsResponse](c, apiVersions(0)), &kmsg.ApiVersionsResponse{
			ErrorCode: kerr.UnsupportedVersion.Code, FinalizedFeaturesEpoch: -1, ApiKeys: []kmsg.ApiVersionsResponseApiKey{{ApiKey: 18, MaxVersion: 5}},
		})
		c.expectCode("the next try", call[*kmsg.ApiVersionsResponse](c, apiVersions(3)).ErrorCode, nil)
	},

	"ApiVersions checks the client's name and whom it expects": func(c *client) {
		cluster := call[*kmsg.MetadataResponse](c, metadata(12)).ClusterID
		greet := func(name string, cluster *string, node int32) int16 {
			req := apiVersions(5)
			req.ClientSoftwareName, req.ClusterID, req.NodeID = name, cluster, node
			return call[*kmsg.ApiVersionsResponse](c.another(), req).ErrorCode
		}
		c.expectCode("this node", greet("raw", cluster, 1), nil)
		c.expectCode("another node", greet("raw", cluster, 2), kerr.RebootstrapRequired)
		c.expectCode("another cluster", greet("raw", new("other"), 1), kerr.RebootstrapRequired)
		c.expectCode("only a node", greet("raw", nil, 1), kerr.InvalidRequest)
		c.expectCode("only a cluster", greet("raw", cluster, -1), kerr.InvalidRequest)
		c.expectCode("a space in the name", greet("r w", nil, -1), kerr.InvalidRequest)
	},

	"a bad frame closes only its own connection": func(c *client) {
		sized := func(size uint32, rest ...byte) []byte {
			return append(binary.BigEndian.AppendUint32(nil, size), rest...)
		}
		whole := rawclient.Frame(metadata(9, "topic"))
		for name, frame := range map[string][]byte{
			"negative size":   sized(1<<31, 0, 0),
			"empty":           sized(0),
			"oversized":       sized(1<<30, 0, 0),
			"HTTP":            []byte("GET / HTTP/1.1\r\n\r\n"),
			"unknown API":     sized(10, 0x70, 0, 0, 0, 0, 0, 0, 1, 0xff, 0xff),
			"unknown version": rawclient.Frame(metadata(99)),
			"cut short":       sized(uint32(len(whole)-10), whole[4:len(whole)-6]...),
		} {
			bad := c.another()
			_, err := bad.conn.Write(frame)
			c.must(err)
			bad.expectClosed(name)
		}
		c.expectCode("a good connection", call[*kmsg.ApiVersionsResponse](c, apiVersions(3)).ErrorCode, nil)
	},

	"pipelined requests are answered in order": func(c *client) {
		const partitions, rounds = 4, 200
		topic := c.topic(partitions, "flush.messages", "1")
		var reqs []kmsg.Request
		for i := range partitions * rounds {
			if reqs = append(reqs, topic.Produce(9, int32(i%partitions), batch("a").Bytes())); i%300 == 0 {
				reqs = append(reqs, topic.ListOffsets(7, -1, 0))
			}
		}
		c.must(c.conn.Send(reqs...))
		produced := 0
		for _, req := range reqs {
			switch resp := receive[kmsg.Response](c, req).(type) {
			case *kmsg.ProduceResponse:
				row := resp.Topics[0].Partitions[0]
				expect(c, "produce", int(row.BaseOffset)*partitions+int(row.Partition), produced)
				produced++
			case *kmsg.ListOffsetsResponse:
				expect(c, "the end so far", int(resp.Topics[0].Partitions[0].Offset), produced/partitions+1)
			}
		}
	},

	"a client that reads late gets every large reply whole": func(c *client) {
		const fetches = 40
		topic, big := c.topic(1), batch(strings.Repeat("0123456789", 100_000))
		c.append(topic, 0, big)
		big.PartitionLeaderEpoch = 0
		req, want := topic.Fetch(12, 0), big.Bytes()
		c.must(c.conn.Send(slices.Repeat([]kmsg.Request{req}, fetches)...))
		c.another().append(topic, 0, big) // the broker is not stuck on the first connection
		for range fetches {
			if got := rows(receive[*kmsg.FetchResponse](c, req))[0].RecordBatches; !slices.Equal(got[:min(len(got), len(want))], want) {
				c.Fatalf("got %d other bytes", len(got))
			}
		}
	},
}
