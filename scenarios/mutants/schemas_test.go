package mutants

var schemaMutants = []mutant{
	{"schemas-append-without-compare", []edit{{"broker/shard_schemas.go", "v.Cursor.next < h.probedFrom || !p.continues(v.Cursor) {", "!p.continues(v.Cursor) {"}}},
	{"schemas-any-record-passes-for-a-probe", []edit{{"broker/shard_schemas.go", "if h.probedTo != end {", "if h.probedTo == 0 {"}}},
	{"schemas-answer-before-the-commit", []edit{{"broker/shard_schemas.go", "v.Stored, v.awaited = true, appended.EndOffset;", "v.Stored, v.awaited = true, 0;"}}},
	{"schemas-deposed-leader-denies-an-id", []edit{{"registrar/registrar.go", "case d.NotFound && t.has < proven:", "case false:"}}},
	{"schemas-read-without-catching-up", []edit{{"registrar/registrar.go", "call: mail, needs: reported,", "call: mail, needs: unknown,"}}},
	{"schemas-deletion-made-twice", []edit{{"registrar/registrar.go", `t.call.Request.Method == http1.MethodDelete &&`, "false &&"}}},
	{"schemas-highest-id-compacted-away", []edit{{"registry/record.go", "s.highestID = max(s.highestID, m.HighestID)", ""}}},
	{"schemas-tombstone-missed", []edit{{"broker/shard_schemas.go", " && p.replica.Continues(at.next, at.purged)", ""}}},
	{"schemas-topic-is-not-synced", []edit{{"broker/api_19_create_topics.go", `presetTopic(t, "flush.messages", "1")`, ""}}},
}
