// Package view is a node's state as plain data, for a judge that sees everything.
//
// Some of a node's machines implement the interfaces here. Whoever drives a
// machine may ask between two of its runs. Asking changes nothing, and the node
// never asks itself. The structs gain fields as the node grows.
//
// The package imports nothing of Odradek.
package view

// A Holder is a machine that holds committed metadata: a broker's control
// machine, or a voter's controller machine.
type Holder interface {
	// Position is cheap, and says when Cluster has changed. It is 0 before the first record.
	Position() int64
	Cluster() Cluster
}

// A Voting machine is a member of the metadata quorum. It is a [Holder] too.
type Voting interface {
	Voter() Voter
}

// A Contending machine races for ZooKeeper's /controller. It is a [Holder] too,
// whose image moves only while it is the controller.
type Contending interface {
	Contender() Contender
}

// A Life is a node's control machine.
type Life interface {
	// Serving is true from when the node first answers clients.
	Serving() bool
}

// A Shard is a machine that holds replicas.
type Shard interface {
	// AppendReplicas adds those that are open and recovered. It reuses all that the slice has held beyond its length.
	AppendReplicas([]Replica) []Replica
}

// Cluster is the metadata at one position.
type Cluster struct {
	ID         string
	Position   int64
	Brokers    []Broker    // by id
	Partitions []Partition // by topic name and index
	Access     []Entry     // by kind and name
}

// An Entry says that the metadata has something of one kind for a name.
type Entry struct {
	Kind EntryKind
	Name string
}

// An EntryKind is what that is.
type EntryKind string

// The kinds.
const (
	Allowance  EntryKind = "allowance"  // an ACL that allows, of a principal
	Credential EntryKind = "credential" // of a user
	Denial     EntryKind = "denial"     // an ACL that denies
	Quota      EntryKind = "quota"      // of a client id
)

// A Broker is a registration. Epoch rises with each life.
type Broker struct {
	ID     int32
	Epoch  int64
	Fenced bool
}

// A PartitionID tells a partition from one of the same name in a deleted topic.
type PartitionID struct {
	Topic   string
	TopicID [16]byte
	Index   int32
}

// A Partition is what the controller has decided of one partition.
type Partition struct {
	PartitionID
	// Replicas includes those that a reassignment is adding and removing.
	Replicas, Adding, Removing []int32
	Leader                     int32 // -1 for none
	LeaderEpoch                int32
	// Epoch rises with every change of its leader, its ISR or its candidates.
	Epoch int32
	// MinISR is min.insync.replicas, capped at the number of replicas.
	MinISR int
	// ELR is the eligible leader replicas. LastKnown would be among them, had
	// they not restarted uncleanly or failed.
	ISR, ELR, LastKnown []int32
	// Offline is the replicas whose logs could not be recovered.
	Offline []int32
	// Reports is what replicas have told of their logs, while none is known to be complete.
	Reports []LogEnd
	// Settings is what its topic has set for itself. The topic's partitions share it.
	Settings []Setting `json:",omitempty"`
}

// A Setting is one of a topic's own.
type Setting struct {
	Name, Value string
}

// A LogEnd is where a broker says that its log ends.
type LogEnd struct {
	Broker int32
	Offset int64
}

// A Replica is one broker's copy of a partition.
type Replica struct {
	PartitionID
	Dir string
	// Leader and the epochs are what this replica believes.
	Leader                      int32
	LeaderEpoch, PartitionEpoch int32
	// MaximalISR is, on a leader, the ISR with those that it has asked to add.
	MaximalISR []int32
	// Proposing says that a leader awaits the outcome of a change of its ISR.
	Proposing                  bool
	HighWatermark, Synced, End int64
	// Base is where its segments begin, and Start is the log start offset.
	Base, Start int64
	// BaseEpoch is the leader epoch of the offset before Base.
	BaseEpoch int32
	// EndEpoch is that of the offset before End, and LatestEpoch the last that the log knows of.
	EndEpoch, LatestEpoch int32
	// Purged is the offset below which it may lack tombstones.
	Purged int64
	// Producers counts the idempotent producers that it knows.
	Producers int
	// LastStable is the last stable offset, from Start to HighWatermark.
	LastStable int64
	// AbortsEnd is the offset after the last abort marker that its active segment has indexed, or 0.
	AbortsEnd int64
}

// A Voter is one node's state in the quorum.
type Voter struct {
	// ID is new whenever the node starts without its log.
	ID uint64
	// Member says that it has a vote, as far as it knows.
	Member bool
	Term   uint64
	Leader uint64 // the ID of this term's leader, or 0
	// Commit is the last index known to be committed, and Last the last of the log.
	Commit, Last uint64
	// Snapshot is the index up to which the log is trimmed.
	Snapshot uint64
}

// A Contender is what one node believes of its part in ZooKeeper.
type Contender struct {
	// Session is 0 while it has none.
	Session   int64
	Connected bool
	// Present says that its /brokers/ids/N is this session's, and Obstructed that it is another's.
	Present, Obstructed bool
	// Epoch is the controller epoch that it has won, or 0. It is Leading once it has loaded the tree.
	Epoch   int32
	Leading bool
	// Pending says that it has decided more than it has written, and Unsure that
	// the outcome of its last write is unknown.
	Pending, Unsure bool
}
