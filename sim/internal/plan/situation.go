package plan

import "slices"

// A Situation is something that a run can get into. A plan can expect it, and a
// step can wait for it. Most are about a node, which the comments name first.
type Situation string

// Whole is a state, which only a step can wait for: every node is up, and every
// partition has a leader and a full ISR.
const Whole Situation = "whole"

// The situations of a process and its disk.
const (
	CrashInStep      Situation = "crash-in-step"      // a process ended inside a disk call
	CrashInRecovery  Situation = "crash-in-recovery"  // or before it served
	CrashInShutdown  Situation = "crash-in-shutdown"  // or after SIGTERM
	TornTail         Situation = "torn-tail"          // a power cut tore a segment
	RecordsLost      Situation = "records-lost"       // a replica came back shorter
	HaltedByDisk     Situation = "halted-by-disk"     // a node stopped itself over a failed or damaged disk
	ReplicaOffline   Situation = "replica-offline"    // a replica could not be recovered
	DirectoryOffline Situation = "directory-offline"  // a node serves without a directory that has failed
	BatchRepaired    Situation = "batch-repaired"     // a node has replaced a damaged batch with another replica's
	BallastShed      Situation = "ballast-shed"       // a node has made room for a write on a full disk
	DeletedWhenFull  Situation = "deleted-when-full"  // a leader with a full disk has acknowledged a DeleteRecords
	ReplicaRefilled  Situation = "replica-refilled"   // a wiped replica is in the ISR again
	DeletedTopicKept Situation = "deleted-topic-kept" // a node started with a log whose name a new topic has
)

// The situations of clients.
const (
	BatchRetried       Situation = "batch-retried"        // a batch was acknowledged at a later attempt
	FiveRetried        Situation = "five-retried"         // and so were five that were in flight together
	BatchAbandoned     Situation = "batch-abandoned"      // a batch's outcome stayed unknown
	BatchRefused       Situation = "batch-refused"        // a batch definitely failed
	FirstBatchEarly    Situation = "first-batch-early"    // the first of several reached a leader that had not heard of its partition
	NotEnoughReplicas  Situation = "not-enough-replicas"  // a batch was refused for a small ISR
	FetcherDiverged    Situation = "fetcher-diverged"     // leader epochs told a fetcher of a loss
	OffsetOutOfRange   Situation = "offset-out-of-range"  // or its offset did
	OffsetNotAvailable Situation = "offset-not-available" // a new leader would not yet say where the log ends
	FollowerRead       Situation = "follower-read"        // a fetcher got records from a follower
	TopicRecreated     Situation = "topic-recreated"
	AcksOneLost        Situation = "acks-one-lost"  // a record that was written with acks=1 is gone
	CommittedLost      Situation = "committed-lost" // so is a committed one, as the settings allow
)

// The situations of replication.
const (
	LogReported       Situation = "log-reported"       // a replica has told where its log ends, as none is known to be complete
	LeaderElected     Situation = "leader-elected"     // a replica has become the leader
	ELRElected        Situation = "elr-elected"        // from the eligible leader replicas
	LogsCompared      Situation = "logs-compared"      // from those that restarted uncleanly
	UncleanElection   Situation = "unclean-election"   // or from none of these
	ZombieLeader      Situation = "zombie-leader"      // a replica still leads while its successor commits
	ISRShrank         Situation = "isr-shrank"         // a replica has left the ISR
	BelowMinISR       Situation = "below-min-isr"      // and too few are left
	ISRExpanding      Situation = "isr-expanding"      // a replica's leader has asked to add it
	ISRGrew           Situation = "isr-grew"           // a replica has joined
	JoinerAwaited     Situation = "joiner-awaited"     // one that may have joined holds the high watermark back
	JoinerRebooted    Situation = "joiner-rebooted"    // one that may yet join has registered anew
	JoinerShort       Situation = "joiner-short"       // one has a new leader's high watermark, but not the start of its epoch
	FencedFollower    Situation = "fenced-follower"    // a fenced broker has fetched records
	StaleFollower     Situation = "stale-follower"     // a follower has missed its leader's re-election
	RestartedAhead    Situation = "restarted-ahead"    // a replica started with committed records above its high watermark
	FollowerTruncated Situation = "follower-truncated" // a follower cut its log
	BranchDropped     Situation = "branch-dropped"     // by an epoch that its leader has skipped
	BatchRewritten    Situation = "batch-rewritten"    // a leader stored a batch that it had cut as a follower
	Reassigning       Situation = "reassigning"        // a replica is being added
	HalfMoved         Situation = "half-moved"         // and is in sync, while the move waits for another
	Reassigned        Situation = "reassigned"         // a replica has been taken away
)

