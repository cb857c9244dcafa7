package plan

import (
	"cmp"
	"maps"
	"slices"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/node/view"
)

// Cleanup returns the settings of a topic that may lose records to retention, to
// compaction or to an operator during a run. For any other it returns nil.
// What it was created with counts only for one that the plan has not, such as an application's.
func (p *Plan) Cleanup(topic string, created []view.Setting) *config.Topic {
	var overrides []config.Override
	own := p.Topic(topic).Settings
	if IsInternal(topic) {
		own = map[string]string{"cleanup.policy": "compact"}
	} else if p.Topic(topic).Name == "" {
		for _, s := range created {
			overrides = append(overrides, config.Override{Name: s.Name, Value: s.Value})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		overrides = append(overrides, config.Override{Name: name, Value: own[name]})
	}
	t := p.server().Topic(overrides)
	if t.Compact || p.IsRepartition(topic) || t.RetentionBytes >= 0 || t.RetentionMs >= 0 && t.RetentionMs < day.Milliseconds() || slices.ContainsFunc(p.Steps, func(s Step) bool {
		return s.Kind == DeleteRecords && s.Target.Topic == cmp.Or(p.Copy(topic).Of, topic) || s.Kind == JumpClock && s.By.Abs() >= day/2
	}) {
		return t
	}
	return nil
}

// TidiesSoon reports whether nodes look at their logs, and sync them, often enough for a run to
// wait for that, and remember producers for longer.
func (p *Plan) TidiesSoon() bool {
	s := p.server()
	return s.Cleanup.Cleaner && max(s.Cleanup.RetentionCheck, s.Cleanup.CleanerBackoff, s.CheckpointInterval) <= 5*sec && s.ProducerIDExpiration >= day
}

func (p *Plan) server() *config.Server {
	settings, err := p.Config(1)
	if err != nil {
		panic(err) // parsing has tried it
	}
	return settings
}

// cleaning makes a swarm always have [generator.cleanup].
func cleaning(shape func(*generator)) func(*generator) {
	return func(g *generator) {
		g.cleans = true
		shape(g)
	}
}

// cleanup makes the first topic lose records to retention, compaction or both, and
// aims some faults at that.
func (g *generator) cleanup() {
	g.Settings = slices.DeleteFunc(g.Settings, func(p config.Property) bool { return p.Key == checkpointInterval })
	g.set(checkpointInterval, "200", "500", "500", "1500")
	g.set("log.retention.check.interval.ms", "50", "300")
	g.set("log.cleaner.backoff.ms", "150", "400")
	g.set("log.cleaner.dedupe.buffer.size", "", "", "300", "2000")
	g.set("log.cleaner.io.buffer.size", "", "", "", "500")
	g.set("log.cleaner.io.max.bytes.per.second", "", "", "", "50000")

	t := &g.Topics[0]
	t.Partitions, t.Grow = min(t.Partitions, pick(g, 1, 1, 2)), 0
	set := func(key string, values ...string) {
		if t.Settings[key] = pick(g, values...); t.Settings[key] == "" {
			delete(t.Settings, key)
		}
	}
	set("internal.segment.bytes", "600", "2000", "2000")
	set("segment.index.bytes", "", "", "", "100")
	set("cleanup.policy", "delete", "delete", "compact", "compact", "compact", "compact,delete")
	policy := t.Settings["cleanup.policy"]
	if policy != "delete" {
		set("delete.retention.ms", "0", "100", "500")
		set("min.cleanable.dirty.ratio", "0", "0", "0.3", "")
		set("min.compaction.lag.ms", "", "", "", "300")
		set("max.compaction.lag.ms", "", "", "", "700")
	}
	if policy != "compact" {
		set("retention.ms", "", "", "300", "1500")
		set("retention.bytes", "", "", "0", "1000", "5000")
	}
	for range 1 + g.IntN(3) {
		c := &chase{generator: g, at: g.between(formingTime, g.Length-sec), partition: Target{Who: ThePartition, Topic: t.Name}}
		if policy != "compact" && g.oneIn(2) {
			c.deletion()
		} else {
			pick(g, (*chase).midSwap, (*chase).longAbsence, (*chase).slowRefill)(c)
		}
	}
}

// deletion deletes records, and fails a replica as soon as that is acknowledged.
func (c *chase) deletion() {
	if c.oneIn(3) { // as an operator makes room
		c.add(FillDisk, c.leader())
	}
	c.add(DeleteRecords, c.partition).Percent = pick(c.generator, 30, 70, 100)
	if !c.oneIn(3) {
		c.add(pick(c.generator, PowerCut, PowerCut, Crash), c.holder()).When = RecordsDeleted
	}
}

func (c *chase) holder() Target {
	if len(c.Nodes) == 1 {
		return Nodes(1)
	}
	return pick(c.generator, c.leader(), c.follower())
}

// midSwap strikes while files are being replaced or deleted.
func (c *chase) midSwap() {
	s := c.add(pick(c.generator, Crash, PowerCut, PowerCut), c.holder())
	s.For, s.On, s.Skip = min(s.For, 500*ms), disksim.OpRename, c.IntN(3)
	s.File = pick(c.generator, ".log", ".log", ".cleaned", ".swap", ".swap")
	if c.oneIn(3) {
		s.On, s.File = disksim.OpRemove, "index"
	}
	if c.oneIn(2) {
		s.After = c.between(0, 2*c.Nodes[0].Sync+ms)
	}
	if s.Kind == Crash && c.oneIn(2) {
		again := c.sequel(Step{Target: Target{Who: Same}}, PowerCut)
		again.Then = true
		c.Steps = append(c.Steps, again)
	}
}

// longAbsence keeps a follower away while its leader cleans, and then lets it lead.
func (c *chase) longAbsence() {
	if len(c.Nodes) == 1 {
		c.midSwap()
		return
	}
	c.add(pick(c.generator, Crash, PowerCut, Restart, Isolate), c.follower()).For = c.between(sec, 3*sec)
	if c.oneIn(2) {
		again := c.add(Crash, Target{Who: It})
		again.When, again.For = GapCopied, c.between(ms, 100*ms)
	}
	if c.oneIn(2) {
		c.soonAfter(c.add(pick(c.generator, Crash, Restart, PowerCut), c.leader()), ISRGrew)
	}
}

// slowRefill disturbs a replica, or its leader, while it copies a log that has been cleaned.
func (c *chase) slowRefill() {
	if len(c.Nodes) == 1 {
		c.midSwap()
		return
	}
	c.add(pick(c.generator, Wipe, LoseLogs), c.follower()).For = c.between(ms, 500*ms)
	s := c.add(pick(c.generator, Crash, PowerCut, Restart), pick(c.generator, Target{Who: It}, c.leader()))
	c.soonAfter(s, pick(c.generator, StartedAfresh, GapCopied))
}
