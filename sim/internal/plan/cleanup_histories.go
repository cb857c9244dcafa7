package plan

import "strconv"

// eagerCleanup is for scripts: the brokers look at their logs often, and orders has small segments.
func eagerCleanup(replicas string, segmentBytes int, settings string) string {
	return `
		set log.retention.check.interval.ms=50 log.cleaner.backoff.ms=100 log.cleaner.dedupe.buffer.size=1000 ` + checkpointInterval + `=300
		topic orders replicas=` + replicas + ` internal.segment.bytes=` + strconv.Itoa(segmentBytes) + ` min.cleanable.dirty.ratio=0 ` + settings + "\n"
}

func cleanupHistories() []Scenario {
	return []Scenario{
		scripted("early-tombstone", "a tombstone must stay for delete.retention.ms after its first cleaning, however old it is by then (KIP-534)",
			threeBrokers+eagerCleanup("1,2,3", 1000, "cleanup.policy=compact delete.retention.ms=600 min.compaction.lag.ms=1000"), `
			then crash node 1 for 300ms when log-compacted
			then wait when tombstone-dropped after 1s
			expect tombstone-dropped`),
		scripted("marker-missed-offline", "a replica is down while keys are deleted and cleaned, and then leads; they must not come back",
			threeBrokers+eagerCleanup("1,2,3", 1000, "cleanup.policy=compact delete.retention.ms=100"), `
			then restart node 2 for 1h when log-compacted
			then start node 2 after 4s
			then crash node 1 for 500ms when isr-grew
			then wait when whole
			expect gap-copied tombstone-dropped leader-elected`),
		scripted("crash-in-swap", "kills and power cuts at each step of replacing segments leave no gap and no overlap (KAFKA-12520)",
			threeBrokers+eagerCleanup("1,2,3", 1000, "cleanup.policy=compact delete.retention.ms=100 flush.messages=1"),
			inEachCall("crash")+inEachCall("power-cut")+"expect crash-in-step log-compacted"),
		scripted("producer-state-deleted", "retention takes a producer's last batch, and a wiped replica refills and leads; the retry must be known (KIP-360)",
			threeBrokers+eagerCleanup("1,2,3", 1000, "retention.bytes=0"), `
			then slow node 1 from clients way out by 1m for 1h
			then wipe node 2 for 100ms after 50ms
			then crash node 1 for 1s when replica-refilled
			then heal node 1
			then wait when whole
			expect started-afresh segments-deleted batch-retried`),
		scripted("delete-records", "records are deleted while a replica is down and the power fails; they must stay deleted",
			threeBrokers+eagerCleanup("1,2,3", 600, ""), `
			then restart node 3 for 1h
			then delete-records orders-0 percent 90 when isr-shrank after 2s
			then power-cut node 1,2 for 100ms when records-deleted
			then start node 3
			then wait when whole
			expect records-deleted started-afresh`),
	}
}

func inEachCall(fault string) (script string) {
	for _, call := range []string{"write file .cleaned", "rename file .log.cleaned", "rename file .timeindex.cleaned", "rename file .log", "rename file .log.swap", "rename file .timeindex.swap"} {
		script += "then " + fault + " node 1 for 50ms on " + call + "\n"
	}
	return script
}
