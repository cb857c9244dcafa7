package mutants

// zooKeeperMutants are swept with swarm-zk.
var zooKeeperMutants = []mutant{
	{"zk-zombie-controller", []edit{{"zookeeper/term.go", "Version: t.EpochVersion}", "Version: env.AnyVersion}"}}},
	{"zk-epoch-in-each-position", []edit{{"zookeeper/term.go", "metadata.Position(won.Epoch) << 32", "1 << 32"}}},
	{"zk-word-of-an-older-controller", []edit{
		{"control/pull.go", "reply.Position <= old.Position", "reply.Position == old.Position"},
		{"voter/reign.go", "p.Seen > r.decided.Position || ", ""},
		{"voter/decision_log.go", "case position >= l.image.Position:\n\tcase position == 0 ||", "case position == l.image.Position:\n\tcase position == 0 || position > l.image.Position ||"},
	}},
	{"zk-one-winner-of-an-epoch", []edit{{"zookeeper/election.go", "Version: version}", "Version: env.AnyVersion}"}}},
	{"zk-last-life-was-controller", []edit{{"zookeeper/election.go", "case z.Owner != s.id ||", "case s.holder.Broker != s.options.Self.ID ||"}}},
	{"zk-unknown-write-is-lost", []edit{{"zookeeper/term.go", "case bytes.Equal(lastWrite.Data, t.signature()):", "case bytes.Equal(lastWrite.Data, t.signature()) && false:"}}},
	{"zk-unknown-write-has-landed", []edit{{"zookeeper/term.go", "case o.err == nil:", "case o.err == nil || o.unknown():"}}},
	{"zk-late-copy-of-a-write", []edit{{"zookeeper/term.go", "Version: t.lastVersion}", "Version: env.AnyVersion}"}}},
	{"zk-stale-ephemeral", []edit{{"zookeeper/presence.go", "z.Exists && z.Owner == s.id", "z.Exists"}}},
	{"zk-znode-of-this-process", []edit{{"voter/roll_call.go", "ok && p.Incarnation == b.Incarnation", "ok"}}},
	{"zk-vanished-znode", []edit{{"voter/roll_call.go", "case !ok && !b.Fenced:", "case false:"}}},
	{"zk-the-session-alone-decides", []edit{{"voter/roll_call.go", "case !ok && !b.Fenced:", "case (!ok || c.reign.contact(b.ID).from == nil) && !b.Fenced:"}}},
	{"zk-new-session-new-epoch", []edit{{"controller/brokers.go", "= d.nextBrokerEpoch(), presence, true", "= b.Epoch, presence, true"}}},
	{"zk-evicted-broker-returns", []edit{{"zookeeper/store.go", "\t\ts.presenceKnown = false\n", ""}}},
	{"zk-clean-stop-closes-the-session", []edit{{"zookeeper/store.go", "\t\ts.link.Close()\n", ""}}},
	{"zk-partitions-before-their-broker", []edit{{"controller/brokers.go", "append(slices.Delete(d.Records, first, first+1), metadata.Record{Broker: &b})", "d.Records[:max(first, len(d.Records))]"}}},
	{"zk-grave-before-the-sweep", []edit{{
		"zookeeper/scribe.go",
		"append(append(steps, s.bury(*r.RemoveTopic)), sweep(d.TopicByID(*r.RemoveTopic))...)",
		"append(append(steps, sweep(d.TopicByID(*r.RemoveTopic))...), s.bury(*r.RemoveTopic))",
	}}},
	{"zk-inherited-creation", []edit{{"voter/roll_call.go", "\t\td.Resume()\n", ""}}},
	{"zk-inherited-deletion", []edit{{"zookeeper/term.go", "nil, found.sweeping", "nil, nil"}}},
}
