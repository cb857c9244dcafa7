package replica

import (
	"fmt"
	"log/slog"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
)

// Options says which partition to open.
type Options struct {
	Env      *env.Env
	Dir      string // the partition's own, such as data/orders-0
	TopicID  kafka.UUID
	Settings *config.Topic
	// ProducerExpiration is producer.id.expiration.ms. Zero means never.
	ProducerExpiration time.Duration
}

// Partition is one replica of a partition, leader or follower.
type Partition struct {
	clock              env.Clock
	logger             *slog.Logger
	dir                string
	settings           *config.Topic
	producerExpiration time.Duration

	log        *log.Log
	producers  producers
	turnedAway turnedAway
	flushed    log.Mark
	closed     bool
	// inherited says that its open transactions may be from an earlier leader's log.
	inherited bool

	// The records from coveredOffset on are in no sync yet, and the oldest of
	// them was written at uncoveredSince.
	coveredOffset  kafka.Offset
	uncoveredSince env.Time
}

// Appended is where a batch is in the log.
type Appended struct {
	BaseOffset    kafka.Offset
	EndOffset     kafka.Offset // exclusive
	LogAppendTime int64        // or -1
}

type (
	// Slice is the answer to a fetch.
	Slice = log.Slice
	// Found is the answer to a lookup by time.
	Found = log.Found
	// Abort is a transaction that was aborted.
	Abort = log.Abort
	// DamageError says that a file does not hold what was written to it.
	DamageError = log.DamageError
)

// Open opens a partition, and creates its directory if that is missing. Call
// [Partition.Recover] next.
func Open(o Options) (*Partition, error) {
	l, state, err := log.Open(log.Options{Env: o.Env, Dir: o.Dir, TopicID: o.TopicID, Settings: o.Settings})
	if err != nil {
		return nil, err
	}
	p := &Partition{
		clock: o.Env.Clock, logger: o.Env.Log, dir: o.Dir, settings: o.Settings, producerExpiration: o.ProducerExpiration,
		log: l, uncoveredSince: env.Never,
	}
	if p.producers, err = decodeProducers(state); err != nil {
		l.Abandon()
		return nil, fmt.Errorf("the recovery point of %s: %w", o.Dir, err)
	}
	return p, nil
}

// Recover does a slice of a few MiB of the work. Until it is done, the only
// other calls allowed are Close and Abandon.
func (p *Partition) Recover() (done bool, err error) {
	wallMs := p.clock.WallMs()
	if done, err = p.log.Recover(func(b record.Batch) { p.remember(b, wallMs) }); !done {
		return false, err
	}
	switch {
	case p.log.CheckpointDue(): // something was repaired
		err = p.log.CheckpointNow(p.producers.encode())
	case p.overFlushMessages():
		err = p.log.SyncNow()
	}
	if err != nil {
		return false, err
	}
	p.coveredOffset = p.log.SyncedOffset()
	p.noteWritten()
	return true, nil
}

// Lead puts a leader epoch and settings in force. It may be called again with the same epoch.
func (p *Partition) Lead(epoch kafka.LeaderEpoch, settings *config.Topic) {
	p.configure(settings)
	p.log.BeginEpoch(epoch)
}

func (p *Partition) configure(settings *config.Topic) {
	p.settings = settings
	p.log.Configure(settings)
	p.advanceFlushed()
}

// Append stamps an admitted batch with its offset and epoch and stages it, so
// its memory must last until the next Write. A retry of one of its producer's
// last five batches gets the first one's result instead.
//
// A *[kafka.Error] is a refusal. After any other error, abandon the partition.
func (p *Partition) Append(b record.Batch) (Appended, error) {
	if from, placed := b.Placed(); placed {
		return p.place(b, from)
	}
	if first, duplicate := p.producers.findDuplicate(b); duplicate {
		return first, nil
	}
	firstMissing := p.turnedAway.firstMissing(b)
	if p.log.EndOffset() == 0 {
		firstMissing = 0
	}
	if refusal := p.producers.checkOrder(b, firstMissing); refusal != nil {
		if firstMissing == 0 {
			p.turnedAway.add(b, 0)
		}
		return Appended{}, refusal
	}
	if refusal := p.checkTransaction(b); refusal != nil {
		return Appended{}, refusal
	}
	return p.stage(b)
}

func (p *Partition) stage(b record.Batch) (Appended, error) {
	if err := p.log.Append(b); err != nil {
		return Appended{}, err
	}
	p.noteProducer(b)
	return resultOf(b), nil
}

func (p *Partition) noteProducer(b record.Batch) {
	if tracked(b) {
		p.remember(b, p.clock.WallMs())
		p.turnedAway.remove(b.ProducerID())
	}
}

func resultOf(b record.Batch) Appended {
	result := Appended{BaseOffset: b.BaseOffset(), EndOffset: b.LastOffset() + 1, LogAppendTime: kafka.NoTimestamp}
	if b.LogAppendTime() {
		result.LogAppendTime = b.MaxTimestamp()
	}
	return result
}

// Write writes the staged batches in one call, and lets go of their memory.
func (p *Partition) Write() error {
	if err := p.log.Write(); err != nil {
		return err
	}
	p.noteWritten()
	return nil
}

// Commit raises the high watermark to the last boundary between batches that is
// above neither offset nor [Partition.Flushed]. It reads only for an offset far
// behind the end. If that read fails, nothing has changed.
func (p *Partition) Commit(offset kafka.Offset) (err error) {
	mark := p.flushed
	if offset <= p.HighWatermark() {
		return nil
	}
	if offset < mark.Offset {
		if mark, err = p.log.MarkAt(offset); err != nil {
			return err
		}
	}
	p.log.Commit(mark)
	return nil
}

// HighWatermark is the end of what may be acknowledged, and read by consumers.
func (p *Partition) HighWatermark() kafka.Offset { return p.log.HighWatermark().Offset }

// StartOffset is the log start offset.
func (p *Partition) StartOffset() kafka.Offset { return p.log.StartOffset() }

// EndOffset is the end of what is written, which leaves out staged batches.
func (p *Partition) EndOffset() kafka.Offset { return p.log.Written().Offset }

// LastEpoch is the leader epoch of the last written batch, or -1.
func (p *Partition) LastEpoch() kafka.LeaderEpoch { return p.log.EpochAt(p.EndOffset() - 1) }

// Producers counts the idempotent producers that have state here.
func (p *Partition) Producers() int { return len(p.producers) }

// SizeBytes is the size of all batches.
func (p *Partition) SizeBytes() int64 { return p.log.SizeBytes() }

// Close is a clean shutdown, after which recovery reads no batch. It blocks. A
// sync may be in flight, and its result no longer matters.
func (p *Partition) Close() error {
	if p.closed {
		return nil
	}
	p.closed = true
	return p.log.Close(p.producers.encode())
}

// Abandon closes the files as they are, before a deletion or after a failure.
func (p *Partition) Abandon() {
	p.closed = true
	p.log.Abandon()
}
