package broker

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/group"
	"odradek/node/internal/kafka"
	"odradek/node/internal/txn"
)

const (
	// From these versions on a write adds its partition to the transaction (KIP-890).
	firstAddingProduce, firstAddingCommit = 12, 5
	// From these on its sender knows TRANSACTION_ABORTABLE.
	firstAbortableProduce, firstAbortableCommit = 11, 4
)

// A heldWrite is a batch of an errand, or else offsets.
type heldWrite struct {
	id       string
	producer txn.Producer
	version  int16
	errand   *appendErrand
	appending
	call *group.Call
}

// needsClaim reports whether a batch must wait, be it for its own claim or behind an earlier batch.
func (s *shard) needsClaim(p *partition, e *appendErrand, a appending) bool {
	b := a.batch
	if p.claimOf(b.ProducerID()) != nil {
		return true
	}
	return b.Transactional() && (e.version >= firstAddingProduce || s.settings.Transactions.Verify) &&
		!p.replica.InTransaction(b.ProducerID(), b.ProducerEpoch()) && !p.replica.Settles(b)
}

func (s *shard) holdBatch(p *partition, e *appendErrand, a appending) *kafka.Error {
	a.batch = slices.Clone(a.batch) // the errand's buffer goes with this run
	w := heldWrite{id: e.transactionalID, producer: txn.Producer{ID: a.batch.ProducerID(), Epoch: a.batch.ProducerEpoch()}, version: e.version, errand: e, appending: a}
	if !s.hold(p, w, w.version >= firstAddingProduce, min(max(e.timeout, txn.Patience), maxClaimWait)) {
		p.replica.TurnAway(a.batch)
		return tooManyClaims(kafka.NotEnoughReplicas)
	}
	e.open++
	return nil
}

func tooManyClaims(code kafka.Code) *kafka.Error {
	return code.Errorf("%d producers wait already to begin a transaction on this partition.", maxClaims)
}

// holdOffsets reports whether a call is one that must wait.
func (s *shard) holdOffsets(p *partition, call *group.Call) bool {
	req, ok := call.Request.(*kmsg.TxnOffsetCommitRequest)
	if !ok {
		return false
	}
	w := heldWrite{id: req.TransactionalID, producer: txn.Producer{ID: kafka.ProducerID(req.ProducerID), Epoch: kafka.ProducerEpoch(req.ProducerEpoch)}, version: req.Version, call: call}
	switch {
	case w.id == "" || len(w.id) > txn.MaxIDBytes:
		s.turnAway(call, kafka.InvalidRequest.Errorf("A transactional id has 1 to %d bytes.", txn.MaxIDBytes))
	case req.Group == "":
		s.turnAway(call, kafka.InvalidGroupID.Errorf("The group's id is empty."))
	case p.replica.Fences(w.producer.ID, w.producer.Epoch):
		s.refuseWrite(p, w, &kafka.Error{Code: kafka.InvalidProducerEpoch})
	case p.claimOf(w.producer.ID) != nil || !p.replica.InTransaction(w.producer.ID, w.producer.Epoch) && !call.Vouched:
		if !s.hold(p, w, w.version >= firstAddingCommit, maxClaimWait) {
			s.turnAway(call, tooManyClaims(kafka.CoordinatorNotAvailable))
		}
	default:
		return false
	}
	return true
}

// refuseWrite puts a coordinator's refusal into the words of the write's API.
func (s *shard) refuseWrite(p *partition, w heldWrite, why *kafka.Error) {
	told := *why
	switch batch := w.call == nil; {
	case why.Code == kafka.ProducerFenced:
		told.Code = kafka.InvalidProducerEpoch
	case why.Code == kafka.TransactionAbortable && (batch && w.version < firstAbortableProduce || !batch && w.version < firstAbortableCommit):
		told.Code = kafka.InvalidTxnState
	case why.Code == kafka.CoordinatorNotAvailable && batch: // the code on which every producer tries again
		told.Code = kafka.NotEnoughReplicas
	}
	if w.call != nil {
		s.turnAway(w.call, &told)
		return
	}
	if w.row.Err = &told; p.replica != nil {
		p.replica.TurnAway(w.batch)
	}
	s.settle(w.errand)
}
