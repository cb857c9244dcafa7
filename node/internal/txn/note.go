package txn

import (
	"cmp"
	"errors"

	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
)

// A Producer is an id in one of its epochs.
type Producer = journal.Producer

// A Stamp orders the transactions of one id, also those that share a producer epoch.
type Stamp struct {
	Coordinator kafka.LeaderEpoch
	Serial      int64
}

// Before reports whether s is the earlier.
func (s Stamp) Before(other Stamp) bool {
	return cmp.Or(cmp.Compare(s.Coordinator, other.Coordinator), cmp.Compare(s.Serial, other.Serial)) < 0
}

// A Kind is what a note asks for.
type Kind int8

// The kinds.
const (
	// Claim asks a coordinator whether a partition is in a producer's open transaction.
	Claim Kind = iota
	// Mark asks a leader for a replicated marker.
	Mark
)

// A Note goes between a coordinator and a partition's leader, and comes back Answered.
// It may be lost, repeated or late: who sends one repeats it until it has an answer.
type Note struct {
	Kind     Kind
	Answered bool
	Code     kafka.Code
	From     kafka.BrokerID // who gets the answer

	ID        string
	Producer  Producer
	Partition kafka.TopicPartition
	TopicID   kafka.UUID
	// Stamp is the transaction's: in a mark, and in the answer to a claim.
	Stamp Stamp
	// Version2 has a claim add its partition. In a mark it says that the epoch is one above the transaction's (KIP-890).
	Version2 bool

	Ticket      uint64            // pairs a claim with its answer
	Commit      bool              // of a mark
	LeaderEpoch kafka.LeaderEpoch // the only one in which a mark counts
}

// Refuse implements journal.Reply.
func (n *Note) Refuse(err *kafka.Error) { n.Answered, n.Code = true, err.Code }

// Writes implements journal.Reply. The answer to a mark is worth noting at any time.
func (n *Note) Writes() bool { return n.Kind == Claim }

// ForCoordinator reports whether the note is on its way to one, and not to a leader.
func (n *Note) ForCoordinator() bool { return n.Answered == (n.Kind == Mark) }

// AppendTo encodes the note. The version of the private APIs covers the format.
func (n *Note) AppendTo(data []byte) []byte {
	data = kbin.AppendBool(kbin.AppendInt8(data, int8(n.Kind)), n.Answered)
	data = kbin.AppendInt32(kbin.AppendInt16(data, int16(n.Code)), int32(n.From))
	data = kbin.AppendCompactString(data, n.ID)
	data = kbin.AppendInt16(kbin.AppendInt64(data, int64(n.Producer.ID)), int16(n.Producer.Epoch))
	data = kbin.AppendInt32(kbin.AppendCompactString(data, n.Partition.Topic), n.Partition.Partition)
	data = kbin.AppendUuid(data, n.TopicID)
	data = kbin.AppendInt64(kbin.AppendInt32(data, int32(n.Stamp.Coordinator)), n.Stamp.Serial)
	data = kbin.AppendInt64(kbin.AppendBool(data, n.Version2), int64(n.Ticket))
	return kbin.AppendInt32(kbin.AppendBool(data, n.Commit), int32(n.LeaderEpoch))
}

// ReadNotes decodes notes that follow one another.
func ReadNotes(data []byte) (notes []*Note, err error) {
	for r := (kbin.Reader{Src: data}); len(r.Src) > 0; {
		n := &Note{
			Kind: Kind(r.Int8()), Answered: r.Bool(), Code: kafka.Code(r.Int16()), From: kafka.BrokerID(r.Int32()),
			ID: r.CompactString(), Producer: producerOf(r.Int64(), r.Int16()),
			Partition: kafka.TopicPartition{Topic: r.CompactString(), Partition: r.Int32()}, TopicID: r.Uuid(),
			Stamp: Stamp{kafka.LeaderEpoch(r.Int32()), r.Int64()}, Version2: r.Bool(),
			Ticket: uint64(r.Int64()), Commit: r.Bool(), LeaderEpoch: kafka.LeaderEpoch(r.Int32()),
		}
		if !r.Ok() || n.Kind != Claim && n.Kind != Mark || len(n.ID) > MaxIDBytes {
			return nil, errors.New("a note is malformed")
		}
		notes = append(notes, n)
	}
	return notes, nil
}
