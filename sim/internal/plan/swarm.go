package plan

import (
	"strconv"
	"time"

	"odradek/node/client"
	"odradek/sim/internal/world"
)

// A store is how many runs in a hundred keep their metadata in ZooKeeper.
type store int

const (
	raft        store = 0
	eitherStore store = 25
	zooKeeper   store = 100
)

// swarm makes a scenario that draws its number of nodes from those given.
func swarm(share store, sizes ...int) func(*generator) {
	return func(g *generator) {
		size, onZooKeeper := pick(g, sizes...), world.Random(g.Seed, "store").IntN(100) < int(share)
		if size == 1 && !onZooKeeper {
			lone(loneSwarm)(g)
		} else {
			g.cluster(size, onZooKeeper)
			g.clusterWorkload()
			g.chases()
		}
		if g.cleans || g.oneIn(4) || g.transacts && g.oneIn(4) {
			g.cleanup()
		}
		// Groups, transactions and security have dice of their own, so that they leave the rest of a plan as it is.
		if g.grouped || world.Random(g.Seed, "grouped").IntN(4) == 0 {
			g.Rand = world.Random(g.Seed, "groups")
			g.groups()
		}
		if g.transacts || world.Random(g.Seed, "transacting").IntN(4) == 0 {
			g.Rand = world.Random(g.Seed, "transactions")
			g.transactions()
		}
		if g.secured || world.Random(g.Seed, "secured").IntN(6) == 0 {
			g.Rand = world.Random(g.Seed, "security")
			g.security()
		}
		if g.registers {
			g.Rand = world.Random(g.Seed, "schemas")
			g.schemas()
		}
		if world.Random(g.Seed, "janitor").IntN(3) == 0 {
			g.Janitor = &Client{Every: g.Length / 40, Timeout: g.Admin.Timeout, Backoff: g.Admin.Backoff}
		}
		if (size > 1 || onZooKeeper) && !g.exact && world.Random(g.Seed, "patient").IntN(3) > 0 {
			g.bePatient()
		}
	}
}

// cluster draws the nodes and their settings. Timeouts are short, so that a few
// seconds hold many failovers.
func (g *generator) cluster(size int, onZooKeeper bool) {
	g.Length, g.Quorum = pick(g, 5*sec, 6*sec, 8*sec), pick(g, byVoters, byVoters, byBootstrap)
	g.network(100*us, ms, ms, 5*ms, 15*ms)
	// Every byte between nodes would pay for small reads and pieces, so clusters get fewer of them.
	if !g.oneIn(4) {
		g.Network.SplitPercent, g.Network.ReadBytes, g.Network.BufferBytes = min(g.Network.SplitPercent, 20), 0, max(g.Network.BufferBytes, 1000)
	}
	g.Network.BytesPerSecond = pick(g, 0, 0, 0, 200_000)

	voters, dedicated := 1, 0
	switch {
	case onZooKeeper:
		voters, g.Quorum = size, byVoters
	case size >= 5:
		voters = pick(g, 1, 3, 3, 3, 5)
	case size >= 3:
		voters = pick(g, 1, 3, 3, 3)
	}
	if size-voters >= 2 && g.oneIn(3) {
		dedicated = voters
	}
	racks := pick(g, 0, 2, 3)
	for i := range size {
		n := g.node(ms, 10*ms, 30*ms)
		n.Shards, n.Dirs = pick(g, 1, 1, 2, n.Shards), pick(g, 1, n.Dirs)
		switch {
		case i < dedicated:
			n.Roles = ControllerOnly
		case i >= voters:
			n.Roles = BrokerOnly
		}
		if racks > 0 {
			n.Rack = rackName(i % racks)
		}
		g.Nodes = append(g.Nodes, n)
	}

	sessionMs, lagMs := pick(g, 800, 1500, 3000), pick(g, 500, 500, 1000, 3000)
	if onZooKeeper {
		// A node that was killed has to wait its session out, so these are shorter.
		g.ensemble(pick(g, 600*ms, 600*ms, sec, 2*sec))
	} else {
		g.set("broker.session.timeout.ms", strconv.Itoa(sessionMs))
	}
	g.set("broker.heartbeat.interval.ms", strconv.Itoa(sessionMs/3))
	g.set("controller.quorum.election.timeout.ms", "400", "700")
	g.set("controller.quorum.request.timeout.ms", "700", "2000")
	g.set("replica.lag.time.max.ms", strconv.Itoa(lagMs))
	g.set("replica.fetch.wait.max.ms", strconv.Itoa(min(lagMs*3/5, 500)))
	g.set("replica.socket.timeout.ms", "1000", "2000")
	g.set("replica.fetch.backoff.ms", "20", "100", "300")
	g.set("replica.fetch.max.bytes", "", "", "1", "500")
	g.set("replica.fetch.response.max.bytes", "", "", "", "1000")
	g.set("controlled.shutdown.enable", "", "", "", "false")
	g.set("leader.imbalance.check.interval.seconds", "", "", "1", "2")
}

func rackName(i int) string { return string(rune('a' + i)) }

func (g *generator) clusterWorkload() {
	g.workload()
	brokers := len(g.Brokers())
	for i := range g.Topics {
		t := &g.Topics[i]
		t.Partitions, t.Grow = min(t.Partitions, pick(g, 1, 2, 3)), min(t.Grow, 1)
		if t.Factor = min(brokers, pick(g, 1, 2, 2, 3, 3, 3, 3, 3, 3, 5)); g.oneIn(4) {
			t.Factor, t.Replicas = 0, g.someBrokers(t.Factor)
		}
		t.Settings["min.insync.replicas"] = pick(g, "1", "2", "2", "2", "2", "3")
		if g.oneIn(8) {
			t.Settings["unclean.leader.election.enable"] = "true"
		}
		// Replication is what keeps a lazy topic's records, so more of them are lazy here.
		if g.oneIn(3) {
			delete(t.Settings, "flush.messages")
		}
	}
	g.Admin.Every, g.Admin.Timeout = sec, sec
	for i := range g.Producers {
		p := &g.Producers[i]
		p.Every, p.Timeout = pick(g, 100*ms, 300*ms), pick(g, 500*ms, sec)
		if p.Every == 100*ms {
			p.Batches = min(p.Batches, 2)
		}
		if i > 0 && g.oneIn(2) {
			p.Acks = pick(g, client.AcksLeader, client.AcksLeader, client.AcksNone)
		}
	}
	for i := range g.Fetchers {
		f := &g.Fetchers[i]
		f.Every, f.Timeout, f.Wait = 500*ms, sec, min(max(f.Wait, 300*ms), sec)
		if g.Nodes[0].Rack != "" && g.oneIn(2) {
			f.Rack = rackName(g.IntN(3))
		}
	}
}

func (g *generator) someBrokers(count int) []int32 {
	brokers := g.Brokers()
	g.Shuffle(len(brokers), func(i, j int) { brokers[i], brokers[j] = brokers[j], brokers[i] })
	return brokers[:min(count, len(brokers))]
}

// formingTime is about how long a cluster takes to elect, register and create its topics.
const formingTime = 700 * time.Millisecond
