package plan

const (
	// twoSites is for scripts: a source with transactions and a group, and a target of three.
	twoSites = threeBrokers + consumers + `
		set transaction.state.log.num.partitions=1
		writer till every=200ms timeout=1s backoff=20ms delivery=5s batches=2 aborts=40
		member billing every=200ms timeout=1s backoff=20ms
		far node 1
		far node 2
		far node 3
		far set broker.session.timeout.ms=1500 broker.heartbeat.interval.ms=300 controller.quorum.election.timeout.ms=500
		far set replica.lag.time.max.ms=1000 replica.fetch.wait.max.ms=300 replica.fetch.backoff.ms=50 min.insync.replicas=2
		far set transaction.state.log.num.partitions=1 offsets.topic.num.partitions=1
		link delay=10ms
	`
	mirrorAtWork = "then far wait when offset-translated\n"
)

func mirrorHistories() []Scenario {
	return []Scenario{
		scripted("mirror-killed", "a mirror is killed with records written and not committed, and between a commit and its answer",
			twoSites+"far mirror", mirrorAtWork+repeat(3, `
			then far wait when copy-grew
			then far crash mirror 1 for 100ms when txn-opened
			then far wait when copy-grew
			then far crash mirror 1 for 100ms when txn-prepared`)+repeat(8, `
			then far wait when copy-grew
			then far crash mirror 1 for 100ms when txn-opened`)+`
			then far crash mirror 1 for 100ms when txn-opened skip 3
			then far wait when copy-grew
			expect copy-aborted`),
		scripted("mirror-zombie", "a mirror sleeps in a transaction while another takes over, and then goes on",
			twoSites+"far mirror\nfar mirror remote=true", mirrorAtWork+repeat(2, `
			then far crash mirror 1 for 1ms
			then far wait after 1s
			then far pause mirror 1 for 1500ms when txn-opened
			then far crash mirror 2 for 1ms
			then far wait after 2s`)+"expect mirror-fenced"),
		scripted("mirror-cutover", "offsets are kept, gaps included, through a bad link and the failure of both leaders; then the mirror finishes",
			twoSites+"far mirror keep-offsets=true finish=true", mirrorAtWork+`
			then black-hole link way out for 1500ms
			then crash leader(orders-0) for 500ms after 1s
			then far crash leader(orders-0) for 500ms on write file .log
			then far crash mirror 1 for 100ms when txn-prepared after 5ms
			then far reset link when copy-grew
			then far wait when gap-kept
			expect gap-kept mirror-finished`),
		scripted("mirror-both-ways", "each cluster copies the other under a prefix, and no record goes back",
			twoSites+"far topic orders factor=3\nfar producer every=200ms timeout=1s\nfar mirror prefixed=true\nmirror prefixed=true", mirrorAtWork+`
			then black-hole link for 2s resets 50 when copy-grew
			then crash mirror 1 for 100ms when copy-grew
			then far crash mirror 1 for 100ms when copy-grew
			then wait when copy-grew
			expect copy-grew`),
	}
}
