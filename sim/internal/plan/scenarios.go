package plan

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

// Scenarios lists them all, the default first. Each but the swarms aims at some
// situations so well that every seed must get into them.
func Scenarios() []Scenario {
	all := []Scenario{
		{"swarm", "1 to 7 nodes on either store under random settings, and a random subset of all faults", swarm(eitherStore, 1, 1, 1, 2, 3, 3, 3, 3, 3, 3, 3, 4, 5, 5, 5, 7)},
		{"swarm-1", "the swarm with one node on Raft", swarm(raft, 1)},
		{"swarm-3", "the swarm with three nodes on Raft", swarm(raft, 3)},
		{"swarm-5", "the swarm with five nodes on Raft", swarm(raft, 5)},
		{"swarm-zk", "the swarm with 1 to 7 brokers on ZooKeeper", swarm(zooKeeper, 1, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4, 5, 7)},
		{"swarm-groups", "the swarm with consumer groups in every run", withGroups(swarm(eitherStore, 1, 1, 1, 2, 3, 3, 3, 3, 3, 3, 3, 4, 5, 5, 5, 7))},
		{"swarm-txn", "the swarm with transactions in every run", withTransactions(swarm(eitherStore, 1, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 4, 5))},
		{"swarm-schemas", "the swarm with a schema registry that every broker writes to", withSchemas(swarm(eitherStore, 1, 2, 3, 3, 3, 3, 3, 3, 4, 5))},
		{"swarm-security", "the swarm with logins, ACLs and quotas in every run", withSecurity(swarm(eitherStore, 1, 2, 3, 3, 3, 3, 3, 3, 4, 5))},
		{"swarm-cleanup", "the swarm with retention or compaction in every run", cleaning(swarm(eitherStore, 1, 2, 3, 3, 3, 3, 3, 3, 4))},
		{"swarm-mirror", "two clusters, a bad link, and mirrors that copy one way or both", mirrorSwarm},
		{"swarm-streams", "a stream application's instances and its brokers fail, and its results are exact", streamSwarm},
	}
	return append(append(all, histories()...),
		Scenario{"torn-tail", "power cuts tear one node's unsynced logs, and each comes back as a prefix", lone(tornTail)},
		Scenario{"crash-restart", "kill -9 inside one node's steps, recoveries and shutdowns loses nothing", lone(crashRestart)},
		Scenario{"gc-pause", "one node's pauses outlast the clients' timeouts, and old requests land among their retries", lone(gcPause)},
		Scenario{"connection-resets", "one node's connections break between an append and its answer", lone(connectionResets)},
		Scenario{"power-loss-1", "with flush.messages=1, one node's power cuts lose nothing acknowledged", lone(powerLoss)},
		Scenario{"five-in-flight-1", "five batches to one node lose their answers together, and all are retried", lone(fiveInFlight)},
		Scenario{"topic-recreated-1", "a topic is deleted and created again across one node's power cuts", lone(topicRecreated)})
}
