package replica

import (
	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
)

// Follow puts settings in force, and ends the leader epoch of [Partition.Lead].
func (p *Partition) Follow(settings *config.Topic) {
	p.configure(settings)
	p.log.DropEmptyEpoch()
}

// Replicate stages the whole batches of a fetch reply as they are, so their
// memory must last until the next Write, whatever the result.
//
// A *[kafka.Error] refuses one batch and all behind it. After any other error,
// abandon the partition.
func (p *Partition) Replicate(batches []byte) error {
	for rest := record.Batch(batches); len(rest) >= record.HeaderBytes; rest = rest[rest.Size():] {
		if err := rest.CheckHeader(); err != nil {
			return kafka.CorruptMessage.Errorf("At offset %d, %v.", p.log.EndOffset(), err)
		}
		if rest.Size() > int64(len(rest)) {
			break
		}
		b := rest[:rest.Size()]
		if err := p.log.AppendCopy(b); err != nil {
			return err
		}
		p.noteProducer(b)
	}
	return nil
}

// Reconcile takes the leader's word that this log diverges from its own, where
// epoch ends at end. It cuts to that end or to the epoch's end here, whichever
// is lower (KIP-101, KIP-279), and blocks until the cut is durable. The next
// fetch may show that more has to go.
//
// A sync in flight still ends with [Partition.Synced]. A *[kafka.Error] refuses
// an end that is no offset. After any other error, abandon the partition.
func (p *Partition) Reconcile(epoch kafka.LeaderEpoch, end kafka.Offset) error {
	if end < 0 {
		return kafka.OffsetOutOfRange.Errorf("The leader says that epoch %d ends at offset %d.", epoch, end)
	}
	if err := p.Write(); err != nil {
		return err
	}
	oldEnd, oldHighWatermark := p.EndOffset(), p.HighWatermark()
	common := min(end, p.log.StartAfterEpoch(epoch))
	if common < p.StartOffset() { // it has deleted offsets that now hold other records
		return p.restart(log.Origin{Epoch: kafka.NoLeaderEpoch}, nil)
	}
	to, err := p.log.MarkAt(common)
	if err != nil || to.Offset == oldEnd {
		return err
	}
	if err := p.log.Reopen(to); err != nil {
		return err
	}
	if err := p.producers.rewind(p.log, to); err != nil {
		return err
	}
	if err := p.log.Truncate(to, p.producers.encode()); err != nil {
		return err
	}
	p.noteCut()
	p.logger.Info("cut the log where it diverges from the leader's", "dir", p.dir, "end_offset", to.Offset,
		"old_end_offset", oldEnd, "old_high_watermark", oldHighWatermark, "leader_epoch", epoch, "leader_end_offset", end)
	return nil
}
