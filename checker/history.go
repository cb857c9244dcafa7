package checker

// Time orders the events of one history: a counter, or the nanoseconds of one
// monotonic clock. Take Call before a request leaves and Return after its
// answer has come. Equal times count as concurrent.
type Time int64

// A History is everything that the clients of one run saw.
type History struct {
	Partitions []*Partition
	Changes    []TopicChange
	Listings   []Listing
	Multis     []Multi
	Offsets    []*CommittedOffset
}

// A Partition is the history of one log. A topic that is deleted and created
// again has new ones.
type Partition struct {
	Name        string
	Appends     []Append
	Polls       []Poll // each client's in the order in which it made them
	Latests     []Latest
	Truncations []Truncation // oldest first
	// Log is the value or the [Marker] at each offset, read when all faults had healed.
	Log []string
	// Compacted is the offsets, in order, that a consumer may pass over. Log has their
	// values all the same, so only a witness of the disks can check a compacted log.
	Compacted []int64
}

// Outcome is what a client knows of a write.
type Outcome uint8

// A write is Failed only if every attempt at it was definitely refused.
const (
	Unknown Outcome = iota
	Acknowledged
	Failed
	// Written is the answer to acks=1. The values may be lost, but are nowhere else than at Offset.
	Written
)

// An Append is a write of values at consecutive offsets, all or none. Its
// idempotent retries are part of it.
type Append struct {
	Client       int
	Call, Return Time
	Values       []string
	Outcome      Outcome
	Offset       int64        // of the first value, if Acknowledged or Written
	Transaction  *Transaction // nil outside any
	// Resends counts its retries without idempotence. Each may store it once more,
	// elsewhere than at Offset, and behind its producer's later appends.
	Resends int
}

// A Poll is one answer to a consumer.
type Poll struct {
	Client       int
	Call, Return Time
	// Seek says that the client moved its position since its last poll.
	Seek          bool
	Entries       []Entry
	HighWatermark int64 // zero if it was not noted
	// Committed says that the isolation level was read_committed.
	Committed bool
}

// An Entry is a value at an offset.
type Entry struct {
	Offset int64
	Value  string
}

// A Latest is an answer to ListOffsets for the end of the log.
type Latest struct {
	Call, Return Time
	End          int64
	// Fresh says that the newest leader answered, so End must be current.
	Fresh bool
}

// A Truncation is a loss that the settings allow, such as of unsynced records
// in a power cut, or by an unclean election. Only a witness of the disks can tell
// of one. Every other loss is a violation.
type Truncation struct {
	At   Time     // before the new log's first answer was sent
	End  int64    // of what was left
	Lost []string // the values from End on
	// Until is after the old log's last answer was sent, if that is later than At:
	// a deposed leader goes on until it hears of its successor.
	Until Time
	// Unclean says that an unclean election chose the new log.
	Unclean bool
}

// A Topic is one life of a topic's name.
type Topic struct {
	Name       string
	ID         string // empty if the answer did not say
	Partitions int32
}

// A TopicChange is a request, with its retries, to create or grow a topic to
// this shape, or to delete it.
type TopicChange struct {
	Call, Return Time
	Topic        Topic
	Delete       bool
	Outcome      Outcome
	// Grow says that the topic had to exist, with fewer partitions. Else it had to be absent.
	Grow bool
}

// A Listing is all topics, according to one node.
type Listing struct {
	Call, Return Time
	Topics       []Topic
	// Stale says that the node's metadata may have been behind.
	Stale bool
}
