package wire

import (
	"encoding/binary"
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
)

// maxKeptBytes is the largest buffer that an Output keeps for its next replies.
const maxKeptBytes = 16 << 10

// Output gathers a connection's replies until they are sent together.
type Output struct {
	bytes      []byte
	inserts    []insert
	rangeBytes int64
	spans      []env.Span

	// Of the reply that is being written:
	flexible bool
	start    int
	before   int64
}

// An insert is a file range that goes between two of the bytes.
type insert struct {
	at int
	env.Range
}

// Size counts the bytes that wait to be sent.
func (o *Output) Size() int64 { return int64(len(o.bytes)) + o.rangeBytes }

// MemoryBytes counts those that are not in files.
func (o *Output) MemoryBytes() int { return len(o.bytes) }

// Reply appends a reply that kmsg encodes.
func (o *Output) Reply(h *Header, resp kmsg.Response) error {
	resp.SetVersion(h.Version)
	o.begin(h)
	whole := resp.AppendTo(o.bytes)
	if whole == nil {
		o.bytes = o.bytes[:o.start]
		return errors.New("a field of the reply is too long for this version of the API")
	}
	o.bytes = whole
	o.end()
	return nil
}

// ReplyBytes appends a reply that is encoded already.
func (o *Output) ReplyBytes(h *Header, body []byte) {
	o.begin(h)
	o.bytes = append(o.bytes, body...)
	o.end()
}

// Token appends a frame without a header, as SASL has after its first handshake.
func (o *Output) Token(token []byte) { o.bytes = kbin.AppendBytes(o.bytes, token) }

// Send gives all that has gathered to the connection.
func (o *Output) Send(conn env.Conn) {
	if len(o.bytes) == 0 {
		return
	}
	sent := 0
	for _, in := range o.inserts {
		o.spans = append(o.spans, env.Span{Bytes: o.bytes[sent:in.at], Range: in.Range})
		sent = in.at
	}
	if sent < len(o.bytes) {
		o.spans = append(o.spans, env.Span{Bytes: o.bytes[sent:]})
	}
	conn.Send(o.spans...)
	if cap(o.bytes) > maxKeptBytes {
		*o = Output{}
		return
	}
	clear(o.spans)
	clear(o.inserts)
	*o = Output{bytes: o.bytes[:0], inserts: o.inserts[:0], spans: o.spans[:0]}
}

func (o *Output) begin(h *Header) {
	o.flexible, o.start, o.before = h.Flexible, len(o.bytes), o.Size()
	o.int32(0) // the size, which end fills in
	o.int32(h.CorrelationID)
	// A client must be able to read this reply before it knows the broker's versions.
	if h.Key != kmsg.ApiVersions.Int16() {
		o.noTags()
	}
}

func (o *Output) end() {
	binary.BigEndian.PutUint32(o.bytes[o.start:], uint32(o.Size()-o.before-sizeBytes))
}

func (o *Output) int16(v int16) { o.bytes = kbin.AppendInt16(o.bytes, v) }
func (o *Output) int32(v int32) { o.bytes = kbin.AppendInt32(o.bytes, v) }
func (o *Output) int64(v int64) { o.bytes = kbin.AppendInt64(o.bytes, v) }

// length writes the length of an array or of bytes, or -1 for null.
func (o *Output) length(n int) {
	if o.flexible {
		o.bytes = kbin.AppendUvarint(o.bytes, uint32(n+1))
	} else {
		o.int32(int32(n))
	}
}

func (o *Output) text(s *string) {
	if o.flexible {
		o.bytes = kbin.AppendCompactNullableString(o.bytes, s)
	} else {
		o.bytes = kbin.AppendNullableString(o.bytes, s)
	}
}

func (o *Output) noTags() {
	if o.flexible {
		o.bytes = append(o.bytes, 0)
	}
}

// records takes over a range.
func (o *Output) records(r *env.Range) {
	o.length(int(r.Size))
	if r.Size > 0 {
		o.inserts = append(o.inserts, insert{len(o.bytes), *r})
		o.rangeBytes += r.Size
	}
	*r = env.Range{}
}

// byTopic writes flat rows as an array of topics, each with its run of rows.
func (o *Output) byTopic(h *Header, rows int, topic func(row int) *Topic, write func(row int)) {
	runEnd := func(row int) int {
		end := row + 1
		for end < rows && *topic(end) == *topic(row) {
			end++
		}
		return end
	}
	topics := 0
	for row := 0; row < rows; row = runEnd(row) {
		topics++
	}
	o.length(topics)
	for row := 0; row < rows; {
		if t := topic(row); h.NamesTopicsByID() {
			o.bytes = append(o.bytes, t.ID[:]...)
		} else {
			o.text(&t.Name)
		}
		end := runEnd(row)
		for o.length(end - row); row < end; row++ {
			write(row)
		}
		o.noTags()
	}
}