// The situations of retention and compaction.
const (
	SegmentsDeleted  Situation = "segments-deleted"  // a replica has given up its oldest
	RecordsDeleted   Situation = "records-deleted"   // a leader has acknowledged a DeleteRecords
	StartedAfresh    Situation = "started-afresh"    // a follower has dropped its log, to begin where its leader's does
	LogCompacted     Situation = "log-compacted"     // a replica has swapped in a segment with fewer records
	TombstoneDropped Situation = "tombstone-dropped" // one of which was a tombstone
	GapCopied        Situation = "gap-copied"        // a follower has fetched past records that were compacted
	FellBehindStart  Situation = "fell-behind-start" // a fetcher's offset has been deleted
)

// The situations of the controller.
const (
	ControllerElected Situation = "controller-elected" // a node has succeeded another
	ZombieController  Situation = "zombie-controller"  // a node still leads after that
	DecisionPending   Situation = "decision-pending"   // the controller has begun to store a decision
	DecisionOrphaned  Situation = "decision-orphaned"  // and stepped down before it was committed
	VoterLostTail     Situation = "voter-lost-tail"    // a power cut took unsynced bytes of a voter's log
	VoterRejoined     Situation = "voter-rejoined"     // a wiped voter has a vote again
	BrokerFenced      Situation = "broker-fenced"
	QuickBounce       Situation = "quick-bounce" // a broker started before its last life was fenced
)

// The situations of ZooKeeper.
const (
	SessionExpired    Situation = "session-expired"    // a node's session has
	BrokerRenewed     Situation = "broker-renewed"     // a broker has a new epoch without a restart
	StaleEphemeral    Situation = "stale-ephemeral"    // a broker waits for another session's znode to go
	BidLost           Situation = "bid-lost"           // a node was too late for /controller
	ZombieRefused     Situation = "zombie-refused"     // an old controller's write was refused
	WriteUnsure       Situation = "write-unsure"       // the controller does not know whether its write has landed
	RepeatRefused     Situation = "repeat-refused"     // the second copy of its write was refused
	HalfCreated       Situation = "half-created"       // the controller has written a part of a topic's creation or growth
	HalfDeleted       Situation = "half-deleted"       // or of its deletion
	CreationInherited Situation = "creation-inherited" // a node was elected to such a tree
	DeletionInherited Situation = "deletion-inherited"
	EnsembleDown      Situation = "ensemble-down"    // no server leads
	ServedInOutage    Situation = "served-in-outage" // a leader committed records when that had lasted longer than a session
	GaveUp            Situation = "gave-up"          // a node halted, as it got no first session
)

// Situations lists them all.
func Situations() []Situation {
	return append([]Situation{
		CrashInStep, CrashInRecovery, CrashInShutdown, TornTail, RecordsLost, HaltedByDisk, ReplicaOffline, ReplicaRefilled, DeletedTopicKept,
		DirectoryOffline, BatchRepaired, BallastShed, DeletedWhenFull,
		BatchRetried, FiveRetried, BatchAbandoned, BatchRefused, FirstBatchEarly, NotEnoughReplicas, FetcherDiverged, OffsetOutOfRange,
		OffsetNotAvailable, FollowerRead, TopicRecreated, AcksOneLost, CommittedLost,
		LogReported, LeaderElected, ELRElected, LogsCompared, UncleanElection, ZombieLeader, ISRShrank, BelowMinISR, ISRExpanding, ISRGrew,
		JoinerAwaited, JoinerRebooted, JoinerShort, FencedFollower, StaleFollower, RestartedAhead, FollowerTruncated, BranchDropped,
		BatchRewritten, Reassigning, HalfMoved, Reassigned,
		SegmentsDeleted, RecordsDeleted, StartedAfresh, LogCompacted, TombstoneDropped, GapCopied, FellBehindStart,
		ControllerElected, ZombieController, DecisionPending, DecisionOrphaned, VoterLostTail, VoterRejoined, BrokerFenced, QuickBounce,
		SessionExpired, BrokerRenewed, StaleEphemeral, BidLost, ZombieRefused, WriteUnsure, RepeatRefused,
		HalfCreated, HalfDeleted, CreationInherited, DeletionInherited, EnsembleDown, ServedInOutage, GaveUp,
	}, slices.Concat(groupSituations(), transactionSituations(), securitySituations(), streamSituations(), mirrorSituations())...)
}
