package plan

import (
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/disksim"
)

// lastOldEndTxn is the version that keeps a client to the old protocol (KIP-890).
const lastOldEndTxn = 4

// withTransactions makes a swarm that has transactions in every run.
func withTransactions(shape func(*generator)) func(*generator) {
	return func(g *generator) {
		g.transacts = true
		shape(g)
	}
}

func (g *generator) transactions() {
	pace := g.pace()
	session := pace * pick(g, 700*ms, sec)
	g.transactionCoordinators()
	// The writers take the place of a producer, and the first fetcher reads what they commit.
	g.Producers = g.Producers[:max(1, len(g.Producers)-1)]
	g.Fetchers[0].Committed = true
	if capped, ok := g.Fetchers[0].Versions[kmsg.ListOffsets]; ok {
		g.Fetchers[0].Versions[kmsg.ListOffsets] = max(capped, listOffsetsWithIsolation)
	}
	for i := range 1 + g.IntN(2) {
		g.Writers = append(g.Writers, g.writer("till-"+strconv.Itoa(i+1), pace))
	}
	if g.oneIn(4) {
		twin := g.writer(g.Writers[0].ID, pace)
		twin.Every *= 4
		g.Writers = append(g.Writers, twin)
	}
	chases := []func(*chase){(*chase).sleepingWriter, (*chase).midCommit, (*chase).midCommit, (*chase).midTransaction, (*chase).midTransaction}
	if len(g.Members) == 0 && !g.oneIn(3) {
		g.pipeline(session, pace)
		sleeper := func(c *chase) { c.sleepingPipeline(session) }
		chases = append(chases, sleeper, sleeper, sleeper, (*chase).pendingOffsets)
	}
	for range 2 + g.IntN(3) {
		c := &chase{generator: g, at: g.between(formingTime, g.Length-sec), partition: Target{Who: ThePartition, Topic: g.Topics[0].Name}}
		pick(g, chases...)(c)
	}
}

// transactionCoordinators draws the brokers' settings for transactions.
func (g *generator) transactionCoordinators() {
	brokers := len(g.Brokers())
	g.set("transaction.state.log.num.partitions", "1", "1", "2")
	g.set("transaction.state.log.replication.factor", "", strconv.Itoa(min(brokers, 3)), strconv.Itoa(min(brokers, pick(g, 2, 3))))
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

func (g *generator) transacting(pace time.Duration) Transacting {
	return Transacting{
		Expiry: pace * pick(g, 700*ms, 1500*ms, 3*sec), Aborts: pick(g, 10, 30, 50), Stalls: pick(g, 0, 0, 5), Late: pick(g, 0, 10, 30),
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

func (g *generator) writer(id string, pace time.Duration) Writer {
	w := Writer{Producer: g.producer(), Transacting: g.transacting(pace), ID: id, Quits: g.oneIn(3)}
	w.Every, w.Timeout, w.Backoff = pace*pick(g, 100*ms, 200*ms), pace*pick(g, 500*ms, sec), 20*ms
	w.Batches, w.Records, w.Bytes, w.Delivery = pick(g, 2, 3), min(w.Records, 3), min(w.Bytes, 60), pace*pick(g, 500*ms, 2*sec, 5*sec)
	g.eitherProtocol(&w.Client)
	return w
}

// pipeline adds a group that commits its offsets in transactions, with what it writes.
func (g *generator) pipeline(session, pace time.Duration) {
	g.coordinators(session)
	g.Fetchers = g.Fetchers[:1]
	classic := pick(g, eager, cooperative)
	for range 2 {
		m := g.member("shipping", pick(g, classic, incremental), session, pace)
		m.Transactional, m.Transacting, m.Linger = true, g.transacting(pace), min(m.Linger, session/2)
		m.Expiry, m.Aborts, m.Backoff = max(m.Expiry, pick(g, 0, 4*session)), m.Aborts/2, 20*ms
		g.eitherProtocol(&m.Client)
		g.fit(&m)
		g.Members = append(g.Members, m)
	}
}

func (c *chase) someWriter() Target {
	return Target{Who: Writers, Nodes: []int32{1 + c.Int32N(int32(len(c.Writers)))}}
}

// sleepingWriter stops a writer with a transaction open, which its timeout or its successor ends.
func (c *chase) sleepingWriter() {
	s := c.add(pick(c.generator, Pause, Crash), c.someWriter())
	s.For, s.When = c.between(ms, 2*c.Writers[0].Expiry), TxnWritten
}

// midCommit fails a coordinator that has decided, or is about to, and has not written its markers.
func (c *chase) midCommit() {
	coordinator := Target{Who: Coordinator, Group: c.Writers[0].ID}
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
