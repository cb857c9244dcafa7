package mutants

// These are the stream library's, which only its own swarm runs.
var streamMutants = []mutant{
	{"streams-output-in-the-transaction", []edit{{"../streams/session_commit.go", "if b.changelog || s.config.Guarantee == ExactlyOnce {", "if b.changelog {"}}},
	{"streams-changelog-in-the-transaction", []edit{{"../streams/session_commit.go", "if b.changelog || s.config.Guarantee", "if !b.changelog && s.config.Guarantee"}}},
	{"streams-tombstone-in-the-changelog", []edit{{"../streams/session_commit.go", "s.outbox.add(b, r)", "if r.Value != nil {\ns.outbox.add(b, r)\n}"}}},
	{"streams-disk-has-only-commits", []edit{{"../streams/session_commit.go", "\t\t\tb := s.changelogBatch(store)\n", "\t\t\tb := s.changelogBatch(store)\nstore.Restore(store.Changes(), s.checkpoint(store))\n"}}},
	{"streams-disk-catches-up", []edit{{"../streams/session_restore.go", "store.target >= 0 && at.Offset >= store.target", "store.target >= 0"}}},
	{"streams-read-committed", []edit{{"../streams/config.go", "c.Client.ReadCommitted = true", "c.Client.ReadCommitted = false"}}},
	{"streams-clock-is-restored", []edit{{"../streams/timeline.go", "clock{timeAt(stored[1:]), ", "clock{-1, "}}},
	{"streams-zombie-is-fenced", []edit{{"group/pending.go", "err == nil && !anonymous", "err == nil && anonymous"}}},
}
