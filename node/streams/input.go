package streams

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"odradek/node/client"
	"odradek/node/streams/internal/catalog"
)

// maxEventMs leaves room for the arithmetic of windows.
const maxEventMs = 1 << 60

func isEventTime(ms int64) bool { return ms >= 0 && ms <= maxEventMs }

// An input is a partition that a task reads.
type input struct {
	source    *source
	partition client.Partition
	reader    reader

	queue   [][]client.Record // as they were fetched; none is empty
	decoded bool              // the reader has the head
	headMs  int64

	fetched   int64 // the offset after the queue, or -1 until the start is known
	end       int64 // of what the broker had
	heard     bool  // the broker has told that
	began     int64 // where the task has taken it up
	committed int64
	purged    int64 // of a repartition topic
	paused    bool
}

// position is the offset of the first record that is not processed.
func (in *input) position() int64 {
	if len(in.queue) > 0 {
		return in.queue[0][0].Offset
	}
	return in.fetched
}

// behind reports whether there is, or may be, a record that the task cannot see yet.
func (in *input) behind() bool { return len(in.queue) > 0 || !in.heard || in.fetched < in.end }

func (in *input) push(records []client.Record, fetched, end int64) {
	if len(records) > 0 {
		in.queue = append(in.queue, records)
	}
	in.fetched, in.end, in.heard = fetched, end, true
}

func (in *input) pop() {
	if in.queue[0], in.decoded = in.queue[0][1:], false; len(in.queue[0]) == 0 {
		in.queue = slices.Delete(in.queue, 0, 1)
	}
}

// truncate drops what the log no longer has.
func (in *input) truncate(end int64) {
	for i := range in.queue {
		in.queue[i] = slices.DeleteFunc(in.queue[i], func(r client.Record) bool { return r.Offset >= end })
	}
	in.queue = slices.DeleteFunc(in.queue, func(records []client.Record) bool { return len(records) == 0 })
	in.fetched, in.end, in.decoded = end, end, false
}

// A reader decodes a record, and keeps it until it is its turn.
type reader interface {
	decode(*client.Record) (eventMs int64, _ error)
	deliver()
}

type typedReader[K, V any] struct {
	topic  Topic[K, V]
	next   sink[K, V]
	record Record[K, V]
}

func newReader[K, V any](t *task, name string, topic Topic[K, V], next sink[K, V]) *typedReader[K, V] {
	at := t.host.catalog.At
	topic.Key, topic.Value = catalog.Bind(topic.Key, at(name+ofKeys, catalog.Reads)), catalog.Bind(topic.Value, at(name+ofValues, catalog.Reads))
	return &typedReader[K, V]{topic: topic, next: next}
}

func (d *typedReader[K, V]) deliver() { d.next(d.record) }

func (d *typedReader[K, V]) decode(raw *client.Record) (eventMs int64, _ error) {
	err := d.topic.decode(raw, &d.record)
	return d.record.TimestampMs, err
}

// peek reports whether an input has a record at its head that can be processed.
func (t *task) peek(in *input) bool {
	for !in.decoded && len(in.queue) > 0 {
		head := &in.queue[0][0]
		switch ms, err := in.reader.decode(head); {
		case err == nil:
			in.decoded, in.headMs = true, ms
		case errors.Is(err, catalog.ErrPending) || !t.reject(in, head, err):
			return false
		default:
			in.pop()
		}
	}
	return in.decoded
}

const (
	// maxCauseBytes bounds an error's text, which may quote the record.
	maxCauseBytes = 1000
	// maxLetterBytes leaves room for that within a topic's default max.message.bytes.
	maxLetterBytes = 1_040_000
)

// reject deals with a bad record, and reports whether the task may go on.
func (t *task) reject(in *input, r *client.Record, cause error) bool {
	h, topic, why := t.host, in.partition.Topic, cause.Error()
	if why = why[:min(len(why), maxCauseBytes)]; h.config.OnBadRecord == Stop {
		t.stuck = &BadRecordError{topic, t.index, r.Offset, cause}
		return false
	}
	if h.counts.Bad++; bits.OnesCount64(uint64(h.counts.Bad)) == 1 { // a flood of them is no flood in the log
		h.log.Warn("a bad record is left out", "topic", topic, "partition", t.index, "offset", r.Offset, "cause", why, "so_far", h.counts.Bad)
	}
	if h.config.OnBadRecord == DeadLetter {
		letter := *r
		if now := h.clock.WallMs(); letter.TimestampMs < 0 || letter.TimestampMs > now {
			letter.TimestampMs = now
		}
		if sizeOf(r) > maxLetterBytes {
			letter.Key, letter.Value, letter.Headers = nil, nil, []client.Header{{Key: "__streams.errors.omitted", Value: []byte("true")}}
		}
		letter.Headers = append(slices.Clip(letter.Headers), // KIP-1034
			client.Header{Key: "__streams.errors.message", Value: []byte(why)},
			client.Header{Key: "__streams.errors.topic", Value: []byte(topic)},
			client.Header{Key: "__streams.errors.partition", Value: strconv.AppendInt(nil, int64(t.index), 10)},
			client.Header{Key: "__streams.errors.offset", Value: strconv.AppendInt(nil, r.Offset, 10)})
		batches := t.outbox.topic(h.config.DeadLetterTopic)
		t.emit(batches[int(t.index)%len(batches)], letter)
	}
	return true
}

// A BadRecordError is why an instance has stopped under [Stop].
type BadRecordError struct {
	Topic     string
	Partition int32
	Offset    int64
	Cause     error
}

func (e *BadRecordError) Unwrap() error { return e.Cause }

func (e *BadRecordError) Error() string {
	return fmt.Sprintf("the record of %s-%d at offset %d: %v", e.Topic, e.Partition, e.Offset, e.Cause)
}
