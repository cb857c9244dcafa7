package broker

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/record"
	"odradek/node/internal/wire"
)

// MaxVisitBytes bounds the keys and values of a [Visit].
const MaxVisitBytes = 8 << 20

// A Cursor is how far _schemas has been read. The zero value is before its start.
type Cursor struct {
	topic  kafka.UUID
	next   kafka.Offset
	epoch  kafka.LeaderEpoch // of the batch before that
	purged kafka.Offset      // as in replica.Partition.Continues
}

// A Visit is a schema registry's call on the leader of _schemas. It may store records,
// and it brings back what has been committed past a cursor.
type Visit struct {
	// Cursor comes back behind Batches.
	Cursor Cursor
	// Records are stored, as one batch, only if the log ends at the cursor.
	Records []record.Record
	// Probe has the leader prove that it still is one, by committing a record that means nothing.
	Probe bool

	// Err leaves it open whether the records will be committed.
	Err *kafka.Error
	// Stored says that the records or the probe are.
	Stored bool
	// Contended comes with Stored if somebody else's records have been turned away.
	Contended bool
	// Afresh says that the log does not go on from the cursor, so that Batches begin at its start.
	Afresh bool
	// More says that Batches end before all that was committed when the visit arrived.
	More bool
	// Batches has no markers, and nothing that was aborted.
	Batches []byte

	errand
	leaderEpoch kafka.LeaderEpoch
	awaited     kafka.Offset // by the leader, until the deadline
	deadline    env.Time
}

// Subject implements env.Message.
func (*Visit) Subject() string { return "visit" }

func (at Cursor) appendTo(dst []byte) []byte {
	dst = kbin.AppendInt64(kbin.AppendUuid(dst, at.topic), int64(at.next))
	return kbin.AppendInt64(kbin.AppendInt32(dst, int32(at.epoch)), int64(at.purged))
}

func readCursor(r *kbin.Reader) Cursor {
	return Cursor{r.Uuid(), kafka.Offset(r.Int64()), kafka.LeaderEpoch(r.Int32()), kafka.Offset(r.Int64())}
}

func (v *Visit) request() []byte {
	body := kbin.AppendBool(kbin.AppendInt32(v.Cursor.appendTo(nil), int32(v.leaderEpoch)), v.Probe)
	for _, r := range v.Records {
		body = kbin.AppendNullableBytes(kbin.AppendBytes(body, r.Key), r.Value)
	}
	return body
}

func (c *connection) visit(body []byte) error {
	const leastKeyBytes = len(`{"keytype":"NOOP"}`) // so that the records take no more memory than a few frames
	r := kbin.Reader{Src: slices.Clone(body)}
	v := &Visit{errand: errand{c.env.Mail.Self(), c.image()}, Cursor: readCursor(&r), leaderEpoch: kafka.LeaderEpoch(r.Int32()), Probe: r.Bool()}
	for r.Ok() && len(r.Src) > 0 {
		if v.Records = append(v.Records, record.Record{Key: r.Bytes(), Value: r.NullableBytes()}); len(v.Records[len(v.Records)-1].Key) < leastKeyBytes {
			return wire.ErrMalformed
		}
	}
	if !r.Ok() {
		return wire.ErrMalformed
	}
	c.dispatch(c.broker.shardOf(kafka.TopicPartition{Topic: metadata.SchemasTopic}), v)
	c.await(v)
	return nil
}

func (v *Visit) flags() []*bool { return []*bool{&v.Stored, &v.Contended, &v.Afresh, &v.More} }

func (v *Visit) finish(c *connection) {
	code, message := v.Err.Wire()
	body := v.Cursor.appendTo(kbin.AppendNullableString(kbin.AppendInt16(nil, code), message))
	for _, flag := range v.flags() {
		body = kbin.AppendBool(body, *flag)
	}
	c.out.ReplyBytes(&c.header, append(body, v.Batches...))
}

func (v *Visit) readReply(body []byte) error {
	r := kbin.Reader{Src: body}
	if code, message := kafka.Code(r.Int16()), r.NullableString(); message != nil {
		v.Err = &kafka.Error{Code: code, Message: *message}
	}
	v.Cursor = readCursor(&r)
	for _, flag := range v.flags() {
		*flag = r.Bool()
	}
	v.Batches = slices.Clone(r.Src)
	return r.Complete()
}
