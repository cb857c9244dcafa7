package broker

import (
	"errors"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
	"odradek/node/internal/txn"
)

// A marking is a mark whose answer waits for the high watermark to reach end.
type marking struct {
	*txn.Note
	errand *markErrand // nil unless an operator has sent it
	end    kafka.Offset
}

// mark ends a producer's transaction in a partition.
func (s *shard) mark(m marking) {
	p, refusal := s.leading(partitionKey{m.TopicID, m.Partition.Partition}, m.LeaderEpoch)
	if refusal == nil {
		m.end, refusal = s.appendMarker(p, m)
	}
	if refusal != nil {
		s.answerMark(m, refusal.Code)
		return
	}
	p.markings = append(p.markings, m)
	s.touch(p)
}

func (s *shard) appendMarker(p *partition, m marking) (end kafka.Offset, _ *kafka.Error) {
	id := m.Producer.ID
	same := slices.IndexFunc(p.markings, func(other marking) bool {
		return other.Producer == m.Producer && other.Stamp == m.Stamp && m.errand == nil
	})
	switch opened, open := p.opened[id]; {
	case same >= 0:
		return p.markings[same].end, nil
	// A late copy of the last transaction's mark. On the old protocol only the stamp tells them apart.
	case open && m.Stamp.Before(opened) && m.errand == nil:
		return 0, kafka.TransactionCoordinatorFenced.Errorf("The producer has begun another transaction.")
	case p.replica.SparesMarker(id) && p.claimOf(id) == nil:
		return p.replica.EndOffset(), nil
	case p.leader.UnderMinISR():
		return 0, p.tooFewInSync(kafka.NotEnoughReplicas)
	case p.office != nil && !p.office.Active(): // it would not load the marker
		return 0, kafka.CoordinatorLoadInProgress.Errorf("The coordinator is loading %s.", p.place)
	}
	marker := record.Marker{Producer: id, Epoch: m.Producer.Epoch, Commit: m.Commit, CoordinatorEpoch: m.Stamp.Coordinator}
	appended, err := p.replica.Mark(marker, m.Version2)
	if refusal, refused := errors.AsType[*kafka.Error](err); refused {
		return 0, refusal
	} else if err != nil {
		s.halt(p, err)
		return 0, p.unavailable
	}
	delete(p.opened, id)
	if c := p.claimOf(id); c != nil && (!c.overrun || c.marked.Before(m.Stamp)) {
		c.overrun, c.marked = true, m.Stamp
	}
	if p.office != nil {
		for _, key := range p.office.End(marker) {
			p.office.journal.Wrote(key, appended.EndOffset)
		}
	}
	s.syncs.uncheckedBytes += record.HeaderBytes
	return appended.EndOffset, nil
}

// answerMarks answers those whose markers are replicated, or cannot become so.
func (s *shard) answerMarks(p *partition) {
	p.markings = slices.DeleteFunc(p.markings, func(m marking) bool {
		switch {
		case m.end <= p.replica.HighWatermark():
			s.answerMark(m, kafka.None)
		case p.leader.UnderMinISR():
			s.answerMark(m, kafka.NotEnoughReplicasAfterAppend)
		default:
			return false
		}
		return true
	})
}

func (s *shard) answerMark(m marking, code kafka.Code) {
	if m.errand != nil {
		*m.errand.code = int16(code)
		s.env.Mail.Send(m.errand.from, m.errand)
	} else {
		m.Answered, m.Code = true, code
		s.post(m.Note)
	}
}
