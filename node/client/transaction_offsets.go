package client

import (
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// lastTxnOffsetsByName is the last TxnOffsetCommit that names topics.
const lastTxnOffsetsByName = 5

// sentOffsets is a call of SendOffsets.
type sentOffsets struct {
	member   *Member // or nil
	losses   int     // that it had had by then
	request  kmsg.TxnOffsetCommitRequest
	version  int16
	added    bool // the group is in the transaction
	attempts int
	done     func(error) // nil once it has been called
}

func (o *sentOffsets) open() bool { return o != nil && o.done != nil }

func (o *sentOffsets) settle(err error) {
	if o.open() {
		done := o.done
		o.done = nil
		done(err)
	}
}

// SendOffsets makes a group's bookmarks part of the transaction, which can have one such set.
// They go under the present [Membership], so the member must own their partitions now:
// one that has been replaced is refused, and its transaction is doomed (KIP-447).
// If it returns an error, done is not called.
func (x *Transaction) SendOffsets(m *Member, bookmarks []Bookmark, done func(error)) error {
	if err := x.SendGroupOffsets(m.options.Group, bookmarks, done); err != nil {
		return err
	}
	x.offsets.member, x.offsets.losses = m, m.losses
	request := &x.offsets.request
	request.Generation, request.MemberID, request.InstanceID = m.generation, m.id, optional(m.options.InstanceID)
	if m.generation == 0 || m.rebalancing {
		x.doom(kerr.RebalanceInProgress)
	}
	return nil
}

// SendGroupOffsets is SendOffsets for a client that is no member. Only its transactional id fences it.
func (x *Transaction) SendGroupOffsets(group string, bookmarks []Bookmark, done func(error)) error {
	switch err := x.usable(); {
	case err != nil:
		return err
	case x.offsets != nil || len(bookmarks) == 0:
		return errors.New("a transaction takes one set of offsets, which is not empty")
	}
	t := x.transactor
	x.offsets = &sentOffsets{version: lastTxnOffsetsByName + 1, added: !t.old, done: done}
	request := &x.offsets.request
	request.TransactionalID, request.Group, request.Generation = t.options.ID, group, -1
	request.ProducerID, request.ProducerEpoch = x.Producer()
	for _, b := range bookmarks {
		p, row := b.Partition, kmsg.NewTxnOffsetCommitRequestTopicPartition()
		row.Partition, row.Offset, row.Metadata = p.Index, b.Offset, &b.Metadata
		request.Topics = append(request.Topics, kmsg.TxnOffsetCommitRequestTopic{Topic: p.Topic, TopicID: p.TopicID, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{row}})
		if p.TopicID == (TopicID{}) {
			x.offsets.version = lastTxnOffsetsByName
		}
	}
	if t.old {
		x.offsets.version = lastOldTxnOffsetCommit
	}
	t.hurry()
	return nil
}

func (x *Transaction) advanceOffsets() {
	t, o := x.transactor, x.offsets
	if x.used = true; !o.added {
		x.addGroup()
		return
	}
	if t.group.key != o.request.Group {
		t.group.key, t.group.moved = o.request.Group, true
	}
	// In the old protocol, a copy that is still on its way could undo the offsets of a later transaction.
	if o.attempts++; o.attempts > 1 {
		t.stale = true
	}
	request := o.request
	try(t, &t.group, &request, txnCommitVerdict, func(_ *kmsg.TxnOffsetCommitResponse, err error) {
		// A group that has been empty counts its epochs anew, so a member that has rejoined may have its old one.
		if err == nil && o.member != nil && o.member.losses != o.losses {
			err = kerr.IllegalGeneration
		}
		if err != nil {
			x.fail(err)
			return
		}
		o.settle(nil)
	})
	request.Version = o.version
}

func (x *Transaction) addGroup() {
	t := x.transactor
	request := &kmsg.AddOffsetsToTxnRequest{TransactionalID: t.options.ID, Group: x.offsets.request.Group}
	request.ProducerID, request.ProducerEpoch = x.Producer()
	verdict := func(r *kmsg.AddOffsetsToTxnResponse) error { return kerr.ErrorForCode(r.ErrorCode) }
	try(t, &t.coordinator, request, verdict, func(_ *kmsg.AddOffsetsToTxnResponse, err error) {
		if x.offsets.added = err == nil; err != nil {
			x.fail(err)
		}
	})
}

func txnCommitVerdict(response *kmsg.TxnOffsetCommitResponse) (err error) {
	for _, t := range response.Topics {
		for _, row := range t.Partitions {
			err = orRefusal(err, row.ErrorCode, nil)
		}
	}
	return err
}
