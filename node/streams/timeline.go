package streams

import (
	"encoding/binary"
	"fmt"
	"math"

	"odradek/node/streams/internal/state"
)

// format is the version of all that the library writes in a layout of its own.
const format = 1

// The keys of a store with windows or a join start with a tag. This one is the clock's.
const clockTag = 0

// A clock is the latest event time that an operator has seen. It is kept in the operator's
// store, so a record is late or not whichever instance takes it, and however often that has failed.
type clock struct {
	nowMs  int64  // -1 before the first record
	serial uint64 // for the operator's own use
}

// openClock fails the task if the store was written by an operator of another shape.
func openClock(t *task, plan *storePlan, shape string) *clock {
	const headerBytes = 1 + timeBytes + 8
	store, key, saved := t.store(plan), []byte{clockTag}, clock{nowMs: -1}
	for first := range store.Range(nil, nil) {
		if stored := first.Value; string(first.Key) != string(key) || len(stored) < headerBytes || stored[0] != format {
			t.fail(fmt.Errorf("the store %q was written by another kind of operator, or by a later release: give this one a new name", plan.name))
		} else if was := string(stored[headerBytes:]); was != shape {
			t.fail(fmt.Errorf("the store %q was written for %q, and is now to hold %q: give the operator a new name", plan.name, was, shape))
		} else {
			saved = clock{timeAt(stored[1:]), binary.BigEndian.Uint64(stored[1+timeBytes:])}
		}
		break
	}
	c := new(saved)
	t.beforeCommit(math.MaxInt, func() {
		if *c != saved {
			saved = *c
			store.Put(key, append(binary.BigEndian.AppendUint64(appendTime([]byte{format}, c.nowMs), c.serial), shape...), c.nowMs)
		}
	})
	return c
}

// An agenda is the entries of a store whose keys are a tag, a time and more. It
// remembers the earliest time that it has yet to visit, so most calls read nothing.
type agenda struct {
	store *state.Store
	tag   byte
	dueMs int64
}

// expect is told the time of each entry that is added.
func (a *agenda) expect(ms int64) { a.dueMs = min(a.dueMs, ms) }

// visit shows each entry up to a time, once.
func (a *agenda) visit(untilMs int64, show func(ms int64, rest []byte, e state.Entry)) {
	if a.dueMs > untilMs {
		return
	}
	from := appendTime([]byte{a.tag}, max(a.dueMs, 0))
	a.dueMs = math.MaxInt64
	for e := range a.store.Range(from, []byte{a.tag + 1}) {
		if len(e.Key) < 1+timeBytes {
			continue
		}
		if ms := timeAt(e.Key[1:]); ms <= untilMs {
			show(ms, e.Key[1+timeBytes:], e)
		} else {
			a.expect(ms)
			return
		}
	}
}

// appendKey starts the keys of a store that belong to one of the user's. The length keeps those of "a" and "ab" apart.
func appendKey(dst []byte, tag byte, key []byte) []byte {
	return append(binary.BigEndian.AppendUint32(append(dst, tag), uint32(len(key))), key...)
}

// keyHeaderBytes is what appendKey adds.
const keyHeaderBytes = 5
