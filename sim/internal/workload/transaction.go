package workload

import (
	"slices"

	"odradek/checker"
	"odradek/node/client"
	"odradek/node/env"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
)

// A transaction is what the harness knows of one.
type transaction struct {
	*client.Transaction
	record checker.Transaction
	epoch  int16
	holder *client.Transactor

	touched       []client.Partition // with the home of its group, if it has sent offsets
	written       bool
	hasOffsets    bool
	offsetsLate   bool // a TxnOffsetCommit of the old protocol has left after its end was asked for
	stalledUntil  env.Time
	lateFrom      env.Time // when it outlives the plan's timeout, if it began after the faults; or else never
	commitsBefore int      // of its transactional id

	ending      bool
	ends        int  // requests that were sent for that
	commit, old bool // what they said, and whether in the old protocol
}

// SeeDecision excuses what the old protocol cannot prevent, and nothing else: the coordinator ends a
// transaction in a way that nobody has asked for, and an earlier one of its epoch has asked for that repeatedly.
func (l *Workload) SeeDecision(d oracle.Decision) {
	var current *transaction
	for _, x := range slices.Backward(l.transactions) {
		switch {
		case x.record.Producer != d.Producer || x.epoch != d.Epoch:
		case current == nil && x.ends > 0 && x.commit == d.Commit:
			return
		case current == nil:
			current = x
		case x.old && x.ends > 1 && x.commit == d.Commit:
			current.record.Excuse = "a late EndTxn in the old protocol"
			l.oracle.Note(plan.TxnHijacked, 0)
			return
		}
	}
}

// TestifyTransactions excuses those that an allowed loss has hit, and those whose offsets a late request has stored again.
func (l *Workload) TestifyTransactions() {
	for _, x := range l.transactions {
		if slices.ContainsFunc(x.touched, l.oracle.MayHang) {
			x.record.Excuse = "a loss of committed records"
		} else if x.offsetsLate && l.storedTwice(x) {
			x.record.Excuse = "a late TxnOffsetCommit in the old protocol"
		}
	}
	if l.oracle.LostTransactions() {
		l.doubtRepeatedEpochs()
	}
}

func (l *Workload) storedTwice(x *transaction) bool {
	return slices.ContainsFunc(l.History.Offsets, func(h *checker.CommittedOffset) bool {
		return slices.ContainsFunc(h.Commits, func(c checker.Commit) bool {
			return c.Transaction == &x.record && slices.Contains(h.Log[slices.Index(h.Log, c.Token)+1:], c.Token)
		})
	})
}

// doubtRepeatedEpochs is for coordinators that have lost records. They may give an epoch out again,
// and a leader then acknowledges either holder's batches as retries of the other's.
func (l *Workload) doubtRepeatedEpochs() {
	repeated := map[*checker.Transaction]bool{}
	for i, x := range l.transactions {
		for _, earlier := range l.transactions[:i] {
			if earlier.record.Producer == x.record.Producer && earlier.epoch == x.epoch {
				// A holder that has gone on to a later transaction is done with its earlier one.
				repeated[&x.record], repeated[&earlier.record] = true, repeated[&earlier.record] || earlier.holder != x.holder
			}
		}
	}
	for _, p := range l.History.Partitions {
		for i := range p.Appends {
			if a := &p.Appends[i]; a.Outcome == checker.Acknowledged && repeated[a.Transaction] {
				a.Outcome = checker.Unknown
			}
		}
	}
}
