package plan

import "odradek/disksim"

// withSchemas adds authors to a swarm, and aims its kinds of fault at their topic too.
func withSchemas(shape func(*generator)) func(*generator) {
	return func(g *generator) {
		g.registers = true
		shape(g)
	}
}

func (g *generator) schemas() {
	g.Producers, g.Fetchers = g.Producers[:1], g.Fetchers[:1]
	for range 2 + g.IntN(2) {
		g.Authors = append(g.Authors, Author{Every: g.paced(20*ms, 60*ms), Timeout: g.paced(400*ms, sec)})
	}
	g.set("http.request.timeout.ms", "300", "1500", "")
	if !g.oneIn(3) {
		g.set("schemas.topic.segment.bytes", "1500", "4000")
		g.set("log.cleaner.backoff.ms", "150")
		g.set("log.cleaner.delete.retention.ms", "0", "200")
		g.set("log.cleaner.min.cleanable.ratio", "0.1")
		g.set(checkpointInterval, "200")
	}
	for range 2 + g.IntN(2) {
		c := &chase{generator: g, at: g.between(formingTime, g.Length-sec), partition: Target{Who: ThePartition, Topic: SchemasTopic}}
		if len(g.Nodes) == 1 {
			c.midSwap()
		} else {
			pick(g, (*chase).anyFault, (*chase).failovers, (*chase).laggardThenFailover, (*chase).lastStanding, (*chase).everyNode,
				(*chase).deposedRegistry, (*chase).deposedRegistry, (*chase).forgottenRegistry, (*chase).lostAnswers)(c)
		}
	}
}

// deposedRegistry leaves a leader its clients, and nothing else.
func (c *chase) deposedRegistry() {
	c.link(Isolate, c.leader(), AnyPort, 2*sec, 4*sec).Way = BothWays
}

// forgottenRegistry is asked nothing, and so reads nothing, while the others delete and compact.
func (c *chase) forgottenRegistry() {
	s := c.add(Partition, c.follower())
	s.Peer, s.Way, s.For = Target{Who: Clients}, BothWays, c.between(2*sec, 4*sec)
}

// lostAnswers breaks a leader's links between an append and its answer.
func (c *chase) lostAnswers() {
	for range 3 + c.IntN(4) {
		s := c.add(Reset, c.leader())
		s.On, s.File, s.Skip, s.Percent = disksim.OpWrite, ".log", c.IntN(10), 100
	}
}
