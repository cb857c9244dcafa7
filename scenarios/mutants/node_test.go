package mutants

var producerMutants = []mutant{
	{"duplicate-detection", []edit{{"replica/partition.go", "findDuplicate(b); duplicate {", "findDuplicate(b); duplicate && false {"}}},
	{"five-remembered-batches", []edit{{"replica/producers.go", "rememberedBatches = 5", "rememberedBatches = 4"}}},
	{"producer-state-from-the-tail", []edit{{"log/tail.go", "\t\treplay(b)\n", ""}}},
	{"producer-state-in-the-checkpoint", []edit{{"replica/partition.go", "decodeProducers(state)", "decodeProducers(log.State{Version: state.Version})"}}},
	{"producer-turned-away", []edit{{"replica/turnedaway.go", "i >= 0 && t[i].epoch ==", "i >= 0 && false && t[i].epoch =="}}},
	{"unique-producer-ids", []edit{{"controller/decision.go", "metadata.Record{NextProducerID: &end}", "metadata.Record{NextProducerID: &first}"}}},
	{"first-batch-overtaken", []edit{{"replica/partition.go", "checkOrder(b, firstMissing)", "checkOrder(b, 1<<31-1)"}}},
	{"producer-state-on-followers", []edit{{"replica/follow.go", "\t\tp.noteProducer(b)\n", ""}}},
	{"producer-state-lost", []edit{{"replica/follow.go", "p.producers.rewind(p.log, to)", "error(nil)"}}},
}

var storageMutants = []mutant{
	{"largest-timestamp-of-any-segment", []edit{{"log/timestamps.go", "largest = max(largest, e.MaxTimestamp)", "largest = max(largest, min(e.MaxTimestamp, l.segmentsBefore(limit)[0].MaxTimestamp))"}}},
	{"tail-recovery", []edit{{"log/tail.go", "s.file.Truncate(s.SizeBytes)", "error(nil)"}}},
	{"tail-checksum", []edit{{"log/tail.go", "r.verified(s.SizeBytes, s.End)", "r.next(s.SizeBytes, s.End)"}}},
	{"sync-of-a-recovered-tail", []edit{{"log/tail.go", "\t\tl.durability.touch(l.active().path)\n", ""}}},
	{"wait-for-the-sync", []edit{{"replica/flush.go", "if !p.overFlushMessages() {\n\t\tp.flushed", "if true {\n\t\tp.flushed"}}},
	{"sync-covers-only-earlier-writes", []edit{{"log/sync.go", "\td.inFlight = d.inFlight[:0]\n", "\td.inFlight, d.inFlightEnd = d.inFlight[:0], l.written\n"}}},
	{"directory-sync-after-a-roll", []edit{{"log/append.go", "\tl.durability.touch(l.dir)\n", ""}}},
	{"directory-sync-of-a-new-partition", []edit{{"log/sync.go", "d.touch(path.Dir(l.dir))", "_ = path.Dir"}}},
	{"topic-id-of-a-directory", []edit{
		{"datadir/retire.go", " && t.ID == id && ", " && "},
		{"log/topicid.go", "if owner != l.topicID {", "if owner != l.topicID && false {"},
	}},
	{"disk-error", []edit{{"broker/shard_sync.go", "p.replica.Synced(err); err != nil", "p.replica.Synced(nil); err != nil"}}},
	{"durable-truncation", []edit{{"log/truncate.go", "l.env.Disk.SyncNow(changed...)", "l.env.Disk.SyncNow(changed[:0]...)"}}},
	{"follower-checksum", []edit{{"log/append.go", "switch err := b.CheckCRC(); {", "switch err := error(nil); {"}}},
	{"minority-corruption", []edit{{"broker/shard_disks.go", "\ts.nextReport().Offline = append(s.nextReport().Offline, p.name())\n", ""}}},
}

var fetchMutants = []mutant{
	{"fetch-wake-up", []edit{{"broker/shard.go", "\t\ts.fireWatches(p, committed)\n", ""}}},
	{"fetch-wake-up-during-a-round", []edit{{"broker/fetch_watch.go", "f.stale = true", "f.stale = f.stale || f.parked"}}},
	{"fetch-byte-budget", []edit{{"broker/api_01_fetch.go", "min(int64(r.asked.MaxBytes), budget-size)", "min(int64(r.asked.MaxBytes), budget)"}}},
	{"release-of-unsent-ranges", []edit{{"broker/api_01_fetch.go", "\tf.releaseRanges()\n", ""}}},
	{"read-buffer-outlives-the-write", []edit{
		{"broker/shard_append.go", "\t\te.buffer.Release()\n", ""},
		{"broker/shard_append.go", "a.row.Err = s.appendBatch(e, a, false)\n\t}\n", "a.row.Err = s.appendBatch(e, a, false)\n\t}\n\te.buffer.Release()\n"},
	}},
}
