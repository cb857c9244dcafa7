package env

// Memory lends buffers and scratch state, so that an idle machine holds none.
type Memory interface {
	// Buffer returns at least size bytes, of unspecified content, held once.
	Buffer(size int) Buffer
	// TakeScratch returns a value that some machine of the process gave to
	// PutScratch, or nil.
	TakeScratch() Scratch
	// PutScratch offers a value for reuse.
	PutScratch(Scratch)
}

// A Budget counts the memory that a process holds for its clients. Whoever uses it knows the limit.
type Budget interface {
	// Buffer is [Memory.Buffer]. One of over [UncountedBufferBytes] counts until its last Release.
	Buffer(size int) Buffer
	// Spend adds to the count, or with a negative number takes from it, and returns the sum.
	Spend(bytes int64) int64
}

// UncountedBufferBytes is the size of a buffer that any connection may have.
const UncountedBufferBytes = 4 << 10

// A Buffer is pooled memory that several machines may hold. When the last one
// lets go it is reused, and the simulator poisons it.
type Buffer interface {
	Bytes() []byte
	// Retain adds a hold.
	Retain()
	// Release ends a hold.
	Release()
}

// Scratch is working state that is costly to make, such as decompressors. What
// a machine computes never depends on which one it was given.
type Scratch interface {
	// Trim is called by PutScratch, and lets go of unusually large buffers.
	Trim()
}
