package plan

import (
	"strconv"
	"time"

	"odradek/sim/internal/world"
)

// streamSwarm runs the shop. Its brokers keep what they have acknowledged through most faults, as only then is anything promised.
func streamSwarm(g *generator) {
	g.cluster(pick(g, 1, 3, 3, 3, 3, 4), g.oneIn(5))
	g.Network.ReadBytes, g.Network.BytesPerSecond = 0, 0
	session := pick(g, 700*ms, sec, 1500*ms)
	g.shopTopics(session)
	alo := g.oneIn(4)
	for range pick(g, 1, 2, 2, 3, 3) {
		g.Streamers = append(g.Streamers, Streamer{
			Timeout: pick(g, 500*ms, sec), Commit: pick(g, 30*ms, 100*ms, 300*ms), Session: session, Expiry: pick(g, sec, 4*session, 4*session),
			Buffer: pick(g, 0, 0, 500), AtLeastOnce: alo, Disk: !g.oneIn(3), Static: g.oneIn(4),
		})
	}
	for range 3 + g.IntN(4) {
		t := pick(g, g.Topics...)
		c := &chase{generator: g, at: g.between(2*formingTime, g.Length-sec), partition: Target{Who: ThePartition, Topic: t.Name, Index: g.Int32N(int32(t.Partitions))}}
		pick(g, c.sleepingStreamer, c.sleepingStreamer, c.bouncedStreamer, c.bouncedStreamer, c.shopBroker, c.shopBroker)(session)
	}
	if world.Random(g.Seed, "patient").IntN(4) == 0 { // and so lives to delete from its repartition topic
		g.bePatient()
	}
}

func (g *generator) shopTopics(session time.Duration) {
	brokers, partitions := len(g.Brokers()), pick(g, 1, 2, 2, 3)
	copies := min(brokers, 3)
	g.set("default.replication.factor", strconv.Itoa(copies))
	g.set("min.insync.replicas", strconv.Itoa(min(copies, 2)))
	if copies < 3 || g.oneIn(2) {
		g.set("log.flush.interval.messages", "1")
	}
	g.set("offsets.topic.num.partitions", "1", "2")
	g.set("transaction.state.log.num.partitions", "1", "2")
	g.set("transaction.state.log.min.isr", strconv.Itoa(min(copies, 2)))
	g.set("group.initial.rebalance.delay.ms", "0", "100")
	g.set("group.min.session.timeout.ms", strconv.FormatInt(session.Milliseconds(), 10))
	g.set(httpKey, "", "", "", ":8081")
	g.Admin.Timeout = sec
	if g.oneIn(2) { // a changelog that is there before the application, and is cleaned while it is read
		g.set(checkpointInterval, "500")
		g.set("log.cleaner.backoff.ms", "150", "400")
		g.Topics = append(g.Topics, Topic{Name: Shop + "-tabs-changelog", Partitions: partitions, Settings: map[string]string{
			"cleanup.policy": "compact", "internal.segment.bytes": "1000", "min.cleanable.dirty.ratio": "0",
		}})
	}
	for _, name := range []string{ShopOrders, ShopPayments, ShopResults} {
		g.Topics = append(g.Topics, Topic{Name: name, Partitions: partitions, Settings: map[string]string{}})
	}
}

func (c *chase) someStreamer() Target {
	return Target{Who: Streamers, Nodes: []int32{1 + c.Int32N(int32(len(c.Streamers)))}}
}

// midWork is when an instance has something under way that a fault can leave half done.
func (c *chase) midWork() Situation {
	return pick(c.generator, "", TxnOpened, TxnOpened, TxnPrepared, StreamCommitted, StreamRestored)
}

// sleepingStreamer pauses an instance for about a session, so that it wakes as a zombie or just in time.
func (c *chase) sleepingStreamer(session time.Duration) {
	s := c.add(Pause, c.someStreamer())
	s.For, s.When = c.between(session/2, 3*session), c.midWork()
}

// bouncedStreamer ends an instance, and perhaps another while that takes over.
func (c *chase) bouncedStreamer(session time.Duration) {
	s := c.add(pick(c.generator, Crash, Crash, Restart), c.someStreamer())
	if s.For, s.When = c.between(ms, pick(c.generator, 100*ms, 2*session)), c.midWork(); c.oneIn(3) {
		c.add(pick(c.generator, Crash, Pause), c.someStreamer()).When = StreamRestored
	}
}

// shopBroker fails a broker that the shop needs just then, or its way to it.
func (c *chase) shopBroker(time.Duration) {
	target := pick(c.generator, c.leader(), Target{Who: Coordinator, Group: Shop}, Target{Who: Leader, Topic: TransactionsTopic}, c.anyone())
	if c.oneIn(3) {
		s := c.add(pick(c.generator, Partition, Slow), target)
		s.Peer, s.Port, s.When = Target{Who: Clients}, AnyPort, c.midWork()
		return
	}
	c.soonAfter(c.add(c.coordinatorFault(), target), c.midWork())
}
