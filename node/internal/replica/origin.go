package replica

import (
	"cmp"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
)

const (
	// originVersion is that of the recovery point whose format the producers have.
	originVersion = 4
	// maxOriginProducers bounds an origin to some 4 MB. Those with an open transaction go
	// into it, and those seen last.
	maxOriginProducers = 10_000
)

// Continues says that a copy which ends at an offset, and has been purged up to
// another, can go on with this log. If not, it must start afresh at the [Partition.Origin].
//
// A copy that ends among purged tombstones may hold a value whose tombstone it will
// never get, unless all of it comes from logs that were purged just as far.
func (p *Partition) Continues(end, purged kafka.Offset) bool {
	own := p.log.Compacted().Purged
	return end >= p.log.BaseOffset() && (purged == own || end >= max(purged, own))
}

// ChangeLeader says that the next batches come from another log than the last.
func (p *Partition) ChangeLeader() { p.inherited = len(p.log.OpenTransactions()) > 0 }

// Purged is what a copy tells its leader for [Partition.Continues].
//
// Two logs that are purged just as far may differ in the markers that they have dropped.
// So a copy that has the records of a transaction from one cannot count on the other
// for its marker, and names an offset that no log is purged to.
func (p *Partition) Purged() kafka.Offset {
	purged := p.log.Compacted().Purged
	if p.inherited && p.EndOffset() < purged {
		return math.MaxInt64
	}
	return purged
}

// Origin returns what a copy cannot learn from the batches: the leader epoch, the
// open transactions and the producers' state where they begin.
func (p *Partition) Origin() []byte {
	at := p.log.Origin()
	data := kbin.AppendInt32(kbin.AppendInt64(nil, int64(at.Base)), int32(at.Epoch))
	data = kbin.AppendInt64(kbin.AppendInt64(data, int64(at.Purged)), int64(at.Sparse))
	for _, txn := range at.Open {
		data = kbin.AppendInt64(kbin.AppendInt64(kbin.AppendInt64(data, transactionRecord), int64(txn.Producer)), int64(txn.First))
	}
	known := p.producers.before(at.Base)
	ids := slices.DeleteFunc(known.ids(), p.transacting)
	slices.SortStableFunc(ids, func(a, b kafka.ProducerID) int { return cmp.Compare(known[b].lastSeenMs, known[a].lastSeenMs) })
	for _, id := range ids[min(len(ids), maxOriginProducers):] {
		delete(known, id)
	}
	return append(data, known.encode()...)
}

// before returns what is still known of the producers as of an offset.
func (ps producers) before(offset kafka.Offset) (known producers) {
	for _, id := range ps.ids() {
		p := *ps[id]
		p.batches, p.markers = slices.Clone(p.batches), slices.Clone(p.markers)
		if p.forget(offset); !p.empty() {
			known.put(id, &p)
		}
	}
	return known
}

// Restart drops the whole log, and begins it again at a leader's [Partition.Origin].
// It blocks and fails as [Partition.Reconcile] does.
func (p *Partition) Restart(origin []byte) error {
	r := kbin.Reader{Src: origin}
	at := log.Origin{Base: kafka.Offset(r.Int64()), Epoch: kafka.LeaderEpoch(r.Int32()), Purged: kafka.Offset(r.Int64()), Sparse: kafka.Offset(r.Int64())}
	for takeRecord(&r, transactionRecord) {
		at.Open = append(at.Open, log.Transaction{Producer: kafka.ProducerID(r.Int64()), First: kafka.Offset(r.Int64())})
	}
	known, err := decodeProducers(log.State{Version: originVersion, Data: r.Src})
	if err != nil || !r.Ok() || !at.Plausible() {
		return kafka.InvalidRequest.Errorf("The leader's origin is malformed.")
	}
	return p.restart(at, known)
}

func (p *Partition) restart(at log.Origin, known producers) error {
	oldStart, oldEnd := p.StartOffset(), p.EndOffset()
	if err := p.log.Truncate(log.Mark{Offset: p.log.BaseOffset()}, p.producers.before(p.log.BaseOffset()).encode()); err != nil {
		return err
	}
	if err := p.log.Restart(at, known.encode()); err != nil {
		return err
	}
	p.producers, p.inherited = known, false
	p.noteCut()
	p.logger.Info("started the log afresh, as it cannot continue with the leader's", "dir", p.dir, "start_offset", at.Base,
		"old_start_offset", oldStart, "old_end_offset", oldEnd)
	return nil
}

func (p *Partition) noteCut() {
	p.flushed, p.coveredOffset, p.uncoveredSince = p.log.Written(), p.EndOffset(), env.Never
}

// AllowGaps prepares for the batches of a leader whose log is sparse up to an offset.
// If this log ends below that and has not heard so, it blocks for a checkpoint.
// After an error, abandon the partition.
func (p *Partition) AllowGaps(sparse kafka.Offset) error {
	if sparse <= max(p.EndOffset(), p.log.Compacted().Sparse) {
		return nil
	}
	return p.log.AllowGaps(sparse, p.producers.encode())
}
