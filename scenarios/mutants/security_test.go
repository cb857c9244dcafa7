package mutants

var securityMutants = []mutant{
	{"security-request-made-twice", []edit{{"voter/forward.go", "p.Forward.Serial == 0 ||", "p.Forward.Serial >= 0 ||"}}},
	{"security-session-outlives-credential", []edit{{"broker/login.go", "if !l.identity.Stands(c.realm()) {", "if false {"}}},
	{"security-parked-fetch-keeps-its-right", []edit{
		{"broker/api_01_fetch.go", "\tf.releaseRanges()\n\tf.parked,", "\tjudged := f.parked\n\tf.releaseRanges()\n\tf.parked,"},
		{"broker/api_01_fetch.go", "if !isNode && (", "if !isNode && !judged && ("},
	}},
	{"security-denial-wins", []edit{{"acl/judge.go", "if e.Deny && e.covers(op) {", "if false {"}}},
	{"security-shorter-prefix", []edit{{"acl/table.go", "rest = rest[:min(common, len(floor)-1)]", `rest = ""`}}},
	{"security-access-in-the-snapshot", []edit{{"metadata/snapshot.go", ", Access: img.records()}", "}"}}},
	{"security-deleted-from-the-tree", []edit{{"zookeeper/access.go", "case exists:", "case false:"}}},
	{"security-credential-in-its-frame", []edit{{"broker/api_50_users.go", "slices.Clone(u.SaltedPassword)", "u.SaltedPassword"}}},
	{"security-token-signature", []edit{{"auth/token.go", "signed.Verify(key); err == nil {", "signed.UnsafePayloadWithoutVerification(), error(nil); err == nil {"}}},
	{"security-token-audience", []edit{{"auth/token.go", " AnyAudience: rules.Audiences,", ""}}},
	{"quota-holds-the-connection", []edit{{"broker/connection_request.go", "if c.meter.holds() {", "if c.meter.asking {"}}},
	{"quota-debt-is-kept", []edit{{"quota/bucket.go", "owed := max(b.clearAt.Sub(now), 0)", "owed := time.Duration(0)"}}},
}
