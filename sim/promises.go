package sim

import "odradek/checker"

// The kinds of violation that no judge of the node finds.
const (
	// BrokenInvariant is a promise of an [App] that did not hold.
	BrokenInvariant checker.Kind = "invariant"
	// Nondeterminism is a plan that gave two different runs.
	Nondeterminism checker.Kind = "nondeterminism"
)

// promises says, for each kind of violation, what should have been true.
var promises = map[checker.Kind]string{
	// What clients were told.
	checker.LostWrite:           "What was acknowledged, or synced, stays in the log.",
	checker.Unseen:              "The log reaches every record that was acknowledged.",
	checker.Duplicate:           "What a client sent once is stored once.",
	checker.InconsistentOffsets: "A record has the same offset in every answer and in the log.",
	checker.FailedWriteRead:     "What was refused is not stored.",
	checker.Phantom:             "A log holds only what somebody sent to it.",
	checker.TornAppend:          "A batch is stored whole or not at all.",
	checker.PollSkip:            "A consumer passes over no record.",
	checker.NonmonotonicPoll:    "A consumer goes back only when it seeks.",
	checker.NonmonotonicSend:    "A producer's records are stored in the order of their sending.",
	checker.NotLinearizable:     "All answers fit one order of events.",
	checker.Undecided:           "The search for an order of events ends within its budget.",
	checker.LostTopic:           "A topic and its partitions stay until somebody deletes it.",
	checker.UndeadTopic:         "A deleted topic stays deleted.",
	"retry-refused":             "A broker knows a retry of a batch that it has stored.",
	"stale-answer":              "A broker that has acknowledged a change shows it.",
	"wrong-description":         "What an admin is told of groups, transactions and reassignments has been so.",
	"wrong-refusal":             "A request that is wrong gets the error that says why.",
	"wrong-offset-for-time":     "A lookup by time finds the first record from that time on, or the first with the largest timestamp.",
	"unread":                    "What a consumer has read stays in the log, unless the settings allow its loss.",
	"unnoticed-loss":            "A consumer that knows leader epochs learns of every loss.",

	// Replication.
	"incomplete-candidate": "Every replica that may become the leader has all committed records.",
	"log-mismatch":         "Below its high watermark, a replica is the committed log.",
	"too-few-copies":       "A record is committed only when min.insync.replicas replicas have it.",
	"too-few-candidates":   "The controller remembers as many complete replicas as min.insync.replicas.",
	"isr-not-covered":      "A leader waits for every replica that the controller counts as in sync.",
	"two-leaders":          "A leader epoch has one leader.",
	"wrong-epochs":         "A replica's memory of leader epochs fits its batches.",
	"stale-report":         "A comparison of logs counts no report from before a restart that took records.",
	"wrong-heir":           "A comparison of logs elects one with the latest epoch.",
	"watermark-fell":       "A leader's high watermark never falls.",
	"watermark-past-end":   "A high watermark is within its log.",

	// Storage.
	"unsynced-commit":    "What must outlive a power cut is synced before it is committed.",
	"unsynced-cut":       "A truncation is synced before the log goes on.",
	"bad-recovery":       "A log comes back from a crash as a prefix of itself.",
	"bad-log":            "An open log is whole batches, each of which continues the last.",
	"bad-batch":          "Every stored batch can be read.",
	"ignored-disk-error": "A node does not go on in silence after a failed write or sync.",

	// Retention and compaction.
	"lost-record":      "Cleaning takes only what has expired, was deleted, or has been replaced.",
	"altered-record":   "A record keeps its offset, timestamp, key, value and headers.",
	"revived-key":      "A deleted key does not come back.",
	"unknown-purge":    "A replica knows up to where it may lack tombstones, so that no copy of it misses one.",
	"early-tombstone":  "A tombstone stays for delete.retention.ms.",
	"missed-tombstone": "A tombstone stays until every replica has synced it.",
	"bad-start":        "A log starts within its segments, and not above its high watermark.",
	"undeleted-record": "What DeleteRecords has acknowledged stays deleted.",

	// Metadata.
	"bad-metadata":          "The metadata is consistent, and its epochs rise.",
	"metadata-diverged":     "A position in the metadata means the same on all nodes.",
	"stale-metadata":        "No node goes back to older metadata.",
	"two-controllers":       "A term or an epoch has one controller.",
	"incomplete-controller": "The newest controller has all committed metadata.",
	"unsynced-vote":         "A controller leads only when a majority has synced its votes.",
	"quorum-went-back":      "A voter's term, and what it knows to be committed, never fall.",
	"needless-election":     "A controller keeps its place while its session lives and the tree is sound.",
	"zombie-write":          "Only the newest controller's writes reach ZooKeeper.",
	"repeated-write":        "A controller's writes reach ZooKeeper once, and in order.",
	"unwritten-metadata":    "A node's metadata is a state that ZooKeeper has had.",
	"bad-znode":             "Every znode can be read, and is under the chroot.",
	"borrowed-znode":        "A broker counts only on a znode of its own session.",
	"fenced-alive":          "A broker is fenced only if its znode has gone, or it stops.",
	"idle-controller":       "A controller acts on what it has heard.",

	// Groups and transactions.
	"early-answer":           "A coordinator answers only when its record is committed.",
	"double-ownership":       "A partition has one owner in a group.",
	"generation-fell":        "A group's generation never falls.",
	"zombie-commit":          "No offset is stored for a member that has been removed or replaced.",
	"needless-eviction":      "A member is not removed before a timeout of its own has passed.",
	"unassigned-epoch":       "A member gets only an epoch for which its group has an assignment.",
	"wrong-offset":           "A group's offset is the last stored one whose transaction has committed, unless it was deleted.",
	"zombie-producer":        "An old epoch cannot take a transactional id back once a later one has begun a transaction.",
	"unmarked-transaction":   "A coordinator is done with a transaction only when all its markers are committed.",
	"skipped-records":        "A member resumes no later than its group has read.",
	checker.AbortedRead:      "Nothing of an aborted transaction is committed, or shown to read_committed.",
	checker.PrecommittedRead: "Nothing of an open transaction is shown to read_committed.",
	checker.TornTransaction:  "All of a transaction is committed, or none.",
	checker.OffsetsParted:    "A transaction's offsets and its records are committed together.",
	"unstable-read":          "The last stable offset passes neither an open transaction nor the high watermark.",
	"stale-abort":            "A replica that cuts an abort marker forgets the abort.",
	"lost-marker":            "Compaction takes a transaction's marker only after its records.",
	"early-marker":           "A transaction's marker stays for delete.retention.ms.",
	"missed-marker":          "A transaction's marker stays until every replica has synced it.",

	// The schema registry.
	"reused-id":         "A schema's id is never that of another, even after its deletion.",
	"changed-id":        "A schema keeps its id, under every subject and at every broker.",
	"lost-schema":       "A schema that was acknowledged is found at every broker, until somebody deletes it.",
	"undead-schema":     "A deleted version stays deleted.",
	"registry-diverged": "Every broker's registry is what _schemas has committed.",

	// Stream applications.
	"wrong-result":   "A stream application's results are those of a run without faults.",
	"stream-stopped": "An instance of a stream application stops only when it is told to.",

	// Security and quotas.
	"undead-right":     "A deleted ACL or credential does not come back.",
	"lost-right":       "An ACL, a credential or a quota stays until somebody deletes it.",
	"revoked-right":    "A broker that has seen a right end never honours it again.",
	"unearned-right":   "Nobody is served without a good login and an ACL.",
	"over-quota":       "A client gets at most a tenth more than its quota, and one burst.",
	"under-quota":      "A client that nothing else slows gets at most a tenth less than its quota.",
	"slowed-neighbour": "A client without a quota does not wait for one that has one.",

	// Mirrors.
	"copy-skips":        "A copy lacks no committed record that its source still had.",
	"copy-repeats":      "A copy has each record once, and in its source's order.",
	"copy-differs":      "A copy has only committed records of one log, with their keys, values, headers and timestamps.",
	"copy-moved":        "Where offsets are kept, each record has its source's.",
	"stray-copy":        "A mirror copies no topic that is left out, and none back to where it came from.",
	"failover-skips":    "A group that goes on in a copy misses no record.",
	"unfinished-mirror": "A mirror finishes only when all records and groups are copied.",

	// Disks.
	"bad-repair":        "A repair puts back the very bytes that were written.",
	"full-disk-written": "A full disk takes no more of clients' records.",

	// Processes.
	"liveness":     "When the faults have healed, the cluster serves every client again.",
	"refused":      "A valid request is not refused for good.",
	"halt":         "A node stops only when it is told to, or its disk has failed.",
	"logged-error": "Nothing logs an error unless a disk has failed.",
	"panic":        "No machine panics.",
	"livelock":     "No machine spins.",
	"leak":         "A node at rest holds no buffer, file or session that it does not need.",
	"over-budget":  "A node takes no memory for a large request while queued.max.request.bytes is used up.",

	// The simulation itself.
	"bad-plan":          "The plan can be run.",
	"unmet-expectation": "The run gets into each situation that its plan expects.",
	checker.BadHistory:  "The recorded history is one that the checker can judge.",
	BrokenInvariant:     "The application's own promises hold.",
	Nondeterminism:      "A plan gives the same run in every process.",
}

// Promise says in a sentence what a kind of violation breaks. It is empty for an unknown kind.
func Promise(kind checker.Kind) string { return promises[kind] }
