package plan

import (
	"slices"
	"time"

	"odradek/disksim"
	"odradek/node/config"
)

// A Scenario is a family of plans, of which a seed picks one.
type Scenario struct {
	Name, About string
	shape       func(*generator)
}

// Generate returns the scenario's plan for a seed.
func (s Scenario) Generate(seed uint64) *Plan {
	g := newGenerator(s.Name, seed)
	s.shape(g)
	return g.finish()
}

// Scenarios lists them all, the default first. Each of the others aims at one
// situation so often that every seed must get into it.
func Scenarios() []Scenario {
	return []Scenario{
		{"swarm", "a random subset of all faults, under random settings", swarm},
		{"crash-restart", "kill -9 inside steps, recoveries and shutdowns loses nothing", crashRestart},
		{"power-loss", "with flush.messages=1, power cuts lose nothing acknowledged", powerLoss},
		{"torn-tail", "without it, power cuts tear logs, and each comes back as a prefix", tornTail},
		{"gc-pause", "pauses outlast the clients' timeouts, and old requests land among their retries", gcPause},
		{"connection-resets", "connections break between an append and its answer", connectionResets},
		{"five-in-flight", "five batches lose their answers together, and all are retried", fiveInFlight},
		{"topic-recreated", "a topic is deleted and created again across power cuts, and no old record returns", topicRecreated},
	}
}

func swarm(g *generator) {
	kinds := slices.DeleteFunc([]FaultKind{Crash, PowerCut, Restart, Pause, Reset, JumpClock}, func(FaultKind) bool { return g.oneIn(2) })
	if len(kinds) == 0 || g.oneIn(4) {
		kinds = append(kinds, PowerCut)
	}
	fatal := slices.DeleteFunc(slices.Clone(kinds), func(k FaultKind) bool { return k != Crash && k != PowerCut })
	for range 2 + g.IntN(int(g.Length/(2*sec))) {
		f := g.fault(pick(g, kinds...), g.between(0, g.Length-ms))
		if g.oneIn(30) {
			f.At = 0 // the first start is like no other
		}
		if !g.oneIn(3) {
			f = g.aimed(f)
		}
		g.Faults = append(g.Faults, f)
		if len(fatal) > 0 && (f.Kind == Restart || slices.Contains(fatal, f.Kind)) && g.oneIn(3) {
			g.Faults = append(g.Faults, g.sequel(f, pick(g, fatal...)))
		}
	}
}

// series adds a fault at each interval from the first on.
func (g *generator) series(count int, interval time.Duration, draw func(at time.Duration) Fault) {
	g.Length = time.Duration(count+2) * interval
	for i := range count {
		g.Faults = append(g.Faults, draw(time.Duration(i+1)*interval))
	}
}

// briefly draws a fault from which the node is soon back, inside a call on a segment.
func (g *generator) briefly(kind FaultKind, at time.Duration, on disksim.Op) Fault {
	f := g.fault(kind, at)
	f.For, f.On, f.File = min(f.For, 100*ms), on, ".log"
	return f
}

// steady takes out the settings that could keep a scenario from its situation.
func (g *generator) steady(flushMessages string) {
	g.Nodes[0].Sync = min(g.Nodes[0].Sync, 10*ms)
	g.Topics = slices.DeleteFunc(g.Topics, func(t Topic) bool { return t.Churn > 0 })
	for _, t := range g.Topics {
		t.Settings["flush.messages"] = flushMessages
		delete(t.Settings, "max.message.bytes")
		delete(t.Settings, "internal.segment.bytes")
	}
	// With little traffic, faults pile up in wait for it, and each life ends at its first write.
	for len(g.Producers) < 2 {
		g.Producers = append(g.Producers, g.producer())
	}
	for i := range g.Producers {
		p := &g.Producers[i]
		p.Every, p.Timeout, p.Delivery = 300*ms, sec, 30*sec
	}
}

func crashRestart(g *generator) {
	g.series(8, 3*sec, func(at time.Duration) Fault {
		first := g.fault([]FaultKind{Crash, Restart}[at/(3*sec)%2], at)
		second := g.fault(Crash, at)
		first.For, second.For, second.On, second.Skip = 100*ms, 100*ms, AnyCall, g.IntN(4)
		g.Faults = append(g.Faults, first)
		return second
	})
	g.Expect = []Situation{CrashInStep, CrashInRecovery}
}

func powerLoss(g *generator) {
	g.steady("1")
	g.series(24, 1500*ms, func(at time.Duration) Fault { return g.briefly(PowerCut, at, disksim.OpSync) })
	g.Expect = []Situation{RecordsLost, BatchRetried}
}

func tornTail(g *generator) {
	g.steady("1000000")
	// Syncs on a timer could leave nothing to lose.
	g.Settings = slices.DeleteFunc(g.Settings, func(p config.Property) bool { return p.Key == checkpointInterval })
	for _, t := range g.Topics {
		delete(t.Settings, "flush.ms")
	}
	g.series(24, 1500*ms, func(at time.Duration) Fault { return g.briefly(PowerCut, at, disksim.OpWrite) })
	g.Expect = []Situation{TornTail, RecordsLost}
}

func gcPause(g *generator) {
	g.steady(pick(g, "1", "1000000"))
	g.series(4, 8*sec, func(at time.Duration) Fault {
		f := g.briefly(Pause, at, disksim.OpWrite)
		f.For = g.between(4*sec, 6*sec)
		return f
	})
	g.Expect = []Situation{BatchRetried}
}

func connectionResets(g *generator) {
	g.steady(pick(g, "1", "1000000"))
	g.series(20, sec, func(at time.Duration) Fault {
		f := g.briefly(Reset, at, disksim.OpWrite)
		f.Percent = 100
		return f
	})
	g.Expect = []Situation{BatchRetried}
}

func fiveInFlight(g *generator) {
	g.steady("1")
	g.Topics = g.Topics[:1]
	g.Topics[0].Partitions, g.Topics[0].Grow = 1, 0
	for i := range g.Producers {
		g.Producers[i].Batches, g.Producers[i].Every = 16, sec
	}
	g.series(16, 2*sec, func(at time.Duration) Fault {
		f := g.briefly(pick(g, Reset, Crash), at, disksim.OpSync)
		f.Percent = 100
		return f
	})
	g.Expect = []Situation{FiveRetried}
}

func topicRecreated(g *generator) {
	g.steady(pick(g, "1", "1000000"))
	g.addChurn()
	g.series(10, 2*sec, func(at time.Duration) Fault {
		f := g.briefly(pick(g, PowerCut, PowerCut, Crash), at, pick(g, disksim.OpDiscard, disksim.OpMkdir))
		f.File = ""
		return f
	})
	g.Expect = []Situation{TopicRecreated}
}
