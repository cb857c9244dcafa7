package streams

import (
	"fmt"

	"odradek/node/client"
	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/serde"
)

// recordOverhead is more than a batch needs for a record beside its bytes. It keeps a batch's memory near its size.
const recordOverhead = 64

// An outbox gathers the records of all tasks into batches.
type outbox struct {
	layout     *layout
	batchBytes int
	send       func(*batch) // which may not keep the records

	topics map[string][]*batch
	filled []*batch
}

// A batch is what waits to be sent to a partition.
type batch struct {
	partition client.Partition
	changelog bool
	records   []client.Record
	arena     []byte // has their keys and values
	bytes     int
	listed    bool // in filled

	inFlight int   // earlier ones
	end      int64 // the offset after the last that was acknowledged
}

func newOutbox(l *layout, batchBytes int, send func(*batch)) *outbox {
	return &outbox{layout: l, batchBytes: batchBytes, send: send, topics: map[string][]*batch{}}
}

// topic returns a batch for each partition.
func (o *outbox) topic(name string) []*batch {
	if o.topics[name] == nil {
		for index := range o.layout.topics[name].Partitions {
			o.topics[name] = append(o.topics[name], &batch{partition: o.layout.partition(name, index), arena: []byte{}})
		}
	}
	return o.topics[name]
}

func sizeOf(r *client.Record) int {
	size := recordOverhead + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += len(h.Key) + len(h.Value) + 10
	}
	return size
}

// add keeps the record's headers, and copies the rest.
func (o *outbox) add(b *batch, r client.Record) {
	size := sizeOf(&r)
	if b.bytes > 0 && b.bytes+size > o.batchBytes {
		o.empty(b)
	}
	r.Key, r.Value = b.keep(r.Key), b.keep(r.Value)
	if b.records, b.bytes = append(b.records, r), b.bytes+size; !b.listed {
		b.listed, o.filled = true, append(o.filled, b)
	}
}

func (b *batch) keep(data []byte) []byte {
	if data == nil {
		return nil
	}
	b.arena = append(b.arena, data...)
	return b.arena[len(b.arena)-len(data):]
}

func (o *outbox) empty(b *batch) {
	o.send(b)
	clear(b.records)
	b.records, b.arena, b.bytes = b.records[:0], b.arena[:0], 0
}

// flush sends every batch, or only those that would not queue behind another. The rest go on growing.
func (o *outbox) flush(all bool) {
	waiting := o.filled[:0]
	for _, b := range o.filled {
		if b.listed = !all && b.inFlight > 0; b.listed {
			waiting = append(waiting, b)
		} else {
			o.empty(b)
		}
	}
	o.filled = waiting
}

func (t *task) emit(b *batch, r client.Record) {
	if t.err == nil {
		t.wrote = true
		t.outbox.add(b, r)
	}
}

func newWriter[K, V any](t *task, topic string, by keying[K], valueSerde serde.Serde[V]) sink[K, V] {
	keys, values := newCodec(t, by.serde, topic+ofKeys, catalog.Writes), newCodec(t, valueSerde, topic+ofValues, catalog.Writes)
	batches := t.outbox.topic(topic)
	return func(r Record[K, V]) {
		raw, index := client.Record{TimestampMs: r.TimestampMs, Headers: r.Headers}, t.index%int32(len(batches))
		if !r.NoKey {
			var err error
			raw.Key = keys.encode(r.Key)
			if index, err = by.partition(r.Key, raw.Key, int32(len(batches))); err != nil {
				t.fail(fmt.Errorf("writing to %s: %w", topic, err))
			}
		}
		if !r.NoValue {
			raw.Value = values.encode(r.Value)
		}
		t.emit(batches[index], raw)
	}
}
