package broker

import (
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
	"odradek/node/internal/replica"
)

const (
	// spareTimeout is how long each other replica has to answer.
	spareTimeout = 3 * time.Second
	// maxRepairs bounds those that wait. What is dropped is found again.
	maxRepairs = 64
)

// A finder is who has come upon a flaw. The later ones cannot get past it.
type finder int

const (
	byScrub finder = iota
	byConsumer
	byFollower
)

// A repair is the search for a good copy of one batch.
type repair struct {
	partition *partition
	offset    kafka.Offset
	finder    finder
	unasked   []kafka.BrokerID
	asked     kafka.BrokerID // last
	answered  []kafka.BrokerID
	misfit    bool // one of them has the offset, in a batch of another shape
}

// mending is a shard's repairs. Only the first is under way.
type mending struct {
	repairs  []*repair
	link     *peer.Link
	deadline env.Time
	mended   int64 // batches
}

// mend lines up the repair of what is wrong at an offset, and returns that, or nil.
func (s *shard) mend(p *partition, offset kafka.Offset, by finder) *replica.Flaw {
	flaw, err := p.replica.Examine(offset)
	if err != nil {
		s.readFailure(p, err)
	}
	if flaw == nil {
		return nil
	}
	m := &s.mending
	if i := slices.IndexFunc(m.repairs, func(r *repair) bool { return r.partition == p && r.offset == flaw.Offset }); i >= 0 {
		m.repairs[i].finder = max(m.repairs[i].finder, by)
	} else if len(m.repairs) < maxRepairs {
		others := metadata.Without(metadata.With(p.state().ISR, p.replicas()...), s.broker.id)
		m.repairs = append(m.repairs, &repair{partition: p, offset: flaw.Offset, finder: by, unasked: others})
	}
	return flaw
}

// keepMending asks the next replica for the first repair's batch.
func (s *shard) keepMending() {
	for m := &s.mending; len(m.repairs) > 0 && s.state < closing; {
		if m.link != nil && s.env.Clock.Now() < m.deadline {
			return
		}
		m.hangUp()
		switch r := m.repairs[0]; {
		case r.partition.unavailable != nil:
			m.repairs = m.repairs[1:]
		case len(r.unasked) == 0:
			m.repairs = m.repairs[1:]
			s.giveUp(r)
		case s.image.Live(r.unasked[0]):
			m.link, m.deadline = s.dialer.Dial(s.addressOf(r.unasked[0])), s.env.Clock.Now().Add(spareTimeout)
			m.link.Send(peer.Spare, appendPlace(nil, r.partition.key, r.offset))
			r.asked = r.unasked[0]
			fallthrough
		default:
			r.unasked = r.unasked[1:]
		}
	}
}

func (m *mending) hangUp() {
	m.link.Close()
	m.link = nil
}

// offered reads a replica's answer.
func (s *shard) offered(conn env.Conn) {
	m := &s.mending
	if !m.link.Owns(conn) {
		return
	}
	spare, err := m.link.Receive()
	if spare == nil && err == nil {
		return
	}
	defer m.hangUp()
	r := m.repairs[0]
	p := r.partition
	if err == nil {
		r.answered = append(r.answered, r.asked)
	}
	if len(spare) == 0 || p.unavailable != nil || s.state >= closing {
		return
	}
	flaw, err := p.replica.Examine(r.offset) // anew, as the log may have been cut or compacted
	if err != nil || flaw == nil || flaw.Offset != r.offset {
		m.repairs = m.repairs[1:]
		return
	}
	switch mended, err := p.replica.Mend(flaw, spare); {
	case err != nil:
		s.halt(p, err)
	case mended:
		s.env.Log.Warn("repaired a damaged batch from another replica", "partition", p.place.String(), "offset", flaw.Offset, "error", flaw)
		m.repairs, m.mended = m.repairs[1:], m.mended+1
		p.acquit(flaw.Offset, flaw.Offset+1)
		if p.office != nil && p.office.failed {
			s.reopenOffice(p)
			s.touch(p)
		}
	default:
		r.misfit = true
	}
}

// giveUp lets a sound replica lead, if someone waits and one answers. One that does not may yet bring the batch.
// The only copy is worth more with one bad batch than offline.
func (s *shard) giveUp(r *repair) {
	p := r.partition
	flaw, _ := p.replica.Examine(r.offset)
	if flaw == nil {
		return
	}
	if !slices.Contains(p.flaws, flaw.Offset) {
		p.flaws = append(p.flaws[max(len(p.flaws)-maxRepairs, 0):], flaw.Offset)
	}
	state := p.state()
	eligible := func(id kafka.BrokerID) bool { return slices.Contains(state.ISR, id) || slices.Contains(state.ELR, id) }
	switch now := s.env.Clock.Now(); {
	case p.leader != nil && r.finder == byFollower && slices.ContainsFunc(r.answered, eligible),
		p.leader != nil && r.finder == byConsumer && r.misfit && len(state.ISR) > state.MinISR:
		s.takeOffline(p, flaw)
	case now >= p.nextComplaint:
		p.nextComplaint = now.Add(feedComplaintInterval)
		s.env.Log.Error("a batch is damaged, and no other replica has given its like", "partition", p.place.String(), "offset", flaw.Offset, "error", flaw)
	}
}

// acquit forgets the flaws from one offset up to another.
func (p *partition) acquit(from, to kafka.Offset) {
	p.flaws = slices.DeleteFunc(p.flaws, func(flaw kafka.Offset) bool { return flaw >= from && flaw < to })
}
