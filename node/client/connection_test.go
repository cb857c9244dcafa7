package client

import (
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
)

// A scriptedBroker is the client's clock, network and one connection. Its
// replies arrive a byte at a time.
type scriptedBroker struct {
	env.Network
	env.Conn
	now        env.Time
	replies    []byte
	transcript []string
}

func (b *scriptedBroker) Now() env.Time        { return b.now }
func (*scriptedBroker) WallMs() int64          { return 0 }
func (b *scriptedBroker) Dial(string) env.Conn { return b }
func (b *scriptedBroker) Close()               { b.transcript = append(b.transcript, "close") }

func (b *scriptedBroker) Read(p []byte) (int, error) {
	n := copy(p[:1], b.replies)
	b.replies = b.replies[n:]
	return n, nil
}

func (b *scriptedBroker) Send(spans ...env.Span) {
	for p := spans[0].Bytes; len(p) > 0; p = p[4+binary.BigEndian.Uint32(p):] {
		b.transcript = append(b.transcript, fmt.Sprintf("%s v%d", kmsg.NameForKey(int16(binary.BigEndian.Uint16(p[4:]))), binary.BigEndian.Uint16(p[6:])))
	}
}

func frame(correlationID uint32, response kmsg.Response) []byte {
	body := response.AppendTo(binary.BigEndian.AppendUint32(nil, correlationID))
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...)
}

func TestWhatACallComesTo(t *testing.T) {
	serves := func(version, oldest, newest int16) kmsg.Response {
		return &kmsg.ApiVersionsResponse{Version: version, ApiKeys: []kmsg.ApiVersionsResponseApiKey{{ApiKey: kmsg.Metadata.Int16(), MinVersion: oldest, MaxVersion: newest}}}
	}
	tooNew := &kmsg.ApiVersionsResponse{ErrorCode: kerr.UnsupportedVersion.Code}
	topics := &kmsg.MetadataResponse{Version: 1, Topics: []kmsg.MetadataResponseTopic{{Topic: new("orders")}}}
	tests := []struct {
		name    string
		replies [][]byte
		want    []string
	}{
		{"an old broker", [][]byte{frame(1, tooNew), frame(2, serves(0, 0, 1)), frame(3, topics)}, []string{"ApiVersions v0", "Metadata v1", "1 topics, <nil>"}},
		{"a broker that is too new", [][]byte{frame(1, serves(3, 6, 9))}, []string{"0 topics, " + kerr.UnsupportedVersion.Error()}},
		{"silence", [][]byte{frame(1, serves(3, 0, 9))}, []string{"Metadata v5", "close", "0 topics, timed out"}},
		{"a reply out of turn", [][]byte{frame(2, topics)}, []string{"close", "0 topics, ApiVersions: correlation id 2, but 1 is next", "complaint"}},
		{"a reply cut short", [][]byte{frame(1, serves(3, 0, 1)), {0, 0, 0, 5, 0, 0, 0, 2, 0}}, []string{
			"Metadata v1", "close", "0 topics, Metadata v1: response did not contain enough data to be valid", "complaint",
		}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var log strings.Builder
			b := &scriptedBroker{}
			c := New(&env.Env{Clock: b, Network: b, Log: slog.New(slog.NewTextHandler(&log, nil))},
				Options{Bootstrap: []string{"broker:1"}, MaxVersions: map[kmsg.Key]int16{kmsg.ApiVersions: 3, kmsg.Metadata: 5}})
			c.ListTopics(func(topics []Topic, err error) {
				b.transcript = append(b.transcript, fmt.Sprint(len(topics), " topics, ", err))
			})
			c.Flush()
			for _, b.replies = range test.replies {
				c.Step(&env.Event{Kind: env.Readable, Conn: b})
				c.Flush()
			}
			b.now = min(c.Deadline(), env.Time(time.Hour))
			if c.Flush(); strings.Contains(log.String(), "level=ERROR") {
				b.transcript = append(b.transcript, "complaint")
			}
			if diff := cmp.Diff(append([]string{"ApiVersions v3"}, test.want...), b.transcript); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestARequestThatCannotBeEncodedFailsAlone(t *testing.T) {
	b := &scriptedBroker{}
	c := New(&env.Env{Clock: b, Network: b, Log: slog.New(slog.DiscardHandler)}, Options{MaxVersions: map[kmsg.Key]int16{kmsg.ApiVersions: 3}})
	for _, name := range []string{"orders", strings.Repeat("x", 1<<15)} {
		c.Request("broker:1", &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}}, func(_ kmsg.Response, err error) {
			b.transcript = append(b.transcript, fmt.Sprint(errors.Is(err, kerr.InvalidRequest)))
		})
	}
	c.Flush()
	b.replies = frame(1, &kmsg.ApiVersionsResponse{Version: 3, ApiKeys: []kmsg.ApiVersionsResponseApiKey{{ApiKey: kmsg.Metadata.Int16(), MaxVersion: 1}}})
	c.Step(&env.Event{Kind: env.Readable, Conn: b})
	c.Flush()
	if diff := cmp.Diff([]string{"ApiVersions v3", "true", "Metadata v1"}, b.transcript); diff != "" {
		t.Error(diff)
	}
}
