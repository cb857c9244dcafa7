package plan

import (
	"slices"

	"odradek/disksim"
	"odradek/node/config"
)

func (c *chase) anyFault() {
	kind := pick(c.generator, c.outage(), c.outage(), Reset, JumpClock, Partition, Partition, Slow, Slow)
	if s := c.add(kind, c.anyone()); c.oneIn(2) {
		*s = c.aimed(*s)
	}
	if slices.Contains([]Kind{Crash, PowerCut, Restart, Wipe}, kind) && c.oneIn(2) {
		s := c.sequel(Step{Target: Target{Who: Same}}, pick(c.generator, Crash, PowerCut))
		s.Then = true
		c.Steps = append(c.Steps, s)
	}
}

// failovers fails each new leader before it has settled.
func (c *chase) failovers() {
	if s := c.add(c.outage(), c.leader()); c.oneIn(2) {
		s.On, s.File, s.After = disksim.OpWrite, ".log", c.between(0, 3*c.Network.Delay+ms)
	}
	for range 1 + c.IntN(3) {
		c.soonAfter(c.add(c.outage(), Target{Who: It}), LeaderElected)
	}
}

// laggardThenFailover gives the next leader an old high watermark, and the followers different ends.
func (c *chase) laggardThenFailover() {
	for range 1 + c.IntN(2) {
		c.link(pick(c.generator, Slow, Slow, Isolate), c.follower(), BrokerPort, 500*ms, 2*sec)
	}
	c.add(pick(c.generator, Crash, Restart, PowerCut), c.leader()).After = c.between(100*ms, sec)
	if c.oneIn(2) {
		c.soonAfter(c.add(c.outage(), c.leader()), pick(c.generator, ISRGrew, ISRExpanding, FollowerTruncated))
	}
}

// delayedJoin holds up the request that adds a replica to the ISR, or its answer, and spoils the replica meanwhile.
func (c *chase) delayedJoin() {
	c.add(pick(c.generator, Crash, Restart), c.follower()).For = c.between(100*ms, 400*ms)
	delay := c.link(Slow, c.leader(), ControllerPort, 1500*ms, 3*sec)
	delay.When, delay.By, delay.Rate = ISRShrank, c.between(100*ms, 600*ms), 0
	if c.oneIn(2) {
		delay.Way, delay.By = Out, max(delay.By, 250*ms)
		spoil := c.add(pick(c.generator, Wipe, Wipe, Wipe, PowerCut), Target{Who: It})
		spoil.When, spoil.For = ISRExpanding, c.between(ms, 30*ms)
		c.link(Isolate, Target{Who: Same}, BrokerPort, 500*ms, 1500*ms).Way = BothWays
	} else {
		c.link(Isolate, Target{Who: It}, pick(c.generator, BrokerPort, BrokerPort, AnyPort), 300*ms, 1500*ms).When = ISRExpanding
	}
	if c.oneIn(2) {
		c.soonAfter(c.add(c.outage(), c.leader()), ISRGrew)
	}
}

// lastStanding leaves a leader alone in its ISR, and then takes what it has not synced.
func (c *chase) lastStanding() {
	if c.oneIn(2) {
		c.link(Isolate, c.leader(), BrokerPort, sec, 3*sec)
	} else {
		c.add(pick(c.generator, Crash, Restart), c.follower()).For = c.between(500*ms, 2*sec)
		c.soonAfter(c.add(pick(c.generator, Crash, Restart), c.follower()), ISRShrank).For = c.between(500*ms, 2*sec)
	}
	last := c.add(pick(c.generator, c.loss(), c.loss(), c.outage()), c.leader())
	last.When, last.After = pick(c.generator, ISRShrank, BelowMinISR), c.between(0, 600*ms)
	if c.oneIn(4) {
		c.add(ElectUnclean, c.partition).After = c.between(100*ms, sec)
	}
}

// everyNode takes the whole cluster down, and brings it back in any order.
func (c *chase) everyNode() {
	rest := pick(c.generator, Crash, Crash, PowerCut, Restart)
	if c.oneIn(2) {
		c.add(c.loss(), pick(c.generator, c.leader(), c.follower())).For = c.between(ms, sec)
	}
	for i := range c.Nodes {
		c.add(rest, Nodes(int32(i+1))).For = c.between(ms, sec)
	}
	if c.oneIn(3) {
		c.soonAfter(c.add(c.loss(), Target{Who: It}), LeaderElected)
	}
}

