package metadata

import (
	"slices"

	"odradek/node/internal/kafka"
)

// Partition is who leads a partition, and who could.
type Partition struct {
	Leader      kafka.BrokerID    `json:"leader"`
	LeaderEpoch kafka.LeaderEpoch `json:"leader_epoch"`
	// Epoch rises with every change, so a leader's request fits one state only.
	Epoch int32 `json:"epoch,omitempty"`
	// MinISR is min.insync.replicas, capped at the replication factor. It is part
	// of the state because the ELR is safe only if leader and controller agree on it.
	MinISR int `json:"min_isr,omitempty"`

	// ISR is the live replicas that the high watermark waits for.
	ISR []kafka.BrokerID `json:"isr"`
	// ELR is those that left an ISR which was then below MinISR. The high watermark
	// has stood still since, so they hold all that is committed (KIP-966).
	ELR []kafka.BrokerID `json:"elr,omitempty"`
	// LastKnown is those that would be in the ELR, but may have lost their logs' ends.
	LastKnown []kafka.BrokerID `json:"last_known,omitempty"`
	// Offline is the replicas that could not recover their logs in this life.
	Offline []kafka.BrokerID `json:"offline,omitempty"`
	// Logs is what replicas have reported while the partition is recovering.
	Logs []LogEnd `json:"logs,omitempty"`
}

// A LogEnd says how complete a replica's log is.
type LogEnd struct {
	Broker kafka.BrokerID    `json:"broker"`
	Epoch  kafka.LeaderEpoch `json:"epoch"` // of the last batch
	Offset kafka.Offset      `json:"offset"`
}

// Recovering reports that no replica is known to be complete, so that their logs
// must be compared.
func (p *Partition) Recovering() bool { return len(p.ISR) == 0 && len(p.ELR) == 0 }

// Equal reports whether two states are the same.
func (p *Partition) Equal(other *Partition) bool {
	return p.Leader == other.Leader && p.LeaderEpoch == other.LeaderEpoch && p.Epoch == other.Epoch && p.MinISR == other.MinISR &&
		slices.Equal(p.ISR, other.ISR) && slices.Equal(p.ELR, other.ELR) && slices.Equal(p.LastKnown, other.LastKnown) &&
		slices.Equal(p.Offline, other.Offline) && slices.Equal(p.Logs, other.Logs)
}

// Without returns a new list of the brokers that are not among those to drop.
func Without(brokers []kafka.BrokerID, drop ...kafka.BrokerID) (kept []kafka.BrokerID) {
	for _, id := range brokers {
		if !slices.Contains(drop, id) {
			kept = append(kept, id)
		}
	}
	return kept
}

// With returns a new list of the brokers and those to add, each once.
func With(brokers []kafka.BrokerID, add ...kafka.BrokerID) []kafka.BrokerID {
	return slices.Concat(brokers, Without(add, brokers...))
}
