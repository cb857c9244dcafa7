package plan

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/disksim"
	"odradek/node/config"
)

// lastOldEndTxn is the version that keeps a client to the old protocol (KIP-890).
const lastOldEndTxn = 4

const transactionsFactor = "transaction.state.log.replication.factor"

// withTransactions makes a swarm that has transactions in every run.
func withTransactions(shape func(*generator)) func(*generator) {
	return func(g *generator) {
		g.transacts = true
		shape(g)
	}
}

func (g *generator) transactions() {
	session := g.paced(700*ms, sec)
	g.transactionCoordinators()
	// The writers take the place of a producer, and the first fetcher reads what they commit.
	g.Producers = g.Producers[:max(1, len(g.Producers)-1)]
	g.Fetchers[0].Committed = true
	if capped, ok := g.Fetchers[0].Versions[kmsg.ListOffsets]; ok {
		g.Fetchers[0].Versions[kmsg.ListOffsets] = max(capped, listOffsetsWithIsolation)
	}
	for i := range 1 + g.IntN(2) {
		g.Writers = append(g.Writers, g.writer("till-"+strconv.Itoa(i+1)))
	}
	if g.oneIn(4) {
		twin := g.writer(g.Writers[0].ID)
		twin.Every *= 4
		g.Writers = append(g.Writers, twin)
	}
	chases := []func(*chase){(*chase).sleepingWriter, (*chase).midCommit, (*chase).midCommit, (*chase).midTransaction, (*chase).midTransaction, (*chase).orphan}
	if len(g.Members) == 0 && !g.oneIn(3) {
		g.pipeline(session)
		sleeper := func(c *chase) { c.sleepingPipeline(session) }
		chases = append(chases, sleeper, sleeper, sleeper, (*chase).pendingOffsets)
	}
	if len(g.Members) > 0 && len(g.Writers) > 1 {
		for i := range g.Writers {
			g.Writers[i].Group = "takings"
		}
	}
	// These need the writers to get on, so they come alone.
	if len(g.Brokers()) > 1 && g.oneIn(2) {
		chases = slices.Repeat([]func(*chase){pick(g, (*chase).crossedWords, (*chase).crossedWords, (*chase).lateMarker, (*chase).slowMarkers)}, 2)
		if strings.Contains(g.Topics[0].Settings["cleanup.policy"], "compact") {
			chases = []func(*chase){(*chase).missedMarker}
		}
	}
	for range min(2+g.IntN(3), len(chases)) {
		c := &chase{generator: g, at: g.between(formingTime, g.Length-sec), partition: Target{Who: ThePartition, Topic: g.Topics[0].Name}}
		pick(g, chases...)(c)
	}
}

// transactionCoordinators draws the brokers' settings for transactions.
func (g *generator) transactionCoordinators() {
	brokers := len(g.Brokers())
	g.set("transaction.state.log.num.partitions", "1", "1", "2")
	g.set(transactionsFactor, "", strconv.Itoa(min(brokers, 3)), strconv.Itoa(min(brokers, pick(g, 2, 3))))
	g.set("transaction.state.log.min.isr", "", "", strconv.Itoa(min(brokers, 2)), "1")
	g.set("transaction.state.log.load.buffer.size", "", "1", "500")
	if g.TidiesSoon() {
		g.set("transaction.state.log.segment.bytes", "2000", "5000")
	}
	if g.oneIn(5) {
		g.set("transactional.id.expiration.ms", "300", "1500")
		g.set("transaction.remove.expired.transaction.cleanup.interval.ms", "500")
	}
}

func (g *generator) transacting() Transacting {
	return Transacting{
		Expiry: g.paced(700*ms, 1500*ms, 3*sec), Aborts: pick(g, 10, 30, 50), Stalls: pick(g, 0, 0, 5), Late: pick(g, 0, 10, 30),
		Holds: pick(g, anyAPI, anyAPI, kmsg.Produce.Name(), kmsg.EndTxn.Name()),
	}
}

