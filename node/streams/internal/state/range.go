package state

import (
	"bytes"
	"iter"
	"slices"
)

// A range reads ahead by pages. They start small, as most ranges want an entry or two.
const (
	firstPage = 4
	lastPage  = 1024
)

// Range gives the entries from one key on and below another, in order. Nil is no upper bound.
// They are the caller's, who may change the store meanwhile, but may not be shown that.
func (s *Store) Range(from, below []byte) iter.Seq[Entry] {
	from, below = append([]byte{}, from...), bytes.Clone(below)
	return func(yield func(Entry) bool) {
		for next, size := from, firstPage; next != nil; size = min(2*size, lastPage) {
			var page []Entry
			page, next = s.page(next, below, size)
			for _, e := range page {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// page merges up to size entries of the shelf with up to size changes. It returns where to go on, or nil at the end.
func (s *Store) page(from, below []byte, size int) (page []Entry, next []byte) {
	if below != nil && bytes.Compare(from, below) >= 0 {
		return nil, nil
	}
	shelved, next := s.shelved(from, below, size)
	if next != nil {
		below = next
	}
	for _, c := range s.changes[s.ordered.Len():] {
		s.ordered.Set(c.key, c)
	}
	s.ordered.Ascend(string(from), func(key string, c *change) bool {
		if below != nil && key >= string(below) {
			return false
		}
		for ; len(shelved) > 0 && string(shelved[0].Key) <= key; shelved = shelved[1:] {
			if string(shelved[0].Key) != key {
				page = append(page, shelved[0])
			}
		}
		if !c.deleted {
			page = append(page, Entry{[]byte(key), bytes.Clone(c.value), c.timestampMs})
		}
		if size--; size == 0 {
			shelved, next = nil, successor([]byte(key))
		}
		return size > 0
	})
	return append(page, shelved...), next
}

func (s *Store) shelved(from, below []byte, size int) (entries []Entry, next []byte) {
	limit := []byte{entryTag + 1}
	if below != nil {
		limit = append([]byte{entryTag}, below...)
	}
	s.check(s.shelf.Scan(append([]byte{entryTag}, from...), limit, func(key, stored []byte) bool {
		value, timestampMs, ok := s.unstamp(stored)
		if !ok {
			return false
		}
		both, n := slices.Concat(key, value), len(key)
		if entries = append(entries, Entry{both[1:n:n], both[n:], timestampMs}); len(entries) == size {
			next = successor(key[1:])
		}
		return next == nil
	}))
	return entries, next
}

// successor is the first key after one.
func successor(key []byte) []byte { return append(bytes.Clone(key), 0) }
