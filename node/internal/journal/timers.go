package journal

import (
	"encoding/binary"
	"iter"

	"github.com/tidwall/btree"

	"odradek/node/env"
)

// Timers says when a coordinator is to look at each key's value. The zero value has none.
type Timers[V any] struct {
	at    btree.Map[string, env.Time]
	queue btree.Map[string, timer[V]] // by time, and then by key
}

type timer[V any] struct {
	at    env.Time
	key   string
	value V
}

func place(at env.Time, key string) string {
	return string(binary.BigEndian.AppendUint64(nil, uint64(at))) + key
}

// Set has a key looked at by some time. A deadline that is put off stays as it was,
// so a busy key costs the queue nothing.
func (t *Timers[V]) Set(key string, value V, at env.Time) {
	if earlier, set := t.at.Get(key); at == env.Never || set && earlier <= at {
		return
	}
	t.Cancel(key)
	t.at.Set(key, at)
	t.queue.Set(place(at, key), timer[V]{at, key, value})
}

// Cancel forgets a key.
func (t *Timers[V]) Cancel(key string) {
	if at, set := t.at.Delete(key); set {
		t.queue.Delete(place(at, key))
	}
}

// Deadline is the earliest.
func (t *Timers[V]) Deadline() env.Time {
	if _, first, ok := t.queue.Min(); ok {
		return first.at
	}
	return env.Never
}

// Due takes off those whose time has come, also if they are set meanwhile.
func (t *Timers[V]) Due(now env.Time) iter.Seq[V] {
	return func(yield func(V) bool) {
		for t.Deadline() <= now {
			_, first, _ := t.queue.PopMin()
			if t.at.Delete(first.key); !yield(first.value) {
				return
			}
		}
	}
}
