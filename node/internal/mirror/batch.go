package mirror

import (
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/internal/record"
)

// barrierPatience is how long a refused record waits for its next try, unless its topic's settings change first.
const barrierPatience = 5 * time.Minute

// A batch is a lane's offsets from one up to another, and the records among them.
type batch struct {
	from, to int64
	records  []client.Record
	bytes    int
	at       int64 // in the target, once it is acknowledged
}

// A doubt is what a target has refused of a partition. Halving the batches finds the record that it will not have.
type doubt struct {
	most  int   // records in a batch,
	until int64 // before this offset

	why      error // that the record just before until was refused alone, or nil
	retryAt  env.Time
	settings settings // of the topic, at that time

	spoiled bool // it has acknowledged an offset that it had given out before
}

// barrier is the offset of a record that is not to be sent now, or -1.
func (l *lane) barrier() int64 {
	if d := l.doubts[l.to]; d != nil && d.why != nil && l.now() < d.retryAt && d.settings.equal(l.topic.settings) {
		return d.until - 1
	}
	return -1
}

// doubt reports whether an error is about the batch itself, which is then not sent like that again.
func (l *lane) doubt(b *batch, err error) bool {
	denied := isOneOf(err, kerr.TopicAuthorizationFailed)
	if len(b.records) == 0 || !denied && !isOneOf(err, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp, kerr.UnsupportedCompressionType) {
		return false
	}
	d := &doubt{most: max(len(b.records)/2, 1), until: b.records[len(b.records)-1].Offset + 1}
	if first := b.records[0]; len(b.records) == 1 || denied {
		d.why = refusef("%s refuses the record at offset %d, of %d bytes, and the partition waits there: %w",
			l.target.alias, first.Offset, len(first.Key)+len(first.Value), explain(err, "Write on the topic"))
		d.until, d.retryAt, d.settings = first.Offset+1, l.now().Add(barrierPatience), l.topic.settings
	}
	l.doubts[l.to] = d
	return true
}

// cut takes the next batch off the queue. It returns nil at a barrier.
func (l *lane) cut() *batch {
	b, most, barrier := &batch{from: l.taken, to: l.next}, math.MaxInt, l.barrier()
	if d := l.doubts[l.to]; d != nil && b.from < d.until {
		most = d.most
	}
	if l.topic.link.KeepsOffsets {
		b.to = b.from + min(b.to-b.from, record.MaxPlacedSpan)
	}
	count := 0
	for ; count < len(l.queue) && l.queue[count].Offset < b.to; count++ {
		size := sizeOf(l.queue[count])
		if l.queue[count].Offset == barrier || count == most || count > 0 && b.bytes+size > l.topic.batchBytes {
			b.to = l.queue[count].Offset
			break
		}
		b.bytes += size
	}
	if b.to == b.from {
		l.rest(l.doubts[l.to].why)
		l.verified = true
		return nil
	}
	b.records = slices.Clone(l.queue[:count])
	if clear(l.queue[:count]); count == len(l.queue) {
		l.queue = nil
	} else {
		l.queue = l.queue[count:]
	}
	l.taken, l.takenEpoch = b.to, l.epoch
	return b
}
