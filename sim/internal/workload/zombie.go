package workload

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
)

// SeeOpening has the operator, now and then, claim a transactional id in the name of the epoch before that
// of a transaction which has begun. Whatever becomes of that one, the old epoch must not get it back (KIP-360).
func (l *Workload) SeeOpening(x oracle.Opening) {
	const every = 4
	o := l.operator
	if l.openings++; l.openings%every != 0 || x.Epoch == 0 || x.Coordinator == 0 || l.winding || l.plan.ExpiresIDs() {
		return
	}
	o.soon(func() {
		request := &kmsg.InitProducerIDRequest{TransactionalID: &x.ID, TransactionTimeoutMillis: 1000, ProducerID: x.Producer, ProducerEpoch: x.Epoch - 1}
		o.client.Request(o.plan.Address(x.Coordinator), request, func(response kmsg.Response, err error) {
			if err != nil || o.oracle.LostTransactions() {
				return
			}
			switch answer := response.(*kmsg.InitProducerIDResponse); answer.ErrorCode {
			case 0:
				o.fail("zombie-producer", "epoch %d has taken %s back from epoch %d, and is now %d", x.Epoch-1, x.ID, x.Epoch, answer.ProducerEpoch)
			case kerr.ProducerFenced.Code:
				o.oracle.Note(plan.ZombieWriter, x.Coordinator)
			}
		})
	})
}
