package broker

import (
	"errors"

	"odradek/node/env"
	"odradek/node/internal/group"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// maxLoadBytes bounds a slice of a coordinator's load, whatever offsets.load.buffer.size says.
const maxLoadBytes = 1 << 20

// An office is the coordinator of a partition of __consumer_offsets, for one leader epoch.
type office struct {
	journal *journal.Journal[*group.Call]
	groups  *group.Coordinator
	failed  bool // its log cannot be read
}

// openOffice takes a partition that the shard has begun to lead, with nothing staged.
func (s *shard) openOffice(p *partition) {
	if settings := &s.settings.Groups; p.topic.Name == metadata.OffsetsTopic {
		p.office = &office{journal: journal.New[*group.Call](s.env, p.replica, settings.CommitTimeout), groups: group.New(s.env, settings)}
	}
}

// closeOffice sends every caller on. What they asked for may yet be committed.
func (s *shard) closeOffice(p *partition) {
	if o := p.office; o != nil {
		p.office = nil
		for _, call := range append(o.journal.Close(), o.groups.Close()...) {
			s.turnAway(call, notCoordinator())
		}
	}
}

func (s *shard) turnAway(call *group.Call, why *kafka.Error) {
	call.Refuse(why)
	s.env.Mail.Send(call.From, call)
}

func (s *shard) coordinate(call *group.Call) {
	p, refusal := s.leading(partitionKey{call.Image.Topic(metadata.OffsetsTopic).ID, call.Partition}, kafka.NoLeaderEpoch)
	if refusal == nil && !p.office.groups.Active() {
		s.tendOffice(p) // a small log need not keep its first caller waiting
	}
	switch {
	case refusal != nil || p.office == nil:
		s.turnAway(call, notCoordinator())
		return
	case p.office.failed:
		s.turnAway(call, kafka.CoordinatorNotAvailable.Errorf("%s cannot be read; the broker's log says why.", p.place))
	case !p.office.groups.Active():
		s.turnAway(call, kafka.CoordinatorLoadInProgress.Errorf("The coordinator is loading %s.", p.place))
	// A commit could only wait in vain, and the log would grow with each retry.
	case p.leader.UnderMinISR() && call.Commits():
		s.turnAway(call, p.tooFewInSync(kafka.CoordinatorNotAvailable))
	default:
		p.office.groups.Serve(s.image, call)
		s.record(p)
	}
	s.touch(p)
}

// tendOffice loads a slice, or acts on the groups' deadlines. It comes before the run's write.
func (s *shard) tendOffice(p *partition) {
	o := p.office
	switch {
	case o == nil || o.failed || s.state >= closing:
	case o.groups.Active():
		o.groups.Expire(s.image)
		s.record(p)
	case o.journal.Loading():
		if err := o.journal.Load(min(s.settings.Groups.LoadBytes, maxLoadBytes), o.groups.Replay); err != nil {
			s.failOffice(p, err)
		}
	}
	if o = p.office; o != nil && !o.groups.Active() && !o.failed && o.journal.Ready() {
		o.groups.Activate(s.image)
		s.record(p)
	}
}

// failOffice lets another replica try, if one could lead. To serve a part of the
// log would turn offsets back.
func (s *shard) failOffice(p *partition, err error) {
	if p.office.failed = true; len(p.state().ISR)+len(p.state().ELR) > 1 {
		s.takeOffline(p, err)
	} else {
		s.env.Log.Error("cannot load a partition of groups, so they have no coordinator", "partition", p.place.String(), "error", err)
	}
}

// record appends what the coordinator has decided, and holds the replies behind that.
func (s *shard) record(p *partition) {
	o := p.office
	var err error
	for _, outcome := range o.groups.Outcomes() {
		if outcome.Records.Count() > 0 && err == nil {
			s.syncs.uncheckedBytes += int64(outcome.Records.Size())
			err = o.journal.Append(outcome.Group, &outcome.Records)
		}
		for _, call := range outcome.Replies {
			o.journal.Hold(outcome.Group, call)
		}
	}
	refusal, refused := errors.AsType[*kafka.Error](err)
	if err != nil && !refused {
		s.halt(p, err)
	} else if refused {
		s.env.Log.Warn("a group's records do not fit their log, so its coordinator starts anew", "partition", p.place.String(), "error", refusal)
		s.closeOffice(p)
		if err := p.replica.Write(); err != nil {
			s.halt(p, err)
			return
		}
		s.openOffice(p)
	}
}

// answerGroups follows the high watermark, and returns when the office is next due.
func (s *shard) answerGroups(p *partition) env.Time {
	o := p.office
	if o == nil || o.failed {
		return env.Never
	}
	o.journal.Release(p.leader.UnderMinISR(), func(call *group.Call, safe bool) {
		if !safe {
			call.Refuse(kafka.CoordinatorNotAvailable.Errorf("Too few replicas of %s have answered. The request may still take effect.", p.place))
		}
		s.env.Mail.Send(call.From, call)
	})
	switch {
	case o.groups.Active():
		return min(o.journal.Deadline(), o.groups.Deadline())
	case o.journal.Loading() || o.journal.Ready():
		return 0
	}
	return env.Never
}
