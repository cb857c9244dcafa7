package reassign

import "slices"

// A site is a broker. A search knows it by its index.
type site struct {
	rack    string
	drained bool
}

// A holding is what one partition has on the sites: its replicas, or its preferred leader.
type holding struct {
	topic   int
	home    []int // where it was
	at      []int
	pinned  []int // the sites that it may not leave
	allowed []int // those that it may go to
}

// A search finds the placement of the least [cost].
//
// That is a flow of minimum cost, so a placement is the best when no cycle of
// moves improves it. The graph has only the sites, with the cheapest move between
// each two as an edge, and a hub: a path that leaves and enters it shifts load from
// its first site to its last.
type search struct {
	sites    []site
	holdings []holding
	load     []int
	ofTopic  [][]int          // the load, by topic and site
	offers   [][]map[cost]int // how many moves of each cost there are from one site to another
}

// settle moves the holdings to their best places.
func settle(sites []site, holdings []holding, topics int) {
	s := &search{sites: sites, holdings: holdings, load: make([]int, len(sites)), offers: square[map[cost]int](len(sites))}
	for range topics {
		s.ofTopic = append(s.ofTopic, make([]int, len(sites)))
	}
	for i := range holdings {
		s.count(&holdings[i], +1)
	}
	for g := graph(square[edge](len(sites) + 1)); ; {
		s.draw(g)
		cycle := g.bestTriangle(s.hub())
		if cycle == nil {
			// Two moves of one partition can cost more together than apart, if they leave or
			// enter one rack. They cannot both be in a shortest cycle: with their ends
			// exchanged it would fall into two of the same cost in all.
			cycle = g.shortestGain()
		}
		if cycle == nil {
			return
		}
		s.turn(g, cycle)
	}
}

func (s *search) hub() int { return len(s.sites) }

// price is the cost of a move, but for its skew.
func (s *search) price(h *holding, from, to int) edge {
	if !slices.Contains(h.at, from) || slices.Contains(h.at, to) || slices.Contains(h.pinned, from) {
		return edge{}
	}
	c := cost{stranded: -one(s.sites[from].drained), moves: one(slices.Contains(h.home, from)) - one(slices.Contains(h.home, to))}
	for _, other := range h.at {
		if rack := s.sites[other].rack; other != from {
			c.crowding += one(rack == s.sites[to].rack) - one(rack == s.sites[from].rack)
		}
	}
	return edge{c, true}
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// count adds a holding to the loads and the offers, or takes it out.
func (s *search) count(h *holding, sign int) {
	for _, from := range h.at {
		s.load[from] += sign
		s.ofTopic[h.topic][from] += sign
		for _, to := range h.allowed {
			move := s.price(h, from, to)
			if !move.exists {
				continue
			}
			if s.offers[from][to] == nil {
				s.offers[from][to] = map[cost]int{}
			}
			offers := s.offers[from][to]
			if offers[move.cost] += sign; offers[move.cost] == 0 {
				delete(offers, move.cost)
			}
		}
	}
}

func (s *search) draw(g graph) {
	for from, load := range s.load {
		g[s.hub()][from], g[from][s.hub()] = edge{cost{skew: 1 - load}, true}, edge{cost{skew: load}, true}
		for to, offers := range s.offers[from] {
			g[from][to] = edge{}
			for c := range offers {
				if move := (edge{c, true}); move.beats(g[from][to]) {
					g[from][to] = move
				}
			}
		}
	}
}

// turn makes the moves of a cycle. It chooses all before it makes any, at the prices of the graph.
func (s *search) turn(g graph, cycle []int) {
	chosen := make([]*holding, len(cycle))
	next := func(i int) int { return cycle[(i+1)%len(cycle)] }
	for i, from := range cycle {
		if from != s.hub() && next(i) != s.hub() {
			chosen[i] = s.choose(from, next(i), g[from][next(i)])
		}
	}
	for i, h := range chosen {
		if h != nil {
			s.count(h, -1)
			h.at[slices.Index(h.at, cycle[i])] = next(i)
			s.count(h, +1)
		}
	}
}

// choose takes the topic that is most uneven between the sites, or a new broker would get all of one topic.
func (s *search) choose(from, to int, price edge) (chosen *holding) {
	widest := 0
	for i := range s.holdings {
		h := &s.holdings[i]
		gap := s.ofTopic[h.topic][from] - s.ofTopic[h.topic][to]
		if (chosen == nil || gap > widest) && s.price(h, from, to) == price && slices.Contains(h.allowed, to) {
			chosen, widest = h, gap
		}
	}
	return chosen
}
