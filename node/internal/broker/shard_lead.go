package broker

import (
	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/isr"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// assume gives a replica the role and the settings that the image has for it.
func (s *shard) assume(p *partition) {
	if err := p.replica.Write(); err != nil { // what is staged belongs to the epoch that ends
		s.halt(p, err)
		return
	}
	state := p.state()
	if p.roleEpoch != state.LeaderEpoch {
		s.unfollow(p)
		s.closeOffice(p)
		s.endTransacting(p, notLeader())
		s.endHosting(p, notLeader())
		p.roleEpoch, p.leader, p.reported, p.replicated = state.LeaderEpoch, nil, false, 0
	}
	// A later process's leadership is not this one's.
	if b := s.image.Broker(state.Leader); b != nil && b.ID == s.broker.id && b.Epoch == s.life {
		p.replica.Lead(state.LeaderEpoch, p.topic.Settings)
		if p.leader == nil {
			p.end = p.replica.EndOffset()
			p.leader = isr.New(p.end, s.settings.Cluster.MaxLag)
			s.openOffice(p)
		}
		p.leader.Adopt(state, p.replicas(), s.env.Clock.Now())
		s.commit(p, p.leader.Committable()) // a leader that is alone knows it now, and a request may come before the flush
	} else {
		s.abdicate(p, notLeader())
		p.replica.Follow(p.topic.Settings)
		s.follow(p)
		s.reportLog(p)
	}
	s.touch(p)
	s.fireWatches(p, anything)
}

// abdicate fails the waiters. A high watermark that passes their offsets from now
// on may be passing another leader's records.
func (s *shard) abdicate(p *partition, why *kafka.Error) {
	for _, w := range p.waiters {
		s.disappoint(w, why)
	}
	s.closeOffice(p)
	s.endTransacting(p, why)
	s.endHosting(p, why)
	for _, d := range p.deletions {
		s.endDeletion(d, why.Code)
	}
	p.leader, p.waiters, p.deletions = nil, nil, nil
}

// reportLog lets the controller compare logs. Without a leader this one cannot change.
func (s *shard) reportLog(p *partition) {
	if p.state().Recovering() && len(p.replicas()) > 1 && !p.reported {
		end := metadata.LogEnd{Broker: s.broker.id, Epoch: p.replica.LastEpoch(), Offset: p.replica.EndOffset()}
		p.reported, s.nextReport().Logs = true, append(s.nextReport().Logs, call.LogReport{Partition: p.name(), LeaderEpoch: p.epoch(), End: end})
	}
}

// lead acts on what a run has done to a partition that the shard leads.
func (s *shard) lead(p *partition) {
	var now env.Time // nothing is timed without followers
	if !p.leader.Alone() {
		now = s.env.Clock.Now()
	}
	if end := p.replica.EndOffset(); end != p.end {
		p.end = end
		p.leader.Written(end, now)
		s.fireWatches(p, written)
	}
	s.commit(p, p.leader.Committable())
	if change, ok := p.leader.Propose(s.image, p.replica.HighWatermark(), now); ok {
		change.Partition = p.name()
		s.nextReport().ISRs = append(s.nextReport().ISRs, change)
		if len(change.Remove) > 0 {
			s.env.Log.Info("dropping followers that lag from the ISR", "partition", p.place.String(), "brokers", kafka.Numbers(change.Remove))
		}
	}
	if s.noteReplicated(p); len(p.deletions) > 0 {
		s.answerDeletions(p)
	}
	s.answerMarks(p)
	s.alarms.set(p, min(s.answerWaiters(p, now), s.answerCalls(p), s.pursueClaims(p), p.leader.Deadline()))
}

// fetched takes a follower's word for how much it holds. Its reply then has the
// high watermark that follows from that.
func (s *shard) fetched(p *partition, by call.Life, offset kafka.Offset) {
	p.leader.Fetched(by, offset, s.env.Clock.Now())
	s.commit(p, p.leader.Committable())
	s.touch(p)
}
