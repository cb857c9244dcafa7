package assignor

import (
	"cmp"
	"container/heap"
	"slices"
)

// maxPasses bounds the work on subscriptions that were made to be awkward. Each
// pass only improves the balance.
const maxPasses = 64

// Uniform evens out the members' loads, until no partition could go to a member
// that has two fewer. If all subscribe alike it moves as few as it can.
func Uniform(topics []Topic, members int) {
	q := &queue{loads: make([]int, members), places: make([]int, members)}
	total, alike := 0, true
	for _, t := range topics {
		total, alike = total+len(t.Owners), alike && slices.Equal(t.Subscribers, topics[0].Subscribers)
		for _, owner := range t.Owners {
			if owner != Nobody {
				q.loads[owner]++
			}
		}
	}
	if alike && len(topics) > 0 {
		q.shedExcess(topics, total)
	}
	// The topics with the least choice go first.
	topics = slices.SortedStableFunc(slices.Values(topics), func(a, b Topic) int { return cmp.Compare(len(a.Subscribers), len(b.Subscribers)) })
	q.pass(topics, func(owner, _ int) bool { return owner == Nobody })
	for range maxPasses {
		if alike || !q.pass(topics, func(owner, least int) bool { return q.loads[owner] > q.loads[least]+1 }) {
			return
		}
	}
}

// shedExcess frees what members hold beyond their shares. The larger shares go to
// those that hold the most.
func (q *queue) shedExcess(topics []Topic, total int) {
	byLoad := slices.SortedStableFunc(slices.Values(topics[0].Subscribers), func(a, b int) int { return cmp.Compare(q.loads[b], q.loads[a]) })
	shares := make([]int, len(q.loads))
	for rank, member := range byLoad {
		if shares[member] = total / len(byLoad); rank < total%len(byLoad) {
			shares[member]++
		}
	}
	// Going across the topics leaves a member some of each.
	for index, more := 0, topics; len(more) > 0; index++ {
		more = slices.DeleteFunc(slices.Clone(more), func(t Topic) bool { return index >= len(t.Owners) })
		for _, t := range more {
			if owner := t.Owners[index]; owner != Nobody && q.loads[owner] > shares[owner] {
				t.Owners[index] = Nobody
				q.loads[owner]--
			}
		}
	}
}

// pass gives each partition that should move to the subscriber with the least load.
func (q *queue) pass(topics []Topic, moves func(owner, least int) bool) (moved bool) {
	for _, t := range topics {
		q.fill(t.Subscribers)
		for i, owner := range t.Owners {
			if least := q.members[0]; moves(owner, least) {
				t.Owners[i], moved = least, true
				q.add(least, 1)
				q.add(owner, -1)
			}
		}
	}
	return moved
}

// A queue is a heap of one topic's subscribers by their load.
type queue struct {
	loads, places []int // by member
	members       []int
}

func (q *queue) fill(subscribers []int) {
	q.members = append(q.members[:0], subscribers...)
	for place, member := range q.members {
		q.places[member] = place
	}
	heap.Init(q)
}

func (q *queue) add(member, load int) {
	if member != Nobody {
		q.loads[member] += load
		heap.Fix(q, q.places[member])
	}
}

func (q *queue) Len() int { return len(q.members) }

func (q *queue) Less(i, j int) bool {
	a, b := q.members[i], q.members[j]
	return cmp.Or(cmp.Compare(q.loads[a], q.loads[b]), cmp.Compare(a, b)) < 0
}

func (q *queue) Swap(i, j int) {
	q.members[i], q.members[j] = q.members[j], q.members[i]
	q.places[q.members[i]], q.places[q.members[j]] = i, j
}

// Push and Pop complete heap.Interface. A queue never changes its size.
func (*queue) Push(any) { panic("unused") }
func (*queue) Pop() any { panic("unused") }
