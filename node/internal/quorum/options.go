package quorum

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
)

const (
	defaultElectionTimeout = time.Second
	defaultSnapshotBytes   = 20 << 20
)

// A Voter is an entry of the configured list.
type Voter struct {
	// Node is kafka.NoBroker if only the address is known.
	Node    kafka.BrokerID `json:"node"`
	Address string         `json:"address"`
}

// String is the form of controller.quorum.voters.
func (v Voter) String() string {
	switch {
	case v.Node == kafka.NoBroker:
		return v.Address
	case v.Address == "":
		return fmt.Sprint(v.Node)
	}
	return fmt.Sprintf("%d@%s", v.Node, v.Address)
}

// Options configures a voter.
type Options struct {
	// Dir holds the log.
	Dir  string
	Node kafka.BrokerID
	// Voters includes this one. With one or none, it founds alone and dials nobody.
	Voters []Voter
	// ClusterID is that of meta.properties, or empty.
	ClusterID string
	// Directory is that of meta.properties. It only recognises a version 1 log.
	Directory kafka.UUID
	// ElectionTimeout is how long a leader may be silent. Every other delay is a
	// fraction or a multiple of it. Zero means a second.
	ElectionTimeout time.Duration
	// SnapshotBytes is how much of entries lies between two snapshots. Zero means 20 MiB.
	SnapshotBytes int64
	// Pass gets it in at the other voters.
	Pass peer.Pass
}

// State is what the committed decisions add up to.
type State interface {
	// Apply takes the next committed decision.
	Apply(metadata.Position, []byte) error
	// Restore replaces the state with what Snapshot returned, here or on another voter.
	Restore(snapshot []byte) error
	// Snapshot encodes all that has been applied.
	Snapshot() ([]byte, error)
}

func (o Options) withDefaults() Options {
	o.ElectionTimeout = max(cmp.Or(o.ElectionTimeout, defaultElectionTimeout), time.Millisecond)
	o.SnapshotBytes = cmp.Or(o.SnapshotBytes, defaultSnapshotBytes)
	if len(o.Voters) == 0 {
		o.Voters = []Voter{{Node: o.Node}}
	}
	return o
}

func (o Options) alone() bool { return len(o.Voters) == 1 }

func (o Options) majority() int { return len(o.Voters)/2 + 1 }

// fits reports whether these can be the configured voters.
func (o Options) fits(ids []voterID) bool {
	nodes := nodesOf(ids)
	return len(nodes) == len(o.Voters) && slices.Contains(nodes, o.Node) &&
		!slices.ContainsFunc(o.Voters, func(v Voter) bool { return v.Node != kafka.NoBroker && !slices.Contains(nodes, v.Node) })
}
