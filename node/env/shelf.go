package env

import "iter"

// Shelves is where a stream application keeps its state. All of it can be rebuilt
// from changelogs, so a shelf may lose its last writes, or everything.
type Shelves interface {
	// Open returns the shelf of a name, which is empty the first time. A name has no NUL.
	Open(name string) Shelf
}

// A Shelf is an ordered map of bytes. It keeps no slice that it is given, and one
// that it gives is valid until its next call.
type Shelf interface {
	// Get returns nil for a key that is missing.
	Get(key []byte) ([]byte, error)
	// Scan visits the keys from one on, and below another, until visit returns false. Visit may not use the shelf.
	Scan(from, below []byte, visit func(key, value []byte) bool) error
	// Write makes all changes, in order, or none. An empty value deletes its key.
	// If a write is lost, so are all later ones.
	Write(changes iter.Seq2[[]byte, []byte]) error
	// Clear deletes every key, as one write.
	Clear() error
}