// secondLoss has the replicas' logs compared, and takes one away after it has been reported.
func (c *chase) secondLoss() {
	c.add(Crash, c.follower()).For = c.between(2*sec, 4*sec)
	for i := range c.Nodes {
		c.add(Crash, Nodes(int32(i+1))).For = c.between(ms, 200*ms)
	}
	again := c.add(pick(c.generator, Wipe, LoseLogs, PowerCut), Target{Who: It})
	again.When, again.For = LogReported, c.between(ms, 200*ms)
}

// controllers fails voters in the middle of a decision, and their successors too.
func (c *chase) controllers() {
	first := c.add(c.outage(), pick(c.generator, Target{Who: Controller}, Target{Who: Controller}, Target{Who: Standby}))
	switch c.IntN(3) {
	case 0:
		c.soonAfter(first, DecisionPending)
	case 1:
		first.On, first.File, first.After = disksim.OpSync, c.metadataFile(), c.between(0, 2*c.Network.Delay+ms)
	}
	for range c.IntN(3) {
		c.soonAfter(c.add(c.outage(), pick(c.generator, Target{Who: It}, Target{Who: Standby})), pick(c.generator, ControllerElected, DecisionPending))
	}
}

// deafBroker keeps the news from a broker that goes on fetching and serving.
func (c *chase) deafBroker() {
	c.link(pick(c.generator, Isolate, Isolate, Slow), pick(c.generator, c.follower(), c.follower(), c.leader()), ControllerPort, sec, 4*sec)
	if c.oneIn(2) {
		bounce := c.add(pick(c.generator, Crash, Restart, PowerCut), c.leader())
		bounce.After, bounce.For = c.between(0, 500*ms), c.between(ms, 100*ms)
		c.add(Elect, c.partition).When = ISRGrew
	}
}

// lateNews makes a broker the last to hear of new topics, and slow to say that it has not.
func (c *chase) lateNews() {
	t := c.churnFast()
	t.Churn, t.Factor, t.Replicas = 200*ms, 0, c.someBrokers(3)
	s := c.add(Slow, Nodes(t.Replicas[0]))
	s.For, s.By, s.Rate, s.Way, s.Port = c.between(2*sec, 4*sec), c.between(40*ms, 150*ms), 0, In, ControllerPort
	replies := *s
	replies.At, replies.Then, replies.Peer, replies.Way, replies.Port = 0, true, Target{Who: Clients}, Out, BrokerPort
	c.Steps = append(c.Steps, replies)
}

// thereAndBack has a leader lose its tail to a successor, and lead again before the producers have found that.
func (c *chase) thereAndBack() {
	for range 2 {
		away := c.add(Partition, c.follower())
		away.Peer, away.Way, away.For = Target{Who: Clients}, BothWays, c.between(1500*ms, 3*sec)
	}
	c.link(Isolate, c.leader(), BrokerPort, 200*ms, 500*ms)
	depose := c.add(pick(c.generator, Restart, Crash, Isolate), Target{Who: Same})
	if depose.After, depose.For = c.between(100*ms, 200*ms), c.between(ms, 100*ms); depose.Kind == Isolate {
		depose.For = c.between(sec, 2*sec)
	}
	if c.oneIn(2) {
		c.add(Elect, c.partition).When = ISRGrew
	} else {
		c.add(Restart, c.leader()).When = ISRGrew
	}
}

// branches passes the lead between replicas that cannot fetch from each other.
func (c *chase) branches() {
	c.link(Isolate, Target{Who: All}, BrokerPort, 2*sec, 4*sec).Way = BothWays
	c.hastyProducer()
	for range 3 + c.IntN(2) {
		s := c.add(Restart, c.leader())
		s.On, s.File, s.For = disksim.OpWrite, ".log", c.between(ms, 100*ms)
		s.After = pick(c.generator, ms, c.between(ms, 500*ms))
	}
}

// handBack lends one of a leader's partitions to another broker, and takes it back
// while a follower still awaits a reply from before.
func (c *chase) handBack() {
	t := &c.Topics[0]
	if len(c.Brokers()) < 3 {
		c.failovers()
		return
	}
	if len(t.Replicas) < 3 {
		t.Factor, t.Replicas, t.Partitions = 0, c.someBrokers(3), 3
	}
	lent := slices.Clone(t.Replicas)
	lent[0], lent[1] = lent[1], lent[0]
	c.partition = Target{Who: ThePartition, Topic: t.Name}
	delay := c.link(Slow, Nodes(lent[2]), BrokerPort, 2*sec, 3*sec)
	delay.Peer, delay.Way, delay.By, delay.Rate = Nodes(lent[1]), In, c.between(300*ms, 900*ms), 0
	for _, replicas := range [][]int32{lent, t.Replicas} {
		move := c.add(Reassign, c.partition)
		move.Replicas, move.After = replicas, c.between(50*ms, 400*ms)
		c.add(Elect, c.partition).After = c.between(20*ms, 100*ms)
	}
}

