package broker

import (
	"errors"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/wire"
)

// A waiter is an appended batch whose answer waits for the high watermark to reach
// end, or without acks=all only for the leader's own disk.
type waiter struct {
	errand   *appendErrand
	row      *wire.ProduceRow
	end      kafka.Offset
	deadline env.Time
}

// append stages an errand's batches for the run's write.
func (s *shard) append(e *appendErrand) {
	e.open, s.staged = 1, append(s.staged, e) // one is for its buffer
	for _, a := range e.batches {
		a.row.Err = s.appendBatch(e, a, false)
	}
}

// appendBatch holds back one that would begin a transaction, unless its coordinator has just vouched for it.
func (s *shard) appendBatch(e *appendErrand, a appending, vouched bool) *kafka.Error {
	p, refusal := s.leading(a.key, kafka.NoLeaderEpoch)
	if refusal == nil && e.everyReplica && p.leader.UnderMinISR() {
		refusal = p.tooFewInSync(kafka.NotEnoughReplicas)
	}
	if refusal == nil && !p.hasRoom() {
		refusal = p.noRoom(kafka.StorageError)
	}
	if refusal != nil {
		if p != nil {
			p.replica.TurnAway(a.batch)
		}
		return refusal
	}
	if (!vouched || p.claimOf(a.batch.ProducerID()) != nil) && s.needsClaim(p, e, a) {
		return s.holdBatch(p, e, a)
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
	w := waiter{e, a.row, appended.EndOffset, env.Never}
	if e.everyReplica && !p.leader.Alone() {
		w.deadline = s.env.Clock.Now().Add(e.timeout)
	}
	p.waiters = append(p.waiters, w)
	s.syncs.uncheckedBytes += int64(len(a.batch))
	p.logDir.Spend(len(a.batch))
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

func (p *partition) tooFewInSync(code kafka.Code) *kafka.Error {
	return code.Errorf("%d replica(s) of %s are in sync, and min.insync.replicas is %d.", len(p.state().ISR), p.place, p.state().MinISR)
}

// answerWaiters answers those whose batches are safe, or cannot become so in time.
// It returns the earliest deadline of the others.
func (s *shard) answerWaiters(p *partition, now env.Time) env.Time {
	highWatermark, flushed, next := p.replica.HighWatermark(), p.replica.Flushed(), env.Never
	waiting := p.waiters[:0]
	for _, w := range p.waiters {
		switch {
		case w.end > flushed:
			waiting = append(waiting, w)
		case w.end <= highWatermark || !w.errand.everyReplica:
			s.settle(w.errand)
		case p.leader.UnderMinISR():
			s.disappoint(w, p.tooFewInSync(kafka.NotEnoughReplicasAfterAppend))
		case now >= w.deadline:
			s.disappoint(w, kafka.RequestTimedOut.Errorf("The followers have not fetched the batch in time."))
		default:
			waiting, next = append(waiting, w), min(next, w.deadline)
		}
	}
	clear(p.waiters[len(waiting):])
	p.waiters = waiting
	return next
}

// disappoint answers a waiter with an error. Its batch may be committed all the same.
func (s *shard) disappoint(w waiter, why *kafka.Error) {
	w.row.Err, w.row.BaseOffset = why, kafka.NoOffset
	s.settle(w.errand)
}
