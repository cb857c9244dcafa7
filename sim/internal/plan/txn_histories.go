package plan

const (
	// tills is for scripts: three partitions with a leader each, and a fetcher of what is committed there.
	tills = threeBrokers + `
		set transaction.state.log.num.partitions=1 transaction.state.log.replication.factor=3
		topic payments partitions=2 factor=3
		fetcher committed=true every=500ms timeout=1s`
	till        = "\nwriter till every=60ms timeout=1s backoff=20ms delivery=5s batches=3 "
	oldProtocol = " Produce=11 EndTxn=4 "
	tillsAtWork = "then wait when txn-committed skip 3\n"
)

func transactionHistories() []Scenario {
	const shipping = "\nmember shipping transactional=true expiry=10s every=100ms timeout=1s backoff=20ms "
	return []Scenario{
		scripted("hanging-transaction", "a batch arrives behind its abort marker, and must not open a transaction that nobody ends (KIP-890)",
			tills+orders+till+oldProtocol+"aborts=70 late=40 holds=Produce", `
			then wait when late-produce skip 9
			expect late-produce txn-aborted`),
		scripted("delayed-end-txn-old", "in the old protocol, a late EndTxn ends the next transaction (KAFKA-17754)",
			tills+orders+till+oldProtocol+"aborts=40 late=50 holds=EndTxn", `
			then wait when txn-hijacked skip 9
			expect txn-hijacked`),
		scripted("delayed-end-txn", "with an epoch for each transaction, a late EndTxn ends nothing (KIP-890)",
			tills+orders+till+"aborts=40 late=50 holds=EndTxn", `
			then wait when late-end-txn skip 19
			expect late-end-txn`),
		scripted("zombie-writer", "a writer sleeps in a transaction while its twin takes its id, and then goes on",
			tills+orders+till+till+oldProtocol+"every=400ms", tillsAtWork+repeat(3, `
			then pause writer 1 for 1500ms when txn-written
			then wait when writer-fenced after 1500ms`)+"expect writer-fenced"),
		scripted("zombie-txn-offsets", "a member sleeps before or after sending its offsets, and its partitions move; nothing is processed twice (KIP-447)",
			tills+consumers+shipping+"protocol=cooperative"+shipping+"protocol=consumer"+oldProtocol, tillsAtWork+repeat(2, `
			then pause member 1 for 3s when offsets-pending
			then wait after 4s
			then pause member 2 for 3s when txn-written
			then wait after 4s
			then pause member 2 for 3s when offsets-pending
			then wait after 4s`)+"expect offsets-unstable offsets-fenced partition-moved"),
		scripted("deposed-coordinator", "a group's coordinator keeps its clients and is replaced; it must not answer a stable fetch with old offsets",
			tills+consumers+shipping+"protocol=cooperative session=10s heartbeat=500ms", tillsAtWork+repeat(2, `
			then pause member 1 for 2s
			then isolate coordinator(shipping) for 6s after 1s
			then wait when whole after 6s`)+"expect zombie-leader"),
		scripted("filtered-fetch", "a fetch has room for one batch, which is a marker or aborted; the consumer must get past it",
			tills+" max-bytes=1 partition-bytes=1"+orders+till+"aborts=70", `
			then wait when fetch-filtered skip 50
			expect fetch-filtered`),
		scripted("txn-marker-missed-offline", "a replica is down with a transaction open while its marker is written and cleaned, and then leads",
			tills+eagerCleanup("1,2,3", 1000, "cleanup.policy=compact delete.retention.ms=100")+till+"aborts=50", `
			then wait when aborted-dropped
			then restart node 2 for 1h when txn-written
			then start node 2 after 4s
			then crash node 1 for 500ms when isr-grew
			then wait when whole
			then wait when marker-dropped
			expect gap-copied marker-dropped leader-elected`),
		scripted("prepared-and-failed", "a coordinator fails between its decision and the markers, and the next must write them",
			tills+orders+till, tillsAtWork+repeat(3, `
			then crash coordinator(till) for 500ms when txn-prepared
			then wait when whole`)+"expect txn-inherited"),
		scripted("late-marker", "a coordinator's markers arrive after those of its next life, and must not end a later transaction of that epoch",
			tills+orders+"set transaction.state.log.replication.factor=1"+till+oldProtocol+"aborts=10", tillsAtWork+repeat(6, `
			then slow coordinator(till) from all port broker way out by 1500ms for 50ms when txn-ending
			then restart same for 1ms after 50ms
			then wait after 1500ms`)+"expect txn-ending"),
		scripted("epoch-exhaustion", "a coordinator fails as a producer id runs out of epochs, and the writer goes on under the next (KIP-890)",
			tills+orders+"set transaction.state.log.replication.factor=1"+till+"worn=32760 aborts=30 late=30 holds=EndTxn", `
			then crash coordinator(till) for 500ms when last-epoch
			then wait when txn-committed skip 3
			expect last-epoch`),
		scripted("abandoned-transaction", "a writer dies in a transaction and its coordinator after it; the timeout must free the readers",
			tills+orders+till+"expiry=1s quits=true", tillsAtWork+`
			then crash writer 1 for 1h when txn-written
			then crash coordinator(till) for 500ms
			then wait when txn-timed-out
			expect txn-timed-out`),
	}
}