func (c *chase) reassignment() {
	c.add(Reassign, c.partition).Replicas = c.someBrokers(pick(c.generator, 1, 2, 3, 3, 3, 4))
	switch c.IntN(4) {
	case 0:
		c.soonAfter(c.add(Cancel, c.partition), Reassigning)
	case 1:
		c.soonAfter(c.add(Reassign, c.partition), pick(c.generator, Reassigning, Reassigned)).Replicas = c.someBrokers(3)
	case 2:
		c.soonAfter(c.add(c.outage(), pick(c.generator, Target{Who: It}, c.leader(), Target{Who: Controller})), pick(c.generator, Reassigning, Reassigned))
	}
}

// rivalHeirs has a follower write a little after its leader has written much, and then has the two compared.
func (c *chase) rivalHeirs() {
	t := &c.Topics[0]
	t.Factor, t.Replicas, t.Settings["min.insync.replicas"] = 0, c.someBrokers(2), "2"
	c.partition = Target{Who: ThePartition, Topic: t.Name}
	c.hastyProducer()
	c.link(Isolate, c.leader(), BrokerPort, 2*sec, 3*sec).Way = BothWays
	away := c.add(Restart, Target{Who: Same})
	away.After, away.For = c.between(200*ms, 450*ms), c.between(ms, 100*ms)
	c.add(Wait, Target{}).When = LeaderElected
	for i, id := range t.Replicas {
		s := c.add(Crash, Nodes(id))
		if s.For = c.between(ms, 200*ms); i == 0 {
			s.After = c.between(100*ms, 500*ms)
		}
	}
}

// stuckMove changes its mind about a move when one new replica is in sync, and another cannot fetch.
func (c *chase) stuckMove() {
	to := c.someBrokers(3)
	if len(to) < 3 {
		c.reassignment()
		return
	}
	c.add(Reassign, c.partition).Replicas = to[:1]
	stuck := c.link(Isolate, Nodes(to[2]), BrokerPort, sec, 3*sec)
	stuck.When, stuck.Way = Reassigned, BothWays
	c.add(Reassign, c.partition).Replicas = to[1:]
	s := c.add(pick(c.generator, Reassign, Reassign, Cancel), c.partition)
	if s.When = HalfMoved; s.Kind == Reassign {
		s.Replicas = pick(c.generator, to[2:], []int32{to[2], to[0]})
	}
}

func (c *chase) operation() {
	c.add(c.outage(), pick(c.generator, c.leader(), c.follower()))
	s := c.soonAfter(c.add(pick(c.generator, SetMinISR, SetMinISR, Elect, ElectUnclean), c.partition), pick(c.generator, ISRShrank, ISRGrew))
	if s.Kind == SetMinISR {
		s.MinISR = 1 + c.IntN(3)
	}
	if c.oneIn(2) {
		c.add(c.outage(), c.leader()).After = c.between(0, 500*ms)
	}
}

func (c *chase) badDisk() {
	if s := c.add(pick(c.generator, FailSync, FailSync, FailWrite, DiskFull, FillDisk, FillDisk), c.anyone()); s.Kind.picksItsCall() {
		s.File = pick(c.generator, "", ".log", ".log", c.metadataFile())
	}
}

// rot flips a bit where the followers that fetch it will find it, or a recovery will.
func (c *chase) rot() {
	s := c.add(FlipBit, pick(c.generator, c.leader(), c.follower()))
	if s.File != MetadataLog && c.oneIn(3) { // or the scrub
		c.Settings = append(c.Settings, config.Property{Key: "log.scrub.interval.ms", Value: "300"})
		return
	}
	if s.File != MetadataLog && c.oneIn(3) {
		s.Target, s.On = c.leader(), disksim.OpWrite
		return
	}
	// A recovery reads nothing before the last checkpoint, and takes unsynced damage for a torn tail.
	c.Settings = slices.DeleteFunc(c.Settings, func(p config.Property) bool { return p.Key == checkpointInterval })
	for _, t := range c.Topics {
		t.Settings["flush.messages"] = "1"
	}
	c.add(pick(c.generator, Crash, Crash, Crash, Restart), Target{Who: Same}).For = c.between(ms, 100*ms)
}
