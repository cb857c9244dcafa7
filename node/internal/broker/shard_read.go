package broker

import (
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/replica"
	"odradek/node/internal/wire"
)

// maxRangesPerRead bounds the lookups that one errand costs a shard. The partitions past it
// are served by the consumer's next fetch.
const maxRangesPerRead = 256

// read pins the records that a fetch asks for, and keeps its watches. It moves
// no bytes: the connection's writer takes them from the page cache.
func (s *shard) read(e *readErrand) {
	budget, ranges := e.maxBytes, 0
	for _, r := range e.reads {
		p, refusal := s.serving(r.key, r.asked.CurrentLeaderEpoch)
		if refusal == nil && !s.mayRead(p, &e.by, r.asked.Offset) {
			refusal = notLeader()
		}
		if refusal != nil {
			r.fail(refusal.Code)
			continue
		}
		full := ranges == maxRangesPerRead || ranges > 0 && budget <= 0
		err := s.readPartition(p, &e.by, r, min(budget, int64(r.asked.MaxBytes)), full)
		if !e.by.follows() && (err != nil || r.result.Records.Size > 0) {
			s.noteFetch(p, r.asked.Offset)
		}
		if err != nil {
			r.fail(s.readFailure(p, err))
			continue
		}
		if size := int64(len(r.result.Origin)); size > 0 {
			ranges, budget = ranges+1, budget-size
			continue
		}
		if r.watch != nil {
			p.watches = append(p.watches, r.watch)
		}
		if size := r.result.Records.Size; size > 0 {
			ranges++
			if ranges == 1 || r.firstBatchBytes <= int64(r.asked.MaxBytes) { // else the connection drops it
				budget -= size
			}
		}
	}
	s.env.Mail.Send(e.from, e)
}

// mayRead lets a follower read only from its leader. A consumer may also read
// from an in-sync follower, but all that is in doubt is for the leader to answer.
func (s *shard) mayRead(p *partition, by *reader, offset kafka.Offset) bool {
	switch {
	case by.follows():
		// A life that the metadata does not show yet would outrank the real one, if it is false.
		b := s.image.Broker(by.follower.Broker)
		return p.leader != nil && slices.Contains(p.replicas(), by.follower.Broker) && b != nil && by.follower.Epoch <= b.Epoch
	case p.leader != nil:
		return true
	}
	return by.redirectable && p.reconciled && offset >= p.replica.StartOffset() && offset <= p.replica.EndOffset() &&
		slices.Contains(p.state().ISR, s.broker.id)
}

func (s *shard) readPartition(p *partition, by *reader, r *read, maxBytes int64, full bool) error {
	result, offset := &r.result, r.asked.Offset
	result.HighWatermark, result.LastStable, result.LogStartOffset = p.replica.HighWatermark(), p.replica.LastStableOffset(), p.replica.StartOffset()
	if by.follows() && offset < p.replica.BaseOffset() {
		r.restart(p, full)
		return nil
	}
	if err := p.compare(r, by); err != nil || result.Diverged {
		return err
	}
	// One that is in sync has every tombstone, whatever a repair has made this log assume.
	if by.follows() && !p.replica.Continues(offset, r.asked.Copy.Purged) && !slices.Contains(p.state().ISR, by.follower.Broker) {
		r.restart(p, full)
		return nil
	}
	end, read := result.HighWatermark, (*replica.Partition).Read
	if by.follows() {
		// Only a fetch that names this leader epoch and fits the log counts (KIP-320).
		if end, read = p.replica.EndOffset(), (*replica.Partition).ReadAll; offset <= end && r.asked.CurrentLeaderEpoch == p.epoch() {
			p.leader.Stored(by.follower, r.asked.LogStartOffset, min(r.asked.Copy.Synced, offset))
			s.fetched(p, by.follower, offset)
		}
		if p.compacted() {
			result.Compaction = wire.Compaction{Sparse: p.replica.Compacted().Sparse, Replicated: p.replicated}
		}
		result.HighWatermark, result.LastStable = p.replica.HighWatermark(), p.replica.LastStableOffset()
		r.uncommitted = result.HighWatermark < offset
		if r.throttled = p.topic.Settings.ThrottledLeaders.Has(p.key.index, int32(s.broker.id)); r.throttled && !p.inSync(by.follower.Broker) {
			if r.held, maxBytes = by.held && offset < end, min(maxBytes, by.allowance); r.held {
				return nil
			}
		}
	} else if p.leader != nil && by.rack != "" && s.settings.Cluster.NearestReplica {
		result.Nearest = p.leader.Nearest(s.image, by.rack, offset)
		if result.Redirected = result.Nearest != kafka.NoBroker; result.Redirected {
			return nil
		}
	}
	if by.stable && !by.follows() {
		end, read = result.LastStable, func(from *replica.Partition, offset kafka.Offset, maxBytes int64) (replica.Slice, error) {
			return from.ReadStable(offset, maxBytes, func(a replica.Abort) { result.Aborted = append(result.Aborted, wire.Aborted(a.Transaction)) })
		}
	}
	if full && offset >= p.firstFor(by) && offset < end {
		r.starved = true
		return nil
	}
	slice, err := read(p.replica, offset, max(maxBytes, 0))
	result.Records, r.firstBatchBytes, r.final = slice.Range, slice.FirstBatchBytes, slice.Final
	return err
}

