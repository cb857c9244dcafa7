package call

import (
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A Request says who calls, and sets one of the fields that say what for.
type Request struct {
	// Cluster is empty until the node has joined one.
	Cluster string         `json:"cluster,omitempty"`
	Broker  kafka.BrokerID `json:"broker"`
	// Epoch is NoBrokerEpoch until the broker has registered. From then on every
	// request is a heartbeat.
	Epoch kafka.BrokerEpoch `json:"epoch"`
	// Incarnation names the process, whose Epoch may have been renewed meanwhile.
	Incarnation kafka.UUID `json:"incarnation,omitzero"`
	// Seen is the position of its image. A controller that is behind that has a successor.
	Seen metadata.Position `json:"seen,omitempty"`
	// Ready says that the broker has recovered its logs, and wants to be unfenced.
	Ready bool `json:"ready,omitempty"`

	Pull     *Pull         `json:"pull,omitempty"`
	Register *Registration `json:"register,omitempty"`
	Report   *Report       `json:"report,omitempty"`
	Forward  *Forward      `json:"forward,omitempty"`
	// ProducerIDs asks for a block of them.
	ProducerIDs bool `json:"producer_ids,omitempty"`
	// Stop asks to be fenced for the rest of this life.
	Stop bool `json:"stop,omitempty"`
}

// A Pull asks for the metadata after a position, and waits for some.
type Pull struct {
	After  metadata.Position `json:"after"`
	WaitMs int64             `json:"wait_ms"`
}

// A Registration starts a life of a broker.
type Registration struct {
	Broker metadata.Broker `json:"broker"`
	// Follows is the life that the broker found in the metadata. If that is no
	// longer the latest, this is a late request of a process that has ended.
	Follows kafka.BrokerEpoch `json:"follows"`
	// Clean says that that life synced all its logs as it ended.
	Clean bool `json:"clean,omitempty"`
}

// A Report is what a broker's replicas have to tell.
type Report struct {
	ISRs    []ISRChange `json:"isrs,omitempty"`
	Logs    []LogReport `json:"logs,omitempty"`
	Offline []Partition `json:"offline,omitempty"`
	// Short is the logs that have lost records although the broker stopped cleanly.
	Short []Partition `json:"short,omitempty"`
}

// Subject lets a shard mail its report.
func (*Report) Subject() string { return "report" }

// Disqualifies reports whether the controller must hear this before it trusts the broker's logs.
func (r *Report) Disqualifies() bool { return r != nil && len(r.Offline)+len(r.Short) > 0 }

// Add takes in a later report.
func (r *Report) Add(later *Report) {
	r.ISRs, r.Logs = append(r.ISRs, later.ISRs...), append(r.Logs, later.Logs...)
	r.Offline, r.Short = append(r.Offline, later.Offline...), append(r.Short, later.Short...)
}

// Partition names a partition.
type Partition struct {
	Topic kafka.UUID `json:"topic"`
	Index int32      `json:"index"`
}

// An ISRChange is a leader's wish for another ISR. It has no answer: granted or
// not, the partition's epoch rises, and the leader sees the outcome in the metadata.
type ISRChange struct {
	Partition
	Epoch  int32            `json:"epoch"` // of the partition
	Remove []kafka.BrokerID `json:"remove,omitempty"`
	Add    []Life           `json:"add,omitempty"`
}

// A Life is the process of a broker that has caught up.
type Life struct {
	Broker kafka.BrokerID    `json:"broker"`
	Epoch  kafka.BrokerEpoch `json:"epoch"`
}

// A LogReport is the end of a replica's log while its partition has no leader.
type LogReport struct {
	Partition
	LeaderEpoch kafka.LeaderEpoch `json:"leader_epoch"`
	End         metadata.LogEnd   `json:"end"`
}

// A Forward is a client's request, as Kafka's protocol encodes it.
type Forward struct {
	Key     int16  `json:"key"`
	Version int16  `json:"version"`
	Body    []byte `json:"body"`
	// Repeated says that an earlier copy may have taken effect. A deletion by name
	// then reaches only the topics that the broker had Known when it first asked.
	Repeated bool         `json:"repeated,omitempty"`
	Known    []kafka.UUID `json:"known,omitempty"`
	// Serial numbers a process's requests that change who may do what. Each is decided at
	// most once, or a late copy could bring back what has been deleted since.
	Serial int64 `json:"serial,omitempty"`
}

// A Reply leaves once all that it rests on is committed.
type Reply struct {
	Code    kafka.Code `json:"code,omitempty"`
	Message string     `json:"message,omitempty"`
	// Fatal says that the caller must stop, as trying again cannot help.
	Fatal bool `json:"fatal,omitempty"`
	// Leader is the voter to try after NotController, if one is known.
	Leader *Voter `json:"leader,omitempty"`
	// Position is where the metadata shows what the request did.
	Position metadata.Position `json:"position,omitempty"`

	// A Pull gets the decisions that it lacks, or a snapshot.
	Decisions []Decision `json:"decisions,omitempty"`
	Snapshot  []byte     `json:"snapshot,omitempty"`
	// Voters comes with a snapshot, as a broker may have been told of only one, and with every pull once they have changed.
	Voters []Voter `json:"voters,omitempty"`
	// Epoch answers a Registration.
	Epoch kafka.BrokerEpoch `json:"epoch,omitempty"`
	// ProducerIDs answers that too, so that a broker has some if the quorum is lost.
	ProducerIDs ProducerIDs `json:"producer_ids,omitzero"`
	// Body answers a Forward.
	Body []byte `json:"body,omitempty"`
}

// A Voter is a controller and its address.
type Voter struct {
	Node    kafka.BrokerID `json:"node"`
	Address string         `json:"address"`
}

// A Decision is encoded records.
type Decision struct {
	Position metadata.Position `json:"position"`
	Records  []byte            `json:"records"`
}

// ProducerIDs is the ids from Next up to End, which only one broker gives out.
type ProducerIDs struct {
	Next kafka.ProducerID `json:"next"`
	End  kafka.ProducerID `json:"end"`
}
