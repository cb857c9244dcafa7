package state

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/tidwall/btree"

	"odradek/node/client"
	"odradek/node/env"
)

// On a shelf, a key starts with one of these, and an entry's value with its timestamp.
const (
	checkpointTag = 0
	entryTag      = 1
	stampBytes    = 8
)

// changeOverhead is about what a change costs beside its key and its value.
const changeOverhead = 96

// An Entry is a key with its value, and the event time at which that was written.
type Entry struct {
	Key, Value  []byte
	TimestampMs int64
}

// A Store is a shelf with the changes that have been made since the last commit.
type Store struct {
	shelf env.Shelf
	fail  func(error)

	changes []*change // in the order of their first writes
	byKey   map[string]*change
	// ordered has the first of the changes. Only a range needs it, so only that brings it up to date.
	ordered btree.Map[string, *change]
	bytes   int
	scratch []byte
}

type change struct {
	key         string
	value       []byte
	timestampMs int64
	deleted     bool
}

// New returns a store without changes. It reports a shelf's errors to fail, and then acts as if that were empty.
func New(shelf env.Shelf, fail func(error)) *Store {
	return &Store{shelf: shelf, fail: fail, byKey: map[string]*change{}}
}

// Committed returns a view of the shelf alone.
func (s *Store) Committed(fail func(error)) *Store { return &Store{shelf: s.shelf, fail: fail} }

// Get returns a value, which is valid until the store's next call.
func (s *Store) Get(key []byte) (value []byte, timestampMs int64, found bool) {
	if c := s.byKey[string(key)]; c != nil {
		return c.value, c.timestampMs, !c.deleted
	}
	s.scratch = append(append(s.scratch[:0], entryTag), key...)
	stored, err := s.shelf.Get(s.scratch)
	if s.check(err); stored == nil {
		return nil, 0, false
	}
	return s.unstamp(stored)
}

func (s *Store) unstamp(stored []byte) (value []byte, timestampMs int64, ok bool) {
	if len(stored) < stampBytes {
		s.fail(fmt.Errorf("a stored value of %d bytes has no timestamp", len(stored)))
		return nil, 0, false
	}
	return stored[stampBytes:], int64(binary.BigEndian.Uint64(stored)), true
}

// Put keeps neither slice.
func (s *Store) Put(key, value []byte, timestampMs int64) {
	c := s.change(key)
	s.bytes += len(value) - len(c.value)
	c.value, c.timestampMs, c.deleted = append(c.value[:0], value...), timestampMs, false
}

// Delete leaves a tombstone in the changelog.
func (s *Store) Delete(key []byte, timestampMs int64) {
	c := s.change(key)
	s.bytes -= len(c.value)
	c.value, c.timestampMs, c.deleted = nil, timestampMs, true
}

func (s *Store) change(key []byte) *change {
	c := s.byKey[string(key)]
	if c == nil {
		c = &change{key: string(key)}
		s.byKey[c.key], s.changes = c, append(s.changes, c)
		s.bytes += len(key) + changeOverhead
	}
	return c
}

// ChangedBytes is about the memory that the changes take, and 0 if there are none.
func (s *Store) ChangedBytes() int { return s.bytes }

// Changes gives the changelog's next records, one for each key. Each is valid until the next.
func (s *Store) Changes() iter.Seq[client.Record] {
	return func(yield func(client.Record) bool) {
		key := []byte{}
		for _, c := range s.changes {
			key = append(key[:0], c.key...)
			r := client.Record{TimestampMs: c.timestampMs, Key: key, Value: c.value}
			if r.Value == nil && !c.deleted {
				r.Value = []byte{}
			}
			if !yield(r) {
				return
			}
		}
	}
}

// Commit moves the changes to the shelf, once the changelog has committed them.
func (s *Store) Commit(at Checkpoint) {
	s.Restore(s.Changes(), at)
	clear(s.byKey)
	clear(s.changes)
	s.changes, s.ordered, s.bytes = s.changes[:0], btree.Map[string, *change]{}, 0
}

// Restore writes committed records of the changelog to the shelf.
func (s *Store) Restore(records iter.Seq[client.Record], at Checkpoint) {
	s.check(s.shelf.Write(func(yield func(key, value []byte) bool) {
		var key, value []byte
		for r := range records {
			if key, value = append(append(key[:0], entryTag), r.Key...), value[:0]; r.Value != nil {
				value = append(binary.BigEndian.AppendUint64(value, uint64(r.TimestampMs)), r.Value...)
			}
			if !yield(key, value) {
				return
			}
		}
		yield([]byte{checkpointTag}, at.encode())
	}))
}

// Clear empties the shelf.
func (s *Store) Clear() { s.check(s.shelf.Clear()) }

func (s *Store) check(err error) {
	if err != nil {
		s.fail(err)
	}
}
