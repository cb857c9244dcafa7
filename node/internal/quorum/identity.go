package quorum

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"slices"

	"odradek/node/internal/kafka"
)

// A voterID is a Raft id: the node id plus one, then 32 bits that were drawn
// when the voter's log was created.
type voterID uint64

func newVoterID(node kafka.BrokerID, drawn uint32) voterID {
	return voterID((uint64(node)+1)<<32 | uint64(drawn))
}

// node is kafka.NoBroker for Raft's "nobody".
func (id voterID) node() kafka.BrokerID { return kafka.BrokerID(id>>32) - 1 }

// nodesOf returns the distinct nodes, in order.
func nodesOf(ids []voterID) []kafka.BrokerID {
	nodes := make([]kafka.BrokerID, len(ids))
	for i, id := range ids {
		nodes[i] = id.node()
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// uuidOf is the same wherever it is computed.
func uuidOf(ids ...voterID) kafka.UUID {
	var text []byte
	for _, id := range ids {
		text = binary.BigEndian.AppendUint64(text, uint64(id))
	}
	return kafka.NewUUID(rand.NewChaCha8(sha256.Sum256(text)))
}

// A charter is what a quorum was founded with. Only its roster changes. It is the zero
// value for a voter that has neither founded nor joined.
type charter struct {
	Cluster  string    `json:"cluster,omitempty"`
	Founders []voterID `json:"founders,omitempty"` // in order
	Roster   *roster   `json:"roster,omitempty"`
}
