package realio

import (
	"math/bits"
	"sync"
	"sync/atomic"

	"odradek/node/env"
)

// Buffers are pooled in powers of two. Larger ones are left to the collector.
const (
	minBufferBits = 12 // 4 KiB
	maxBufferBits = 23 // 8 MiB
)

type memory struct {
	buffers [maxBufferBits + 1]sync.Pool
	scratch sync.Pool
}

func (m *memory) Buffer(size int) env.Buffer { return m.buffer(size) }

func (m *memory) buffer(size int) *buffer {
	class := bits.Len(uint(max(size, 1<<minBufferBits) - 1))
	var b *buffer
	if class > maxBufferBits {
		b = &buffer{bytes: make([]byte, size)}
	} else if b, _ = m.buffers[class].Get().(*buffer); b == nil {
		b = &buffer{bytes: make([]byte, 1<<class), pool: &m.buffers[class]}
	}
	b.holds.Store(1)
	return b
}

func (m *memory) TakeScratch() env.Scratch {
	s, _ := m.scratch.Get().(env.Scratch)
	return s
}

func (m *memory) PutScratch(s env.Scratch) {
	s.Trim()
	m.scratch.Put(s)
}

// A budget is a process's env.Budget.
type budget struct {
	memory
	spent atomic.Int64
}

func (b *budget) Buffer(size int) env.Buffer {
	lent := b.buffer(size)
	if size > env.UncountedBufferBytes {
		lent.counted = b
		b.spent.Add(int64(len(lent.bytes)))
	}
	return lent
}

func (b *budget) Spend(bytes int64) int64 {
	if bytes == 0 { // which leaves the cache line shared
		return b.spent.Load()
	}
	return b.spent.Add(bytes)
}

type buffer struct {
	counted *budget // or nil
	bytes   []byte
	holds   atomic.Int32
	pool    *sync.Pool
}

func (b *buffer) Bytes() []byte { return b.bytes }
func (b *buffer) Retain()       { b.holds.Add(1) }

func (b *buffer) Release() {
	if b.holds.Add(-1) > 0 {
		return
	}
	if b.counted != nil {
		b.counted.spent.Add(-int64(len(b.bytes)))
		b.counted = nil
	}
	if b.pool != nil {
		b.pool.Put(b)
	}
}
