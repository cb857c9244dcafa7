package mutants

// The swarm that hunts these has retention or compaction in every run.
var cleanupMutants = []mutant{
	{"cleanup-early-tombstone", []edit{{"cleaner/job.go", "return stamped && j.NowMs >= ms &&", "return stamped && ms >= 0 &&"}}},
	{"cleanup-horizon-from-the-first-cleaning", []edit{{"cleaner/job.go", "log.Later(j.NowMs, j.Settings", "log.Later(b.MaxTimestamp(), j.Settings"}}},
	{"cleanup-marker-missed-offline", []edit{{"isr/copies.go", "f.assigned {\n\t\t\tend", "f.inSync {\n\t\t\tend"}}},
	{"cleanup-tombstone-is-synced", []edit{{"broker/shard_read.go", "min(r.asked.Copy.Synced, offset)", "offset"}}},
	{"cleanup-crash-in-swap", []edit{{"log/files.go", "case swapping && base == c.swapped:", "case swapping && false:"}}},
	{"cleanup-sync-before-the-swap", []edit{{"cleaner/machine.go", "m.env.Disk.Sync(0, j.out.unsynced...)", "m.env.Disk.Sync(0)"}}},
	{"cleanup-files-outlive-the-recovery-point", []edit{{"log/retention.go", "\t\tl.retired = append(l.retired, s)\n", `
		if len(with) > 0 || l.Syncing() || slices.Contains(d.unsynced, s.path) || s.offsets.unsynced {
			l.retired = append(l.retired, s)
		} else {
			_ = l.remove(s)
		}
		`}}},
	{"cleanup-only-what-is-committed", []edit{{"replica/cleanup.go", "Backlog(p.log.Decided(), nowMs)", "Backlog(p.EndOffset(), nowMs)"}}},
	{"cleanup-hash-collision", []edit{
		{"spill/sorter.go", "a.Rank == b.Rank && bytes.Equal(a.Key, b.Key)", "a.Rank == b.Rank"},
		{"cleaner/job.go", "record.Checksum(0, key))", "record.Checksum(0, key) % 16)"},
	}},
	{"cleanup-last-batch-of-a-segment", []edit{{"cleaner/rewrite.go", "j.emit(append(out.batches, out.spare...))", "j.emit(out.batches)"}}},
	{"cleanup-last-batch-of-an-epoch", []edit{{"cleaner/job.go", "= l.EpochStarts(),", "= l.EpochStarts()[:0],"}}},
	{"cleanup-last-batch-of-a-producer", []edit{{"cleaner/job.go", "(plan.Remembered))", "(plan.Remembered[:0]))"}}},
	{"cleanup-gaps-are-saved-first", []edit{{"log/bounds.go", "\treturn l.interrupt(state)\n", "\treturn nil\n"}}},
	{"cleanup-producer-state-lost", []edit{{"replica/cleanup.go", "\tp.logger.Info(\"deleted old", `
		for _, id := range p.producers.ids() {
			if p.producers[id].end() <= p.log.BaseOffset() {
				delete(p.producers, id)
			}
		}
		p.logger.Info("deleted old`}}},
	{"cleanup-producer-state-in-the-origin", []edit{{"replica/origin.go", "append(data, known.encode()...)", "data"}}},
	{"cleanup-epoch-of-the-origin", []edit{{"log/retention.go", "\tl.epochs.begin(at.Epoch, at.Base-1)\n", ""}}},
	{"cleanup-start-below-the-high-watermark", []edit{
		{"log/retention.go", "min(offset, l.highWatermark.Offset);", "min(offset, l.written.Offset);"},
		{"log/retention.go", " || s.End > l.highWatermark.Offset", ""},
	}},
	{"cleanup-start-is-durable", []edit{{"log/retention.go", "return l.durability.start }", "return l.bounds.Start }"}}},
	{"cleanup-start-is-replicated", []edit{{"broker/api_21_delete_records.go", "p.leader.LowWatermark(s.image)", "p.replica.StartOffset()"}}},
	{"cleanup-idle-partition", []edit{{"broker/shard_tidy.go", "if nextMs != math.MaxInt64 {", "if false {"}}},
}
