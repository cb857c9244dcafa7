package mutants

// The swarm that hunts these has consumer groups in every run.
var groupMutants = []mutant{
	{"group-coordinator-early-answer", []edit{{"journal/journal.go", "safe := h.after <= committed", "safe := committed >= 0"}}},
	{"group-coordinator-short-load", []edit{{"journal/journal.go", "end: r.EndOffset(), written", "end: r.HighWatermark(), written"}, {"journal/journal.go", "j.replica.ReadAll(", "j.replica.Read("}}},
	{"deposed-coordinator:stable-fetch-is-confirmed", []edit{{"group/offsets_fetch.go", "c.outcome.Confirm = req.RequireStable", "c.outcome.Confirm = false"}}},
	{"group-zombie-member", []edit{{"group/offsets.go", "case req.Generation < 0 && (g == nil || g.empty()):", "case g == nil || g.classic != nil:"}}},
	{"group-zombie-twin", []edit{{"group/offsets.go", "\tm, err := g.classic.current(req.MemberID,", "\tif req.InstanceID != nil && g.classic.statics[*req.InstanceID] != \"\" {\n\t\treq.MemberID = g.classic.statics[*req.InstanceID]\n\t}\n\tm, err := g.classic.current(req.MemberID,"}}},
	{"group-double-ownership", []edit{{"group/consumer_heartbeat.go", "return owner == nil || owner == to", "return owner == nil || to != nil"}}},
	{"group-deletion-is-stored", []edit{{"group/offsets.go", "\t\tg.write(offsetKey(g.id, tp), nil)\n", ""}}},
	{"group-revocation-is-confirmed", []edit{{"group/consumer_heartbeat.go", "m.epoch == g.targetEpoch || stillOwns(m.revoking) {", "m.epoch == g.targetEpoch {"}}},
}
