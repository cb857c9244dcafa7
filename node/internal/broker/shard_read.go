package broker

import (
	"odradek/node/internal/kafka"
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
		if refusal != nil {
			r.fail(refusal.Code)
			continue
		}
		full := ranges == maxRangesPerRead || ranges > 0 && budget <= 0
		if err := p.read(r, min(budget, int64(r.asked.MaxBytes)), full); err != nil {
			r.fail(s.readFailure(p, err))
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

func (p *partition) read(r *read, maxBytes int64, full bool) error {
	result, offset := &r.result, r.asked.Offset
	result.HighWatermark, result.LogStartOffset = p.replica.HighWatermark(), p.replica.StartOffset()
	if last := r.asked.LastFetchedEpoch; last != kafka.NoLeaderEpoch {
		epoch, end := p.replica.EndOfEpoch(last)
		if epoch == kafka.NoLeaderEpoch || offset < result.LogStartOffset {
			return kafka.OffsetOutOfRange.Errorf("The log has no epoch %d at offset %d.", last, offset)
		}
		if epoch < last || end < offset {
			result.Diverged, result.DivergingEpoch, result.DivergingEnd = true, epoch, end
			return nil
		}
	}
	if full && offset >= result.LogStartOffset && offset < result.HighWatermark {
		r.starved = true
		return nil
	}
	slice, err := p.replica.Read(offset, max(maxBytes, 0))
	result.Records, r.firstBatchBytes, r.final = slice.Range, slice.FirstBatchBytes, slice.Final
	return err
}

func (s *shard) lookUp(e *lookupErrand) {
	for _, l := range e.lookups {
		if p, refusal := s.serving(l.key, l.currentEpoch); refusal != nil {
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

func (s *shard) fireWatches(p *partition) {
	for _, w := range p.watches {
		s.env.Mail.Send(w.owner, w)
	}
	clear(p.watches)
	p.watches = p.watches[:0]
}
