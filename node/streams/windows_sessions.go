package streams

import (
	"iter"
	"math"

	"odradek/node/streams/internal/state"
)

const (
	// sessionTag is followed by the key, the end and the start. Its value is the sum.
	sessionTag = 1
	// endTag is followed by the end, the start and the key, and has no value.
	endTag = 2
)

// A span is a session's first and last time.
type span struct{ startMs, endMs int64 }

func (s span) sumKey(key []byte) []byte {
	return appendTime(appendTime(appendKey(nil, sessionTag, key), s.endMs), s.startMs)
}

func (s span) endKey(key []byte) []byte {
	return append(appendTime(appendTime([]byte{endTag}, s.endMs), s.startMs), key...)
}

// sessionsOf gives a key's sessions that end at or after one time, up to the first that starts after another.
func sessionsOf(store *state.Store, key []byte, fromMs, toMs int64) iter.Seq2[span, state.Entry] {
	return func(yield func(span, state.Entry) bool) {
		from := span{0, max(fromMs, 0)}.sumKey(key)
		for e := range store.Range(from, span{0, math.MaxInt64}.sumKey(key)) {
			if len(e.Key) != len(from) {
				continue
			}
			times := e.Key[keyHeaderBytes+len(key):]
			if s := (span{timeAt(times[timeBytes:]), timeAt(times)}); s.startMs > toMs || !yield(s, e) {
				return
			}
		}
	}
}

func aggregateSessions[K, V, A any](f flow[K, V], name string, w Windows, a *Aggregator[K, V, A]) *Table[Windowed[K], A] {
	store := newStore(f.part, name, f.keys, a.Serde)
	out := windowedFlow(store, w)
	feed(f, out, func(t *task, next sink[Windowed[K], A]) sink[K, V] {
		s := &sessioner[K, V, A]{windower[K, V, A]{Windows: w, aggregator: a, sums: store.open(t), next: next, clock: openClock(t, store.plan, "sessions")}}
		return s.start(s, endTag)
	})
	return &Table[Windowed[K], A]{out, func(t *task) lookup[Windowed[K], A] {
		sums := store.open(t)
		return func(key Windowed[K]) (A, int64, bool) {
			return sums.at(span{key.StartMs, key.EndMs}.sumKey(sums.keys.encode(key.Key)))
		}
	}, func(t *task) windowLister[Windowed[K]] {
		sums := store.open(t)
		return func(key Windowed[K], fromMs, toMs int64) (windows []Windowed[K]) {
			// A late record can stretch an open session back beyond a closed one, so all later ones are looked at.
			for s := range sessionsOf(sums.bytes, sums.keys.encode(key.Key), fromMs, math.MaxInt64) {
				if s.startMs <= toMs {
					windows = append(windows, Windowed[K]{key.Key, s.startMs, s.endMs})
				}
			}
			return windows
		}
	}}
}

// A sessioner aggregates in sessions.
type sessioner[K, V, A any] struct{ windower[K, V, A] }

func (s *sessioner[K, V, A]) closedMs() int64 { return s.clock.nowMs - s.gapMs - s.graceMs - 1 }

func (s *sessioner[K, V, A]) add(r Record[K, V]) {
	a, key := s.aggregator, s.sums.keys.encode(r.Key)
	merged, sum, found := span{r.TimestampMs, r.TimestampMs}, a.empty(), a.first == nil
	var neighbours []span
	for neighbour, e := range sessionsOf(s.sums.bytes, key, max(r.TimestampMs-s.gapMs, s.closedMs()+1), r.TimestampMs+s.gapMs) {
		theirs, ok := s.sums.values.decode(e.Value)
		if !ok {
			return
		}
		if found {
			theirs = a.Merge(r.Key, sum, theirs)
		}
		sum, found, neighbours = theirs, true, append(neighbours, neighbour)
		merged = span{min(merged.startMs, neighbour.startMs), max(merged.endMs, neighbour.endMs)}
	}
	if merged.endMs <= s.closedMs() {
		s.sums.task.host.counts.Late++
		return
	}
	result := withPair(r, Windowed[K]{r.Key, merged.startMs, merged.endMs}, a.add(r.Key, r.Value, sum, found))
	result.TimestampMs = merged.endMs
	for _, neighbour := range neighbours {
		if neighbour == merged {
			continue
		}
		if s.remove(key, neighbour); !s.final {
			s.next(Record[Windowed[K], A]{Key: Windowed[K]{r.Key, neighbour.startMs, neighbour.endMs}, TimestampMs: neighbour.endMs, Headers: r.Headers, NoValue: true})
		}
	}
	s.sums.bytes.Put(merged.sumKey(key), s.sums.values.encode(result.Value), merged.endMs)
	s.sums.bytes.Put(merged.endKey(key), nil, merged.endMs)
	s.closing.expect(merged.endMs)
	if s.expiring.expect(merged.endMs); !s.final {
		s.next(result)
	}
}

func (s *sessioner[K, V, A]) remove(key []byte, session span) {
	s.sums.bytes.Delete(session.sumKey(key), s.clock.nowMs)
	s.sums.bytes.Delete(session.endKey(key), s.clock.nowMs)
}

func (s *sessioner[K, V, A]) emit(endMs int64, rest []byte, _ state.Entry) {
	if len(rest) < timeBytes {
		return
	}
	session, encoded := span{timeAt(rest), endMs}, rest[timeBytes:]
	key, ok := s.sums.keys.decode(encoded)
	if sum, _, found := s.sums.at(session.sumKey(encoded)); found && ok {
		s.next(Record[Windowed[K], A]{Key: Windowed[K]{key, session.startMs, endMs}, Value: sum, TimestampMs: endMs})
	}
}

func (s *sessioner[K, V, A]) drop(endMs int64, rest []byte, _ state.Entry) {
	if len(rest) >= timeBytes {
		s.remove(rest[timeBytes:], span{timeAt(rest), endMs})
	}
}