// eitherProtocol draws the versions that say which protocol a client speaks.
func (g *generator) eitherProtocol(c *Client) {
	delete(c.Versions, kmsg.Produce)
	if g.oneIn(2) {
		delete(c.Versions, kmsg.ApiVersions) // which tells of transaction.version
		return
	}
	for _, api := range transactionAPIs() {
		c.Versions[api.key] = api.oldest + int16(g.IntN(int(min(api.newest(), lastOldEndTxn+1)-api.oldest)))
	}
	c.Versions[kmsg.Produce], c.Versions[kmsg.InitProducerID] = pick[int16](g, zstdProduce, 9, 11), pick[int16](g, 0, 2, 3, 4)
}

func (g *generator) writer(id string) Writer {
	w := Writer{Producer: g.producer(), Transacting: g.transacting(), ID: id, Quits: g.oneIn(3)}
	w.Every, w.Timeout, w.Backoff = g.paced(100*ms, 200*ms), g.paced(500*ms, sec), 20*ms
	w.Batches, w.Records, w.Bytes, w.Delivery = pick(g, 2, 3), min(w.Records, 3), min(w.Bytes, 60), g.paced(500*ms, 2*sec, 5*sec)
	g.eitherProtocol(&w.Client)
	return w
}

// pipeline adds a group that commits its offsets in transactions, with what it writes.
func (g *generator) pipeline(session time.Duration) {
	g.coordinators(session)
	g.Fetchers = g.Fetchers[:1]
	classic := pick(g, eager, cooperative)
	for range 2 {
		m := g.member("shipping", pick(g, classic, incremental), session)
		m.Transactional, m.Transacting, m.Linger = true, g.transacting(), min(m.Linger, session/2)
		m.Expiry, m.Aborts, m.Backoff = max(m.Expiry, pick(g, 0, 4*session)), m.Aborts/2, 20*ms
		g.eitherProtocol(&m.Client)
		g.fit(&m)
		g.Members = append(g.Members, m)
	}
}

func (c *chase) someWriter() Target {
	return Target{Who: Writers, Nodes: []int32{1 + c.Int32N(int32(len(c.Writers)))}}
}

func (c *chase) writersCoordinator() Target { return Target{Who: Coordinator, Group: c.Writers[0].ID} }

// crossedWords delays a coordinator's word to a leader that a transaction is open, and replaces
// the coordinator, so that its successor's abort marker can come first.
func (c *chase) crossedWords() {
	w := &c.Writers[0]
	w.Aborts, w.Stalls, w.Timeout, w.Versions[kmsg.EndTxn] = 70, 0, sec, lastOldEndTxn
	for range 2 {
		s := c.link(Slow, Target{Who: It}, BrokerPort, 8*c.Network.Delay+10*ms, 8*c.Network.Delay+20*ms)
		s.When, s.Way, s.By, s.Rate = TxnOpened, Out, c.between(300*ms, 450*ms), 0
		lasts := s.For
		bounce := c.add(Restart, Target{Who: Same})
		bounce.After, bounce.For = lasts, c.between(ms, 100*ms)
		c.add(Wait, Target{}).When = Whole
	}
}

// lateMarker delays a coordinator's markers until its next life has written them, and the next transaction is open.
// It has no followers, so that it decides while nothing gets out.
func (c *chase) lateMarker() {
	c.Settings = slices.DeleteFunc(c.Settings, func(p config.Property) bool { return p.Key == transactionsFactor })
	c.set(transactionsFactor, "1")
	w := &c.Writers[0] // only in the old protocol does the next transaction have the marker's epoch
	w.Aborts, w.Stalls, w.Late, w.Versions[kmsg.EndTxn] = 10, 0, 0, lastOldEndTxn
	lasts := 4*c.Network.Delay + 40*ms
	delay := c.link(Slow, c.writersCoordinator(), BrokerPort, lasts, lasts)
	delay.When, delay.Way, delay.By, delay.Rate = TxnEnding, Out, c.between(400*ms, sec), 0
	bounce := c.add(Restart, Target{Who: Same})
	bounce.After, bounce.For = lasts, ms
}

