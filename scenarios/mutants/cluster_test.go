package mutants

var replicationMutants = []mutant{
	{"truncate-to-hw", []edit{{"broker/shard_follow.go", "\tp.feed = s.feeds[at]\n", "\tp.feed = s.feeds[at]\n\t_ = p.replica.Reconcile(p.replica.LastEpoch(), p.replica.HighWatermark())\n"}}},
	{"fast-double-failover", []edit{
		{"broker/shard_read.go", "case epoch == last && end >= offset", "case epoch != kafka.NoLeaderEpoch && end >= offset"},
		{"replica/follow.go", "min(end, p.log.StartAfterEpoch(epoch))", "min(end, oldEnd)"},
	}},
	{"zombie-fetcher", []edit{
		{"broker/shard.go", "believed == kafka.NoLeaderEpoch || believed == p.epoch()", "believed <= p.epoch()"},
		{"broker/shard_read.go", "\tif err := p.compare(r, by); err != nil", "\tif by.follows() {\n\t\ts.fetched(p, by.follower, min(offset, p.replica.EndOffset()))\n\t}\n\tif err := p.compare(r, by); err != nil"},
	}},
	{"offsets-go-back", []edit{{"isr/leader.go", "return highWatermark >= l.epochStart", "return true"}}},
	{"early-isr-expand", []edit{{"isr/leader.go", "max(highWatermark, l.epochStart)", "highWatermark"}}},
	{"pending-isr", []edit{{"isr/leader.go", "f.inSync || f.joining {", "f.inSync {"}}},
	{"isr-of-one", []edit{{"isr/leader.go", "return len(l.state.ISR) < l.state.MinISR", "return false"}}},
	{"high-watermark-below-min-isr", []edit{{"isr/leader.go", "\tif l.UnderMinISR() {\n", "\tif false {\n"}}},
	{"last-replica-standing", []edit{{"controller/brokers.go", "} else if !clean {", "} else if false {"}}},
	{"clean-mark-of-this-life", []edit{{"datadir/clean.go", "if err != nil || !ours {\n\t\treturn nil, false", "if err != nil || !ours {\n\t\treturn nil, err == nil"}}},
	{"short-log-after-a-clean-stop", []edit{{"broker/shard_image.go", "end < left && s.state == starting", "end < left && false"}}},
	{"no-unclean-election", []edit{{"controller/election.go", "r.Leader == kafka.NoBroker && r.unclean", "r.Leader == kafka.NoBroker"}}},
	{"most-complete-log", []edit{
		{"controller/election.go", "return order > 0 || order == 0 && !d.usable(r, b.Broker)", "return order > 0 && b.Broker == kafka.NoBroker"},
		{"controller/election.go", "&& other.Offset > best.Offset {", "&& false {"},
	}},
	{"wait-for-every-candidate", []edit{{"controller/election.go", "case at < 0 && (candidate || d.usable(r, id)):\n\t\t\treturn kafka.NoBroker", "case at < 0:"}}},
	{"follower-syncs-before-it-fetches", []edit{{"broker/shard_feed.go", "p.feed == f && p.replica.Flushed() < p.replica.EndOffset()", "false"}}},
	{"deposed-leader-fails-its-waiters", []edit{{"broker/shard_lead.go", "\t\ts.abdicate(p, notLeader())\n", ""}}},
	{"stale-fetch-reply", []edit{
		{"broker/shard_feed.go", "p != nil && p.asked {", "p != nil {"},
		{"log/append.go", "case !follows(b.BaseOffset(), l.EndOffset(), l.bounds.Sparse):", "case false:"},
	}},
	{"consumers-stop-at-the-high-watermark", []edit{{"broker/shard_read.go", "result.HighWatermark, (*replica.Partition).Read\n", "result.HighWatermark, (*replica.Partition).ReadAll\n"}}},
}

var controllerMutants = []mutant{
	{"new-leader-epoch", []edit{{"controller/revision.go", "r.LeaderEpoch++", "r.LeaderEpoch = max(r.LeaderEpoch, 0)"}}},
	{"fenced-joins-isr", []edit{
		{"isr/leader.go", "b != nil && !b.Fenced && ", "b != nil && "},
		{"controller/revision.go", "return d.usable(r, id) })", "return d.usable(r, id) || r.isReplica(id) && !slices.Contains(was.ISR, id) })"},
	}},
	{"rebooted-replica-aba", []edit{
		{"isr/leader.go", " && b.Epoch == f.life", ""},
		{"controller/brokers.go", "b != nil && b.Epoch == life.Epoch", "b != nil"},
	}},
	{"isr-change-of-an-old-state", []edit{{"controller/brokers.go", "change.Epoch == r.Epoch && from == r.Leader", "r.Leader != kafka.NoBroker"}}},
	{"stale-broker-epoch", []edit{{"controller/brokers.go", "= d.nextBrokerEpoch(), true, false", "= d.nextBrokerEpoch(), last == nil || last.Fenced, false"}}},
	{"old-epoch-commit", []edit{{"quorum/ready.go", " && entry.GetTerm() == term {", " {"}}},
	{"reply-after-the-own-image", []edit{{"control/forward.go", "f.reply != nil && f.reply.Position <= m.image.Position", "f.reply != nil"}}},
	{"reply-after-the-commit", []edit{
		{"voter/reign.go", "r.held[due].reply.Position <= committed", "committed >= 0"},
		{"control/forward.go", "f.reply != nil && f.reply.Position <= m.image.Position", "f.reply != nil"},
	}},
	{"lazy-quorum-sync", []edit{{"quorum/wal.go", "w.disk.Sync(0, name)", "w.disk.Sync(0)"}}},
	{"identity-of-a-wiped-voter", []edit{{"quorum/identity.go", "uint64(drawn))", "uint64(drawn&0))"}}},
}
