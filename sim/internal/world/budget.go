package world

import "odradek/node/env"

// smallBufferBytes is the most that a connection may take without asking the budget.
const smallBufferBytes = 2 * env.UncountedBufferBytes

// A budget is a process's env.Budget. It checks what the real one only counts.
type budget struct {
	*process
	spentBytes int64
}

func (b *budget) Buffer(size int) env.Buffer {
	if limit := b.hooks.BudgetBytes; size > smallBufferBytes && limit > 0 && b.spentBytes > limit {
		b.host.world.Fail("over-budget", "%s takes a buffer of %d bytes, with %d of %d spent", b.host.Name, size, b.spentBytes, limit)
	}
	lent := b.process.Buffer(size).(*buffer)
	if size > env.UncountedBufferBytes {
		lent.cost = int64(len(lent.bytes))
		b.Spend(lent.cost)
	}
	return lent
}

func (b *budget) Spend(bytes int64) int64 {
	if b.spentBytes += bytes; b.spentBytes < 0 {
		panic("more was given back to the budget than was spent")
	}
	return b.spentBytes
}
