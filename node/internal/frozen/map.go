// Package frozen is an ordered map that never changes, so that machines may share
// it. A change makes another, which shares all but a few nodes with the first.
//
// Any machine may read a map, but only one may derive others from it.
package frozen

import (
	"iter"

	"github.com/tidwall/btree"
)

// A Map is empty as its zero value. Two are == if one is a copy of the other.
type Map[V any] struct{ tree *btree.Map[string, V] }

// Len counts the keys.
func (m Map[V]) Len() int {
	if m.tree == nil {
		return 0
	}
	return m.tree.Len()
}

// Get returns the zero V for a key that is not there.
func (m Map[V]) Get(key string) (value V) {
	if m.tree != nil {
		value, _ = m.tree.Get(key)
	}
	return value
}

// Floor returns the greatest key that is not above this one.
func (m Map[V]) Floor(key string) (floor string, value V, found bool) {
	if m.tree != nil {
		m.tree.Descend(key, func(k string, v V) bool {
			floor, value, found = k, v, true
			return false
		})
	}
	return floor, value, found
}

// Values yields them in the order of their keys.
func (m Map[V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) {
		if m.tree != nil {
			m.tree.Scan(func(_ string, v V) bool { return yield(v) })
		}
	}
}

// With returns a map in which the key has the value, or with keep false in which it is absent.
func (m Map[V]) With(key string, value V, keep bool) Map[V] {
	next := btree.NewMap[string, V](0)
	if m.tree != nil {
		next = m.tree.Copy()
	}
	if keep {
		next.Set(key, value)
	} else {
		next.Delete(key)
	}
	return Map[V]{next}
}
