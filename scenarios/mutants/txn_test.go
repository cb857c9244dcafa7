package mutants

// The swarm that hunts these has transactions in every run.
var transactionMutants = []mutant{
	{"txn-hanging-transaction", []edit{{"broker/shard_held_write.go", "firstAddingProduce || s.settings.Transactions.Verify)", "firstAddingProduce)"}}},
	{"txn-delayed-end-txn", []edit{{"txn/end.go", "t.prepare(req.Commit, true)", "t.prepare(req.Commit, false)"}}},
	{"txn-zombie-offsets", []edit{{"group/pending.go", "err == nil && !anonymous", "err == nil && anonymous"}}},
	{"txn-stable-offset-fetch", []edit{{"group/offsets_fetch.go", "case req.RequireStable && g.pending[tp] != nil:", "case false:"}}},
	{"txn-filtered-fetch", []edit{{"broker/shard_read.go", "\tresult.Records, r.firstBatchBytes", "\tif len(result.Aborted) > 0 && slice.FirstBatchBytes > maxBytes {\n\t\tslice.Range.Release()\n\t\treturn err\n\t}\n\tresult.Records, r.firstBatchBytes"}}},
	{"txn-aborted-offsets", []edit{{"group/pending.go", "case m.Commit:", "case at >= 0:"}}},
	{"txn-zombie-writer", []edit{{"txn/transaction.go", "p.Epoch != t.producer.Epoch || p.Epoch > lastEpoch", "p.Epoch > lastEpoch"}}},
	{"txn-timeout-fences", []edit{{"txn/end.go", "t.prepare(false, true)", "t.prepare(false, false)"}}},
	{"txn-timeout", []edit{{"txn/records.go", "} else if t.state == ongoing {", "} else if false {"}}},
	{"txn-prepared-and-failed", []edit{{"txn/records.go", "t.sendMarks()", "t.complete()"}}},
	{"txn-marker-is-replicated", []edit{{"broker/shard_mark.go", "case m.end <= p.replica.HighWatermark():", "case m.end >= 0:"}}},
	{"txn-decision-is-replicated", []edit{{"txn/coordinator.go", "\to := c.newOutcome(id)\n\to.Replies", "\to := c.newOutcome(\"-\" + id)\n\to.Replies"}}},
	{"txn-marker-holds-readers-until-committed", []edit{{"log/transactions.go", "if len(t.ending) > 0 {", "if false {"}}},
	{"txn-read-past-the-last-stable-offset", []edit{
		{"log/aborts.go", "limit := Mark{Offset: l.LastStableOffset()}", "limit := l.highWatermark"},
		{"log/aborts.go", "limit, err = l.Stable()", "limit, err = l.highWatermark, nil"},
	}},
	{"txn-abort-in-a-later-segment", []edit{{"log/aborts.go", "if s.unstable >= to {", "if s.Base >= to {"}}},
	{"txn-open-after-a-restart", []edit{{"log/recover.go", "r.aborts, l.transactions = c.aborts, c.transactions", "r.aborts = c.aborts"}}},
	{"txn-open-after-a-cut", []edit{{"log/transactions.go", "if e.First < at && e.Marker >= at {", "if false {"}}},
	{"txn-compaction-waits-for-the-marker", []edit{{"replica/cleanup.go", "Backlog(p.log.Decided(), nowMs)", "Backlog(p.HighWatermark(), nowMs)"}}},
	{"txn-aborted-replaces-nothing", []edit{{"cleaner/survey.go", "if aborted {", "if false {"}}},
	{"txn-marker-outlives-its-data", []edit{{"cleaner/transactions.go", "j.unmarked[b.ProducerID()] || j.remembers(b)", "j.remembers(b)"}}},
	{"txn-marker-missed-offline", []edit{
		{"cleaner/job.go", "&& b.LastOffset() < j.Replicated", "&& (b.Control() || b.LastOffset() < j.Replicated)"},
		{"cleaner/rewrite.go", "j.out.purged = offset + 1", "if !b.Control() {\nj.out.purged = offset + 1\n}"},
	}},
	{"txn-recheck-at-the-append", []edit{{"broker/shard_claim.go", "if !outdated {", "if !outdated || c != nil {"}}},
	{"txn-cut-takes-the-abort", []edit{{"log/truncate.go", "s.aborts.forget(p.aborts)", "error(nil)"}}},
	{"txn-late-marker", []edit{
		{"broker/shard_mark.go", "case open && m.Stamp.Before(opened) && m.errand == nil:", "case open && m.Stamp.Before(opened) && false:"},
		{"replica/transactions.go", "case bumped && m.Epoch", "case false && m.Epoch"},
		{"replica/transactions.go", "case m.CoordinatorEpoch < known.coordinatorEpoch():", "case false:"},
	}},
}
