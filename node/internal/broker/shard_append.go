package broker

import (
	"errors"

	"odradek/node/internal/kafka"
	"odradek/node/internal/wire"
)

// A waiter is an appended batch whose answer waits for the high watermark to reach end.
type waiter struct {
	errand *appendErrand
	row    *wire.ProduceRow
	end    kafka.Offset
}

// append stages an errand's batches for the run's write.
func (s *shard) append(e *appendErrand) {
	e.open, s.staged = 1, append(s.staged, e) // one is for its buffer
	for _, a := range e.batches {
		a.row.Err = s.appendBatch(e, a)
	}
}

func (s *shard) appendBatch(e *appendErrand, a appending) *kafka.Error {
	p, refusal := s.serving(a.key, kafka.NoLeaderEpoch)
	if refusal != nil {
		return refusal
	}
	a.row.LogStartOffset = p.replica.StartOffset()
	appended, err := p.replica.Append(a.batch)
	if err != nil {
		if refusal, ok := errors.AsType[*kafka.Error](err); ok {
			return refusal
		}
		s.halt(p, err)
		return p.unavailable
	}
	a.row.BaseOffset, a.row.LogAppendTime = appended.BaseOffset, appended.LogAppendTime
	// A duplicate waits too: its first copy may not be safe yet.
	e.open++
	p.waiters = append(p.waiters, waiter{e, a.row, appended.EndOffset})
	s.syncs.uncheckedBytes += int64(len(a.batch))
	s.touch(p)
	return nil
}

// releaseStaged frees the read buffers as soon as their batches are written,
// however long the answers take.
func (s *shard) releaseStaged() {
	for _, e := range s.staged {
		e.buffer.Release()
		e.buffer = nil
		s.settle(e)
	}
	clear(s.staged)
	s.staged = s.staged[:0]
}

// settle sends an errand back once the last thing that it waits for is done.
func (s *shard) settle(e *appendErrand) {
	if e.open--; e.open == 0 {
		s.env.Mail.Send(e.from, e)
	}
}

// announce tells consumers and producers how far the high watermark has come.
func (s *shard) announce(p *partition) {
	highWatermark := p.replica.HighWatermark()
	if highWatermark != p.highWatermark {
		p.highWatermark = highWatermark
		s.fireWatches(p)
	}
	waiting := p.waiters[:0]
	for _, w := range p.waiters {
		if w.end <= highWatermark {
			s.settle(w.errand)
		} else {
			waiting = append(waiting, w)
		}
	}
	clear(p.waiters[len(waiting):])
	p.waiters = waiting
}
