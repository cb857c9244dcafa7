package streams

import (
	"fmt"

	"odradek/node/streams/internal/state"
)

// windowTag is followed by a window's end and the key. Its value is the sum.
const windowTag = 1

func appendWindow(dst []byte, endMs int64, key []byte) []byte {
	return append(appendTime(append(dst, windowTag), endMs), key...)
}

func aggregateWindows[K, V, A any](f flow[K, V], name string, w Windows, a *Aggregator[K, V, A]) *Table[Windowed[K], A] {
	store := newStore(f.part, name, f.keys, a.Serde)
	out := windowedFlow(store, w)
	feed(f, out, func(t *task, next sink[Windowed[K], A]) sink[K, V] {
		h := &hopper[K, V, A]{windower: windower[K, V, A]{Windows: w, aggregator: a, sums: store.open(t), next: next}}
		h.clock = openClock(t, store.plan, fmt.Sprintf("windows of %d ms, every %d ms", w.sizeMs, w.advanceMs))
		return h.start(h, windowTag)
	})
	return &Table[Windowed[K], A]{out, func(t *task) lookup[Windowed[K], A] {
		sums := store.open(t)
		return func(key Windowed[K]) (A, int64, bool) {
			return sums.at(appendWindow(nil, key.StartMs+w.sizeMs, sums.keys.encode(key.Key)))
		}
	}, func(t *task) windowLister[Windowed[K]] {
		return func(key Windowed[K], fromMs, toMs int64) (windows []Windowed[K]) {
			// The store is in the order of time, so this steps from each window that any key has to the next.
			for more := true; more; {
				more = false
				for e := range t.store(store.plan).Range(appendWindow(nil, fromMs+1, nil), appendWindow(nil, toMs+w.sizeMs+1, nil)) {
					if more = len(e.Key) > timeBytes; more {
						fromMs = timeAt(e.Key[1:])
						windows = append(windows, Windowed[K]{key.Key, fromMs - w.sizeMs, fromMs})
					}
					break
				}
			}
			return windows
		}
	}}
}

// A hopper aggregates in tumbling or hopping windows.
type hopper[K, V, A any] struct {
	windower[K, V, A]
	scratch []byte
}

func (h *hopper[K, V, A]) closedMs() int64 { return h.clock.nowMs - h.graceMs }

func (h *hopper[K, V, A]) add(r Record[K, V]) {
	key := h.sums.keys.encode(r.Key)
	for startMs := max(r.TimestampMs-h.sizeMs+h.advanceMs, 0) / h.advanceMs * h.advanceMs; startMs <= r.TimestampMs; startMs += h.advanceMs {
		endMs := startMs + h.sizeMs
		if endMs <= h.closedMs() {
			h.sums.task.host.counts.Late++
			continue
		}
		h.scratch = appendWindow(h.scratch[:0], endMs, key)
		sum, sinceMs, found := h.sums.at(h.scratch)
		result := withPair(r, Windowed[K]{r.Key, startMs, endMs}, h.aggregator.add(r.Key, r.Value, sum, found))
		if found {
			result.TimestampMs = max(r.TimestampMs, sinceMs)
		}
		h.sums.bytes.Put(h.scratch, h.sums.values.encode(result.Value), result.TimestampMs)
		h.closing.expect(endMs)
		if h.expiring.expect(endMs); !h.final {
			h.next(result)
		}
	}
}

func (h *hopper[K, V, A]) emit(endMs int64, encoded []byte, e state.Entry) {
	key, keyOK := h.sums.keys.decode(encoded)
	if sum, ok := h.sums.values.decode(e.Value); ok && keyOK {
		h.next(Record[Windowed[K], A]{Key: Windowed[K]{key, endMs - h.sizeMs, endMs}, Value: sum, TimestampMs: e.TimestampMs})
	}
}

func (h *hopper[K, V, A]) drop(_ int64, _ []byte, e state.Entry) {
	h.sums.bytes.Delete(e.Key, h.clock.nowMs)
}