// firstFor is the first offset that a reader may ask for.
func (p *partition) firstFor(by *reader) kafka.Offset {
	if by.follows() {
		return p.replica.BaseOffset()
	}
	return p.replica.StartOffset()
}

// restart tells a follower where to start afresh, or leaves that to its next fetch.
func (r *read) restart(p *partition, full bool) {
	if r.starved = full; full {
		r.result.HighWatermark = kafka.NoOffset // which would vouch for a log that has not been compared
	} else {
		r.fail(kafka.OffsetOutOfRange)
		r.result.Origin = p.replica.Origin()
	}
}

// compare finds out, by the epoch of its last batch, whether a reader holds
// records that this log does not.
func (p *partition) compare(r *read, by *reader) error {
	last, offset := r.asked.LastFetchedEpoch, r.asked.Offset
	if last == kafka.NoLeaderEpoch {
		return nil
	}
	epoch, end := p.replica.EndOfEpoch(last)
	switch {
	case epoch == last && end >= offset && offset >= p.firstFor(by):
	case p.leader == nil:
		return notLeader()
	case epoch == kafka.NoLeaderEpoch || offset < p.firstFor(by):
		return kafka.OffsetOutOfRange.Errorf("The log has no epoch %d at offset %d.", last, offset)
	default:
		r.result.Diverged, r.result.DivergingEpoch, r.result.DivergingEnd = true, epoch, end
	}
	return nil
}

func (s *shard) lookUp(e *lookupErrand) {
	find := s.leading
	if e.anyReplica {
		find = s.serving
	}
	for _, l := range e.lookups {
		if p, refusal := find(l.key, l.currentEpoch); refusal != nil {
			l.question.fail(refusal.Code)
		} else if err := l.question.ask(p); err != nil {
			l.question.fail(s.readFailure(p, err))
		}
	}
	s.env.Mail.Send(e.from, e)
}

// readFailure gives the code for a failed read. Unlike a failed write it leaves
// the log as it was, so the partition stays in service.
func (s *shard) readFailure(p *partition, err error) kafka.Code {
	code := kafka.AsError(err, kafka.StorageError).Code
	if now := s.env.Clock.Now(); code == kafka.StorageError && now >= p.nextComplaint {
		p.nextComplaint = now.Add(complaintInterval)
		s.env.Log.Error("cannot read a partition", "partition", p.place.String(), "error", err)
	}
	return code
}

func (s *shard) fireWatches(p *partition, happened change) {
	kept := p.watches[:0]
	for _, w := range p.watches {
		if w.on&happened != 0 {
			s.env.Mail.Send(w.owner, w)
		} else {
			kept = append(kept, w)
		}
	}
	clear(p.watches[len(kept):])
	p.watches = kept
}
