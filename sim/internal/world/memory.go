package world

import (
	"bytes"
	"math/bits"
	"slices"

	"odradek/node/env"
)

// poison fills memory that nobody may use. As a length it is negative.
const poison = 0xdb

type buffer struct {
	process *process
	taker   *machine
	bytes   []byte
	holds   int
	cost    int64 // to the budget
}

// Buffer gives just what was asked for, or the rest of a power of two as a pool would.
func (p *process) Buffer(size int) env.Buffer {
	w := p.host.world
	class := bits.Len(uint(max(size, 1) - 1))
	var memory []byte
	if free := &w.freeBuffers[class]; len(*free) > 0 {
		memory, *free = (*free)[len(*free)-1], (*free)[:len(*free)-1]
		if memory[0] != poison || !bytes.Equal(memory[1:], memory[:len(memory)-1]) {
			panic("a buffer was written after its last Release")
		}
	} else {
		memory = slices.Clip(bytes.Repeat([]byte{poison}, 1<<class))
	}
	if p.host.memoryRandom.IntN(2) == 0 {
		memory = memory[:size]
	}
	if len(w.blanks) == 0 {
		w.blanks = make([]buffer, 128)
	}
	b := &w.blanks[0]
	*b, w.blanks = buffer{process: p, taker: w.running, bytes: memory, holds: 1}, w.blanks[1:]
	p.lent = append(p.lent, b)
	return b
}

func (b *buffer) mustBeHeld(call string) {
	if b.holds == 0 {
		panic(call + " of a buffer after its last Release")
	}
}

func (b *buffer) Bytes() []byte {
	b.mustBeHeld("Bytes")
	return slices.Clip(b.bytes)
}

func (b *buffer) Retain() {
	b.mustBeHeld("Retain")
	b.holds++
}

func (b *buffer) Release() {
	b.mustBeHeld("Release")
	if b.holds--; b.holds > 0 {
		return
	}
	p, memory := b.process, b.bytes[:cap(b.bytes)]
	p.budget.Spend(-b.cost)
	p.lent = slices.DeleteFunc(p.lent, func(other *buffer) bool { return other == b })
	memory[0] = poison
	for done := 1; done < len(memory); done *= 2 {
		copy(memory[done:], memory[:done])
	}
	free := &p.host.world.freeBuffers[bits.Len(uint(len(memory)-1))]
	*free = append(*free, memory)
}

func (p *process) TakeScratch() env.Scratch {
	w := p.host.world
	if len(w.scratch) == 0 {
		return nil
	}
	last := w.scratch[len(w.scratch)-1]
	w.scratch = w.scratch[:len(w.scratch)-1]
	return last
}

func (p *process) PutScratch(s env.Scratch) {
	s.Trim()
	p.host.world.scratch = append(p.host.world.scratch, s)
}
