package protocol

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// A small request must not turn into unbounded work or an unbounded reply.

func repeated(topic rawclient.Topic, b *rawclient.Batch, times int) *kmsg.ProduceRequest {
	req := topic.Produce(9, 0, b.Compressed(kgo.ZstdCompression()).Bytes())
	req.Topics[0].Partitions = slices.Repeat(req.Topics[0].Partitions, times)
	return req
}

func TestAProduceThatDecompressesToMuchIsStoredWholeAndInOrder(t *testing.T) {
	const batches = 30
	c := connect(t, rig.StartNode(t).Address, false)
	for _, compression := range []string{"producer", "uncompressed"} {
		topic := c.topic(1, "compression.type", compression)
		req := repeated(topic, batch(strings.Repeat("x", 1_000_000)), batches)
		c.must(c.conn.Send(req, req))
		for i, row := range slices.Concat(receive[*kmsg.ProduceResponse](c, req).Topics[0].Partitions, receive[*kmsg.ProduceResponse](c, req).Topics[0].Partitions) {
			expect(c, "offset", row.BaseOffset, int64(i))
		}
		expect(c, "end", c.fetch(topic.Fetch(12, 0))[0].HighWatermark, 2*batches)
	}
}

func TestAReplyNamesABoundedNumberOfBadRecords(t *testing.T) {
	c := connect(t, rig.StartNode(t).Address, false)
	keyless := batch(slices.Repeat([]string{strings.Repeat("x", 2000)}, 600)...)
	named := 0
	for _, row := range call[*kmsg.ProduceResponse](c, repeated(c.topic(1, "cleanup.policy", "compact"), keyless, 20)).Topics[0].Partitions {
		c.expectCode("a batch without keys", row.ErrorCode, kerr.InvalidRecord)
		named += len(row.ErrorRecords)
	}
	expect(c, "named records", named, 1000)
}

func TestLongNamesAndValuesAreNotRepeatedWithoutEnd(t *testing.T) {
	c := connect(t, rig.StartNode(t).Address, false)
	topic := c.topic(1, "leader.replication.throttled.replicas", strings.Repeat("0:1,", 7000)+"0:1")
	resource := kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic.Name}
	described := call[*kmsg.DescribeConfigsResponse](c, &kmsg.DescribeConfigsRequest{Version: 4, Resources: slices.Repeat([]kmsg.DescribeConfigsRequestResource{resource}, 500)})
	c.expectCode("the first", described.Resources[0].ErrorCode, nil)
	c.expectCode("the last", described.Resources[499].ErrorCode, kerr.PolicyViolation)

	c.must(c.conn.Send(rawclient.Topic{Name: strings.Repeat("x", 256)}.Fetch(12, 0)))
	c.expectClosed("a name that no topic can have")
}

func TestOnlySoManyProducersWaitForTheirCoordinatorOnAPartition(t *testing.T) {
	const producers, limit = 1200, 1000
	x := connect(t, rig.StartNode(t, promptCoordinators...).Address, false).transactor()
	req := x.topic.Produce(12, 0, nil)
	req.TransactionID, req.Topics[0].Partitions = &x.id, nil
	for id := range int64(producers) {
		b := batch("a").From(x.producer+1+id, 0, 0)
		b.Attributes = 0x10
		req.Topics[0].Partitions = append(req.Topics[0].Partitions, kmsg.ProduceRequestTopicPartition{Records: b.Bytes()})
	}
	codes := map[int16]int{}
	for _, row := range call[*kmsg.ProduceResponse](x.client, req).Topics[0].Partitions {
		codes[row.ErrorCode]++
	}
	expect(x.client, "codes", codes, map[int16]int{kerr.InvalidProducerIDMapping.Code: limit, kerr.NotEnoughReplicas.Code: producers - limit})
}

// kmsg would not encode it, so the frame is stretched by hand.
func TestAStringLongerThanKafkasClosesTheConnection(t *testing.T) {
	node := rig.StartNode(t)
	c := connect(t, node.Address, false)
	longest := strings.Repeat("x", math.MaxInt16)
	compact := func(s string) []byte { return append(binary.AppendUvarint(nil, uint64(len(s)+1)), s...) }
	req := &kmsg.CreateTopicsRequest{Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{{Topic: "t", NumPartitions: 1, ReplicationFactor: 1, Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "flush.ms", Value: &longest}}}}}
	c.expectCode("the longest", call[*kmsg.CreateTopicsResponse](c, req).Topics[0].ErrorCode, kerr.InvalidConfig)

	frame := bytes.Replace(rawclient.Frame(req), compact(longest), compact(longest+"x"), 1)
	binary.BigEndian.PutUint32(frame, uint32(len(frame)-4))
	_, err := c.conn.Write(frame)
	c.must(err)
	c.expectClosed("one byte more")
	rig.AwaitLog(t, node, "a string of more than 32767 bytes")
}
