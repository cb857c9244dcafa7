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

func (m *memory) Buffer(size int) env.Buffer {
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

type buffer struct {
	bytes []byte
	holds atomic.Int32
	pool  *sync.Pool
}

func (b *buffer) Bytes() []byte { return b.bytes }
func (b *buffer) Retain()       { b.holds.Add(1) }

func (b *buffer) Release() {
	if b.holds.Add(-1) == 0 && b.pool != nil {
		b.pool.Put(b)
	}
}
