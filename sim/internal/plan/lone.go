package plan

import (
	"slices"
	"time"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/sim/internal/world"
)

// lone makes a scenario of one node from the shape of its faults.
func lone(shape func(*generator)) func(*generator) {
	return func(g *generator) {
		g.loneNode()
		shape(g)
	}
}

func loneSwarm(g *generator) {
	kinds := slices.DeleteFunc([]Kind{Crash, PowerCut, Restart, Pause, Reset, JumpClock}, func(Kind) bool { return g.oneIn(2) })
	if len(kinds) == 0 || g.oneIn(4) {
		kinds = append(kinds, PowerCut)
	}
	if g.oneIn(6) {
		kinds = append(kinds, pick(g, FailSync, FailWrite, DiskFull, FillDisk))
	}
	fatal := slices.DeleteFunc(slices.Clone(kinds), func(k Kind) bool { return k != Crash && k != PowerCut })
	for range 2 + g.IntN(int(g.Length/(2*sec))) {
		f := g.fault(pick(g, kinds...), g.between(0, g.Length-ms))
		if g.oneIn(30) {
			f.At = 0 // the first start is like no other
		}
		if !f.Kind.picksItsCall() && !g.oneIn(3) {
			f = g.aimed(f)
		}
		g.Steps = append(g.Steps, f)
		if len(fatal) > 0 && (f.Kind == Restart || slices.Contains(fatal, f.Kind)) && g.oneIn(3) {
			g.Steps = append(g.Steps, g.sequel(f, pick(g, fatal...)))
		}
	}
	if world.Random(g.Seed, "amnesia").IntN(10) == 0 {
		g.amnesia()
	}
}

// amnesia empties the logs again and again under a crowd of producers, whose
// retries then race for a log that knows none of them.
func (g *generator) amnesia() {
	g.Length, g.Steps, g.Producers = 8*sec, nil, nil
	g.Network.Delay, g.Network.SplitPercent, g.Network.ReadBytes, g.Network.BufferBytes = 5*ms, 60, 0, 64<<10
	for range 6 {
		p := g.producer()
		p.Every, p.Timeout, p.Backoff, p.Delivery, p.Batches, p.Records, p.Bytes = 200*ms, sec, 20*ms, 30*sec, 4, 1, 10
		g.Producers = append(g.Producers, p)
	}
	for at := 500 * ms; at < g.Length-sec; at += 500 * ms {
		f := g.fault(LoseLogs, at)
		f.For = 100 * ms
		g.Steps = append(g.Steps, f)
	}
}

// series adds a fault at each interval from the first on.
func (g *generator) series(count int, interval time.Duration, draw func(at time.Duration) Step) {
	g.Length = time.Duration(count+2) * interval
	for i := range count {
		g.Steps = append(g.Steps, draw(time.Duration(i+1)*interval))
	}
}

// briefly draws a fault from which the node is soon back, inside a call on a segment.
func (g *generator) briefly(kind Kind, at time.Duration, on disksim.Op) Step {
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
	g.series(8, 3*sec, func(at time.Duration) Step {
		first := g.fault([]Kind{Crash, Restart}[at/(3*sec)%2], at)
		second := g.fault(Crash, at)
		first.For, second.For, second.On, second.Skip = 100*ms, 100*ms, AnyCall, g.IntN(4)
		g.Steps = append(g.Steps, first)
		return second
	})
	g.Expect = []Situation{CrashInStep, CrashInRecovery}
}

func powerLoss(g *generator) {
	g.steady("1")
	g.series(24, 1500*ms, func(at time.Duration) Step { return g.briefly(PowerCut, at, disksim.OpSync) })
	g.Expect = []Situation{RecordsLost, BatchRetried}
}

func tornTail(g *generator) {
	g.steady("1000000")
	// Syncs on a timer could leave nothing to lose.
	g.Settings = slices.DeleteFunc(g.Settings, func(p config.Property) bool { return p.Key == checkpointInterval })
	for _, t := range g.Topics {
		delete(t.Settings, "flush.ms")
	}
	g.series(24, 1500*ms, func(at time.Duration) Step { return g.briefly(PowerCut, at, disksim.OpWrite) })
	g.Expect = []Situation{TornTail, RecordsLost}
}

func gcPause(g *generator) {
	g.steady(pick(g, "1", "1000000"))
	g.series(4, 8*sec, func(at time.Duration) Step {
		f := g.briefly(Pause, at, disksim.OpWrite)
		f.For = g.between(4*sec, 6*sec)
		return f
	})
	g.Expect = []Situation{BatchRetried}
}

func connectionResets(g *generator) {
	g.steady(pick(g, "1", "1000000"))
	g.series(20, sec, func(at time.Duration) Step {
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
	g.series(16, 2*sec, func(at time.Duration) Step {
		f := g.briefly(pick(g, Reset, Crash), at, disksim.OpSync)
		f.Percent = 100
		return f
	})
	g.Expect = []Situation{FiveRetried}
}

func topicRecreated(g *generator) {
	g.steady(pick(g, "1", "1000000"))
	g.addChurn()
	g.series(10, 2*sec, func(at time.Duration) Step {
		f := g.briefly(pick(g, PowerCut, PowerCut, Crash), at, pick(g, disksim.OpDiscard, disksim.OpMkdir))
		f.File = ""
		return f
	})
	g.Expect = []Situation{TopicRecreated}
}
