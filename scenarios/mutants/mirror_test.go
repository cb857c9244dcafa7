package mutants

// The swarm that hunts these has two clusters and a mirror in every run.
var mirrorMutants = []mutant{
	{"mirror-records-in-the-transaction", []edit{{"mirror/round.go", "r.transaction.Produce(k.to, ", "r.target.use().Produce(k.to, "}}},
	{"mirror-checkpoints-in-the-transaction", []edit{{"mirror/round.go", "r.transaction.Produce(r.home, ", "r.target.use().Produce(r.home, "}}},
	{"mirror-reads-only-what-is-committed", []edit{{"mirror/session.go", "\ts.source, s.reader, s.target = ", "\tf.source.options.ReadCommitted = false\n\ts.source, s.reader, s.target = "}}},
	{"mirror-goes-on-at-the-start", []edit{{"mirror/lane.go", "client.Earliest, inThisLife(l, l.skipTo)", "client.Latest, inThisLife(l, l.skipTo)"}}},
	{"mirror-notices-a-loss-at-the-source", []edit{{"mirror/lane.go", "case diverged && f.Position >= l.taken:", "case diverged:\n\t\tl.dropFrom(0)\n\t\tl.read(f.Position, noEpoch)\n\tcase false:"}}},
	{"mirror-keeps-timestamps", []edit{{"mirror/align.go", `wanted[stampKey], wanted[ageKey] = new("CreateTime"), nil`, "wanted[ageKey] = nil"}}},
	{"mirror-translates-offsets", []edit{{"mirror/lane.go", "return l.runs.translate(offset)", "return offset"}}},
	{"mirror-translates-only-what-is-copied", []edit{{"mirror/lane.go", "return min(offset, l.copied)", "return offset"}}},
	{"mirror-keeps-gaps", []edit{{"mirror/placing.go", "Place(k.to, b.from, b.to, b.records,", "Place(k.to, b.from, b.to, func() []client.Record {\n\t\t\tclosed := append([]client.Record(nil), b.records...)\n\t\t\tfor i := range closed {\n\t\t\t\tclosed[i].Offset = b.from + int64(i)\n\t\t\t}\n\t\t\treturn closed\n\t\t}(),"}}},
	{"mirror-places-only-at-the-end", []edit{{"replica/placed.go", "from != end {", "from > end {"}}},
	{"mirror-copies-nothing-back", []edit{
		{"mirror/settings.go", `return r.separator == "" || !strings.Contains(`, `return true || !strings.Contains(`},
		{"mirror/tend.go", "case k.back != nil && !k.back.Finished:", "case false:"},
	}},
	{"mirror-finishes-records", []edit{{"mirror/finish.go", "done(s.firstBehind(ends))", "done(nil)"}}},
	{"mirror-finishes-groups", []edit{{"mirror/finish.go", "s.syncGroups(true, done)", "done(nil)"}}},
}
