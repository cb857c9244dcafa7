package wire

import (
	"bytes"

	"odradek/node/env"
)

// pipe gives out what it is fed, and keeps what is sent.
type pipe struct {
	env.Conn
	arrived []byte
	sent    []byte
}

func (p *pipe) Read(b []byte) (int, error) {
	if len(b) == 0 {
		panic("an empty read")
	}
	n := copy(b, p.arrived)
	p.arrived = p.arrived[n:]
	return n, nil
}

func (p *pipe) Send(spans ...env.Span) {
	for _, s := range spans {
		p.sent = append(p.sent, s.Bytes...)
		if r := s.Range; r.Size > 0 {
			p.sent = append(p.sent, r.Pin.(memoryPin).data[r.Position:][:r.Size]...)
		}
	}
}

type memoryPin struct {
	env.Pin
	data []byte
}

// countingMemory lends exactly what is asked for, and poisons what comes back.
type countingMemory struct {
	env.Memory
	lent, largest int
}

type countedBuffer struct {
	memory *countingMemory
	bytes  []byte
	holds  int
}

func (m *countingMemory) Buffer(size int) env.Buffer {
	m.lent, m.largest = m.lent+1, max(m.largest, size)
	return &countedBuffer{m, make([]byte, size), 1}
}

func (b *countedBuffer) Bytes() []byte { return b.bytes }
func (b *countedBuffer) Retain()       { b.holds++ }

func (b *countedBuffer) Release() {
	if b.holds--; b.holds == 0 {
		b.memory.lent--
		copy(b.bytes, bytes.Repeat([]byte{0xde}, len(b.bytes)))
	}
}
