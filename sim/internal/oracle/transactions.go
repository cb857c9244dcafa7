package oracle

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// A register is the transactional ids as one partition of __transaction_state has committed them.
// It is read with none of the coordinator's code.
type register struct {
	read    int // batches
	states  map[string]registered
	commits map[string]int // that have been prepared
}

type registered struct {
	kmsg.TransactionState
	leaderEpoch int32
	producer    int64
	epoch       int16
	topics      []kmsg.TxnMetadataValueTopic
}

func (r registered) ending() bool {
	return r.TransactionState == kmsg.TransactionStatePrepareCommit || r.TransactionState == kmsg.TransactionStatePrepareAbort
}

// An Opening is the first record of a transaction, once that is replicated.
type Opening struct {
	ID          string
	Producer    int64
	Epoch       int16
	Coordinator int32
}

// A Decision is a coordinator's to end a transaction, once that is replicated.
type Decision struct {
	Producer int64
	Epoch    int16
	Commit   bool
}

// replayCoordinator reads the batches that have been committed since, if they are a coordinator's.
func (p *partition) replayCoordinator() {
	switch p.id.Topic {
	case plan.OffsetsTopic:
		p.ledger(p.era())
	case plan.TransactionsTopic:
		p.replayTransactions()
	}
}

func (p *partition) replayTransactions() {
	if p.register.states == nil {
		p.register = register{states: map[string]registered{}, commits: map[string]int{}}
	}
	e := p.era()
	for p.register.read = min(p.register.read, len(e.batches)); p.register.read < len(e.batches); p.register.read++ {
		b := e.batches[p.register.read]
		for _, entry := range p.entriesOf(b) {
			key, value := kmsg.NewTxnMetadataKey(), kmsg.NewTxnMetadataValue()
			switch {
			case key.ReadFrom(entry.Key) != nil || entry.Value != nil && value.ReadFrom(entry.Value) != nil:
				p.fail("bad-batch", "the record at offset %d cannot be read", entry.Offset)
			case entry.Value == nil:
				delete(p.register.states, key.TransactionalID)
			default:
				p.replayTransaction(key.TransactionalID, &value, b.epoch())
			}
		}
	}
}

func (p *partition) replayTransaction(id string, v *kmsg.TxnMetadataValue, leaderEpoch int32) {
	if p.world.Tracing() {
		p.world.Tracef("sim", "%s is %v as producer %d in epoch %d, with %v", id, v.State, v.ProducerID, v.ProducerEpoch, v.Topics)
	}
	was, coordinator := p.register.states[id], max(p.state.Leader, 0)
	p.register.states[id] = registered{v.State, leaderEpoch, v.ProducerID, v.ProducerEpoch, v.Topics}
	if was.ending() && (v.State != was.TransactionState || v.ProducerEpoch != was.epoch) {
		p.checkMarked(id, was)
	}
	if v.ProducerEpoch == math.MaxInt16 && was.TransactionState == kmsg.TransactionStateOngoing {
		p.Note(plan.LastEpoch, coordinator)
	}
	switch v.State {
	case kmsg.TransactionStateOngoing:
		if was.TransactionState != v.State {
			p.Note(plan.TxnOpened, coordinator)
			p.OnOpening(Opening{id, v.ProducerID, v.ProducerEpoch, coordinator})
		}
	case kmsg.TransactionStatePrepareCommit:
		p.register.commits[id]++
		p.Note(plan.TxnPrepared, coordinator)
		p.OnDecision(Decision{v.ProducerID, v.ProducerEpoch, true})
	case kmsg.TransactionStatePrepareAbort:
		// Two coordinators' clocks may differ by a tenth.
		if was.TransactionState == kmsg.TransactionStateOngoing && v.LastUpdateTimestamp-v.StartTimestamp >= int64(v.TimeoutMillis)*9/10 {
			p.Note(plan.TxnTimedOut, coordinator)
		}
		p.Note(plan.TxnDoomed, coordinator)
		p.OnDecision(Decision{v.ProducerID, v.ProducerEpoch, false})
	case kmsg.TransactionStateCompleteCommit, kmsg.TransactionStateCompleteAbort:
		if was.leaderEpoch < leaderEpoch {
			p.Note(plan.TxnInherited, coordinator)
		}
	default:
	}
}

// checkMarked lets a coordinator forget a transaction only when each of its batches has a committed marker.
func (o *Oracle) checkMarked(id string, x registered) {
	for _, t := range x.topics {
		for _, index := range t.Partitions {
			p := o.find(client.Partition{Topic: t.Topic, Index: index})
			if p == nil || p.deleted || p.mayHang() || p.state.Leader <= 0 {
				continue
			}
			// The leader may have more of them than is committed.
			for _, b := range slices.Backward(p.replica(p.state.Leader).log.batches) {
				if b.producer() != x.producer {
					continue
				}
				if b.control() && b.end <= endOf(p.era().batches) {
					break
				}
				if !b.control() && b.transactional() {
					p.fail("unmarked-transaction", "the coordinator is done with a transaction of %s, whose batch at offset %d has no committed marker", id, b.base())
				}
			}
		}
	}
}

// TransactionHome returns the partition whose leader is a transactional id's coordinator.
func (o *Oracle) TransactionHome(id string) client.Partition {
	return o.home(plan.TransactionsTopic, id)
}

// Commits counts the replicated decisions to commit that a transactional id has had.
func (o *Oracle) Commits(id string) int {
	if p := o.find(o.TransactionHome(id)); p != nil {
		return p.register.commits[id]
	}
	return 0
}

// Producer returns what has been committed last of a transactional id. If nothing is, the producer is -1.
func (o *Oracle) Producer(id string) (producer int64, epoch int16, stored bool) {
	if p := o.find(o.TransactionHome(id)); p != nil {
		if last, stored := p.register.states[id]; stored {
			return last.producer, last.epoch, true
		}
	}
	return -1, -1, false
}

// unfinished says what a partition still has of a transaction, or is empty.
func (p *partition) unfinished() string {
	if !p.transacts || p.deleted || p.mayHang() || p.restless(p.id.Topic) {
		return ""
	}
	for _, id := range slices.DeleteFunc(slices.Sorted(maps.Keys(p.register.states)), p.restless) {
		switch s := p.register.states[id].TransactionState; s {
		case kmsg.TransactionStateOngoing, kmsg.TransactionStatePrepareCommit, kmsg.TransactionStatePrepareAbort:
			return fmt.Sprintf("the transaction of %s is in the state %v", id, s)
		default:
		}
	}
	batches := p.era().batches
	if b := p.firstOpen(batches, 0, endOf(batches), endOf(batches)); b != nil {
		return fmt.Sprintf("%s has a hanging transaction of producer %d at offset %d", p.name, b.producer(), b.base())
	}
	for _, r := range p.replicas {
		if r.shown && r.state.LastStable < r.state.HighWatermark {
			return fmt.Sprintf("the last stable offset of %s sticks at %d of %d on node %d", p.name, r.state.LastStable, r.state.HighWatermark, r.node.id)
		}
	}
	return ""
}
