package workload

import (
	"bytes"
	"slices"
	"strconv"

	"odradek/node/client"
	"odradek/sim/internal/oracle"
)

// newRecord makes a record whose value is unique in the run. Timestamps are a
// little out of order, as those of real producers are.
func (a *agent) newRecord(topic string, maxBytes int) client.Record {
	a.sent++
	const slack = 12 // for the number, or for the last step's excess
	size := a.random.IntN(maxBytes + 1)
	value := append(append(make([]byte, 0, max(size, len(a.host.Name))+slack), a.host.Name...), '#')
	for value = append(strconv.AppendInt(value, int64(a.sent), 10), ' '); len(value) < size; {
		value = strconv.AppendUint(value, a.random.Uint64N(1<<20), 36)
	}
	record := a.recordOf(topic, value)
	record.TimestampMs = a.env.Clock.WallMs() - a.random.Int64N(500)
	return record
}

// recordOf derives a key and headers from a value, so that whoever reads the
// record can tell what they should be.
func (l *Workload) recordOf(topic string, value []byte) client.Record {
	if l.compacts(topic) {
		return keyedRecordOf(value)
	}
	record := client.Record{Value: value}
	switch len(value) % 4 {
	case 1:
		record.Key = []byte{}
	case 2:
		record.Key = value[:1]
	case 3:
		record.Headers = []client.Header{{Key: "null"}, {Key: "first", Value: value[:1]}}
	}
	return record
}

func (l *Workload) intact(topic string, got client.Record) bool {
	same := func(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
	identity := got.Value
	if identity == nil {
		identity = []byte(oracle.Identity(got))
	}
	want := l.recordOf(topic, identity)
	return same(want.Key, got.Key) && same(want.Value, got.Value) &&
		slices.EqualFunc(want.Headers, got.Headers, func(a, b client.Header) bool { return a.Key == b.Key && same(a.Value, b.Value) })
}
