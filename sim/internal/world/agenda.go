package world

import "odradek/node/env"

type action struct {
	at    env.Time
	order uint64
	do    func()
}

func (a *action) before(b *action) bool { return a.at < b.at || a.at == b.at && a.order < b.order }

// agenda is a binary heap of what is to come. It is not container/heap's
// because that would box each action, on the hottest path of a run.
type agenda struct {
	heap   []action
	pushed uint64
}

func (g *agenda) push(at env.Time, do func()) {
	g.pushed++
	g.heap = append(g.heap, action{at, g.pushed, do})
	for h, i := g.heap, len(g.heap)-1; i > 0 && h[i].before(&h[(i-1)/2]); i = (i - 1) / 2 {
		h[i], h[(i-1)/2] = h[(i-1)/2], h[i]
	}
}

func (g *agenda) pop() action {
	h, last := g.heap, len(g.heap)-1
	first := h[0]
	h[0], h[last] = h[last], action{}
	g.heap = h[:last]
	for i, child := 0, 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && h[child+1].before(&h[child]) {
			child++
		}
		if !h[child].before(&h[i]) {
			break
		}
		h[i], h[child] = h[child], h[i]
	}
	return first
}