// slowMarkers makes a marker take about as long to replicate as its coordinator waits before it asks again,
// so that an answer comes twice, and perhaps while the next transaction ends. The slow follower stays in sync.
func (c *chase) slowMarkers() {
	const maxLag, aborts = "replica.lag.time.max.ms", 90
	w := &c.Writers[0]
	if w.Aborts == aborts { // a second delay would add to the first
		return
	}
	c.Settings = slices.DeleteFunc(c.Settings, func(p config.Property) bool { return p.Key == transactionsFactor || p.Key == maxLag })
	c.set(transactionsFactor, "1")
	c.set(maxLag, "3000")
	c.at = min(c.at, 2*formingTime)
	// Nothing else may end its transactions, or add a round trip to them.
	w.Aborts, w.Stalls, w.Late, w.Every, w.Timeout, w.Delivery, w.Expiry, w.Group = aborts, 0, 0, 50*ms, 2*sec, 5*sec, 5*sec, ""
	clear(w.Versions)
	c.Writers = c.Writers[:1]
	s := c.link(Slow, c.follower(), BrokerPort, 3*sec, 5*sec)
	s.Way, s.By, s.Rate = Out, c.between(260*ms, 500*ms), 0
	c.exact = true
}

// orphan leaves a transaction to its coordinator, and fails that when it has decided.
func (c *chase) orphan() {
	w := &c.Writers[0]
	c.at, w.Quits = min(c.at, c.Length/2), true
	s := c.add(Crash, Target{Who: Writers, Nodes: []int32{1}})
	s.For, s.When = c.Length, TxnWritten
	c.add(pick(c.generator, Crash, Crash, c.coordinatorFault()), c.writersCoordinator()).When = TxnDoomed
}

// missedMarker keeps a follower away for as long as a marker takes to be cleaned.
func (c *chase) missedMarker() {
	w, settings := &c.Writers[0], c.Topics[0].Settings
	c.at, w.Every, w.Stalls, w.Late = c.between(formingTime, 2*formingTime), 50*ms, 0, 0
	settings["min.cleanable.dirty.ratio"], settings["min.insync.replicas"] = "0", "1"
	s := c.add(pick(c.generator, Crash, Restart), c.follower())
	s.When, s.For = TxnWritten, c.between(3*sec, 5*sec)
}

// sleepingWriter stops a writer with a transaction open, which its timeout or its successor ends.
func (c *chase) sleepingWriter() {
	s := c.add(pick(c.generator, Pause, Crash), c.someWriter())
	s.For, s.When = c.between(ms, 2*c.Writers[0].Expiry), TxnWritten
}

// midCommit fails a coordinator that has decided, or is about to, and has not written its markers.
func (c *chase) midCommit() {
	coordinator := c.writersCoordinator()
	if len(c.Brokers()) > 1 && c.oneIn(2) {
		c.link(pick(c.generator, Slow, Slow, Isolate), pick(c.generator, coordinator, c.leader()), BrokerPort, 500*ms, 1500*ms)
	}
	if s := c.add(c.coordinatorFault(), coordinator); c.oneIn(4) {
		s.On, s.File = disksim.OpWrite, ".log"
	} else {
		s.When = pick(c.generator, TxnPrepared, TxnPrepared, TxnCommitted)
	}
}

// midTransaction fails a leader that has a transaction open, or whose marker is on its way.
func (c *chase) midTransaction() {
	if len(c.Brokers()) > 1 && c.oneIn(2) {
		c.link(Slow, pick(c.generator, c.follower(), c.leader()), BrokerPort, 500*ms, 1500*ms)
	}
	c.soonAfter(c.add(c.coordinatorFault(), c.leader()), pick(c.generator, TxnWritten, TxnPrepared, TxnAborted))
}

// sleepingPipeline pauses a member in a transaction for so long that its partitions move.
func (c *chase) sleepingPipeline(session time.Duration) {
	s := c.add(pick(c.generator, Pause, Pause, Pause, Crash), c.someMember())
	s.For, s.When = c.between(session, 5*session/2), pick(c.generator, OffsetsPending, TxnWritten)
}

// pendingOffsets has a group's coordinator load offsets whose transaction is open.
func (c *chase) pendingOffsets() {
	c.add(c.coordinatorFault(), c.coordinator()).When = OffsetsPending
}
