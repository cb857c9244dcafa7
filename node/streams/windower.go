package streams

import "odradek/node/streams/internal/state"

// A windower is a task's aggregation in windows. It moves the clock, and closes and deletes what that has passed.
type windower[K, V, A any] struct {
	Windows
	aggregator        *Aggregator[K, V, A]
	sums              *KeyValues[K, A]
	next              sink[Windowed[K], A]
	clock             *clock
	closing, expiring agenda
}

// A windowing is what differs between the kinds of window.
type windowing[K, V any] interface {
	// closedMs is the latest end of a window that is closed.
	closedMs() int64
	add(Record[K, V])
	// emit and drop take an entry of an agenda, and the rest of its key after the end.
	emit(endMs int64, rest []byte, e state.Entry)
	drop(endMs int64, rest []byte, e state.Entry)
}

// start returns the aggregation's input. The store has the windows in the order of their ends under tag.
func (w *windower[K, V, A]) start(kind windowing[K, V], tag byte) sink[K, V] {
	w.closing, w.expiring = agenda{w.sums.bytes, tag, kind.closedMs() + 1}, agenda{w.sums.bytes, tag, 0}
	emit, drop := kind.emit, kind.drop
	return func(r Record[K, V]) {
		if r.NoKey {
			return
		}
		w.clock.nowMs = max(w.clock.nowMs, r.TimestampMs)
		if !r.NoValue || w.aggregator.first == nil {
			kind.add(r)
		}
		if w.final {
			w.closing.visit(kind.closedMs(), emit)
		}
		w.expiring.visit(kind.closedMs()-w.retentionMs, drop)
	}
}
