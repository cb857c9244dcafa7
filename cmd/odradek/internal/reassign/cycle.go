package reassign

import (
	"cmp"
	"slices"
)

// A cost is how much worse a change makes a placement. Each field outranks all below it.
type cost struct {
	stranded int // replicas on brokers that are drained
	crowding int // pairs of a partition's replicas that share a rack
	skew     int // pairs of replicas that share a broker, which are fewest when the load is even
	moves    int // replicas that are not where they were
}

func (c cost) plus(d cost) cost {
	return cost{c.stranded + d.stranded, c.crowding + d.crowding, c.skew + d.skew, c.moves + d.moves}
}

func (c cost) less(d cost) bool {
	return cmp.Or(c.stranded-d.stranded, c.crowding-d.crowding, c.skew-d.skew, c.moves-d.moves) < 0
}

// An edge has a cost, if it exists.
type edge struct {
	cost
	exists bool
}

func (e edge) then(next edge) edge { return edge{e.plus(next.cost), e.exists && next.exists} }

func (e edge) beats(other edge) bool { return e.exists && (!other.exists || e.less(other.cost)) }

// free is what a change must beat to be a gain.
var free = edge{exists: true}

// A graph has an edge from each vertex to each.
type graph [][]edge

func square[T any](size int) [][]T {
	rows := make([][]T, size)
	for i := range rows {
		rows[i] = make([]T, size)
	}
	return rows
}

// bestTriangle returns the cheapest cycle of a vertex and two others, if that costs less than nothing.
func (g graph) bestTriangle(through int) (cycle []int) {
	best := free
	for a := range g {
		for b := range g {
			if round := g[through][a].then(g[a][b]).then(g[b][through]); round.beats(best) {
				best, cycle = round, []int{through, a, b}
			}
		}
	}
	return cycle
}

// shortestGain returns, of the cycles that cost less than nothing, one with the fewest edges.
func (g graph) shortestGain() []int {
	cheapest := graph(square[edge](len(g)))
	for v := range g {
		cheapest[v][v] = free
	}
	// After n rounds, cheapest has the paths of up to n edges. Each round notes the last but one vertex of those it improved.
	var rounds [][][]int
	for improved := true; improved; {
		improved = false
		before := square[int](len(g))
		rounds = append(rounds, before)
		for start := range g {
			known := slices.Clone(cheapest[start])
			for end := range g {
				before[start][end] = end
				for via := range g {
					if path := known[via].then(g[via][end]); path.beats(cheapest[start][end]) {
						cheapest[start][end], before[start][end], improved = path, via, true
					}
				}
			}
			if cheapest[start][start].beats(free) {
				return retrace(rounds, start)
			}
		}
	}
	return nil
}

func retrace(rounds [][][]int, start int) (cycle []int) {
	at := start
	for _, before := range slices.Backward(rounds) {
		at = before[start][at]
		cycle = append(cycle, at)
	}
	slices.Reverse(cycle)
	return cycle
}
