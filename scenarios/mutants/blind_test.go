// A model wrote these mutants from the source of replica, log, controller, group and txn
// alone, without sight of the checkers.

package mutants

var blindMutants = []mutant{
	// A producer's state keeps the first batch that was cut, so its retry is acknowledged and never written.
	{"blind-replica-cut-batch-remembered", []edit{{"replica/producers.go",
		"return b.result.EndOffset > offset })",
		"return b.result.BaseOffset > offset })"}}},
	// After a restart, a producer whose last batch had several records is refused as out of order.
	{"blind-replica-snapshot-saves-first-sequence-twice", []edit{{"replica/snapshot.go",
		"kbin.AppendInt32(data, sent.lastSequence)",
		"kbin.AppendInt32(data, sent.firstSequence)"}}},
	// A follower that missed a purged tombstone keeps the deleted value, and serves it once it leads.
	{"blind-replica-continues-past-lower-purge", []edit{{"replica/origin.go",
		"end >= max(purged, own)",
		"end >= min(purged, own)"}}},
	// A leader that wrote nothing refuses its successor's batches of an earlier epoch, and stays out of sync.
	{"blind-replica-follower-keeps-empty-epoch", []edit{{"replica/follow.go",
		"p.log.DropEmptyEpoch()",
		""}}},

	// A fetch that ends inside two aborted transactions names only one, so read_committed sees the other's records.
	{"blind-log-abort-scan-stops-at-marker", []edit{{"log/aborts.go",
		"more = a.LastStable < to;",
		"more = a.Marker < to;"}}},
	// While a marker replicates, the last stable offset passes an older open transaction, whose records are read.
	{"blind-log-stable-offset-skips-older-transaction", []edit{{"log/transactions.go",
		"min(t.ending[0].Unstable, l.highWatermark.Offset)",
		"min(t.ending[0].First, l.highWatermark.Offset)"}}},
	// A segment expires by its first record, and takes records younger than retention.ms with it.
	{"blind-log-retention-by-first-timestamp", []edit{{"log/retention.go",
		"Later(s.lastMs(), l.settings.RetentionMs)",
		"Later(s.FirstTimestamp, l.settings.RetentionMs)"}}},
	// A cut leaves the epochs of the batches that it took, so the follower refuses earlier ones or misplaces an epoch's end.
	{"blind-log-cut-keeps-epochs", []edit{{"log/truncate.go",
		"l.epochs.forget(to.Offset)",
		""}}},

	// A broker that loses its log after reporting its end still wins the recovery with it, and committed records go.
	{"blind-controller-log-report-outlives-broker", []edit{{"controller/brokers.go",
		"r.Logs = slices.DeleteFunc(slices.Clone(r.Logs), func(l metadata.LogEnd) bool { return l.Broker == broker.ID })",
		""}}},
	// Recovery elects a longer log of an older epoch, and what a later leader committed is cut.
	{"blind-controller-longest-log-beats-latest-epoch", []edit{{"controller/election.go",
		"cmp.Or(cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.Offset, b.Offset))",
		"cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Epoch, b.Epoch))"}}},
	// Redirecting a move drops the first target's replicas at once, even one that leads or alone is in sync.
	{"blind-controller-redirect-drops-added-replicas", []edit{{"controller/reassignment.go",
		"metadata.With(to, a.Replicas[index]...)",
		"metadata.With(to, m.From...)"}}},
	// A replica stays eligible while an ISR of exactly the minimum commits without it, and later leads without those records.
	{"blind-controller-eligible-at-min-isr", []edit{{"controller/revision.go",
		"if len(r.ISR) >= r.MinISR {",
		"if len(r.ISR) > r.MinISR {"}}},

	// An abort also drops the offsets that later transactions have pending, so their commits leave the old offset.
	{"blind-group-abort-drops-later-pending-offsets", []edit{{"group/pending.go",
		"pending = slices.Delete(pending, at, at+1)",
		"pending = slices.Delete(pending, at, len(pending))"}}},
	// A partition goes to its next member while the last one is still revoking it, so both consume it.
	{"blind-group-revoking-partition-unowned", []edit{{"group/consumer.go",
		"slices.Concat(m.assigned, m.revoking) {\n\t\tg.owners",
		"m.assigned {\n\t\tg.owners"}}},
	// A healthy member of a stable classic group is evicted one rebalance timeout after each rebalance.
	{"blind-group-sync-deadline-stays", []edit{{"group/classic_rebalance.go",
		"switch m.syncing, m.syncBy = call, env.Never; {",
		"switch m.syncing = call; {"}}},
	// A new coordinator takes a target that was still due for done, so a departed member's partitions stay unassigned.
	{"blind-group-load-takes-epoch-for-target", []edit{{"group/load.go",
		"= s.epoch, s.targetEpoch, s.topicsHash",
		"= s.epoch, s.epoch, s.topicsHash"}}},

	// A late answer to the last transaction's mark counts for this one, whose partition may then never get a marker.
	{"blind-txn-stale-mark-answer-counts", []edit{{"txn/end.go",
		"!t.ending() || n.Stamp != t.stamp || ",
		"!t.ending() || "}}},
	// A new coordinator does not finish a prepared abort, which holds the last stable offset until its id is used again.
	{"blind-txn-load-resumes-only-commits", []edit{{"txn/records.go",
		"if t.ending() {",
		"if t.state == prepareCommit {"}}},
	// A timeout does not fence the producer, which goes on and commits only the rest of its transaction.
	{"blind-txn-timeout-keeps-epoch", []edit{{"txn/transaction.go",
		"t.fence(t.producer)",
		"t.prepare(false, false)"}}},
	// A late InitProducerId of the epoch before aborts the running transaction, and fences its healthy producer.
	{"blind-txn-last-epoch-outlives-begin", []edit{{"txn/add.go",
		"t.stamp, t.last, t.startedMs, t.dueAt = t.latest, nobody, ",
		"t.stamp, t.startedMs, t.dueAt = t.latest, "}}},
}
