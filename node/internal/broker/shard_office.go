package broker

import (
	"errors"
	"time"

	"odradek/node/env"
	"odradek/node/internal/group"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/txn"
)

const (
	// maxLoadBytes bounds a slice of a coordinator's load, whatever the settings say.
	maxLoadBytes = 1 << 20
	// txnCommitTimeout is how long a transaction coordinator's reply waits for the followers.
	txnCommitTimeout = 5 * time.Second
)

// A coordinator decides about groups or about transactions.
type coordinator interface {
	journal.Reader
	Activate(*metadata.Image)
	Active() bool
	Serve(*metadata.Image, journal.Reply)
	Expire(*metadata.Image)
	Deadline() env.Time
	Outcomes() []*journal.Outcome
	Close() (waiting []journal.Reply)
}

// An office is the coordinator of a partition of an internal topic, for one leader epoch.
type office struct {
	coordinator
	journal   *journal.Journal
	loadBytes int64
	failed    bool // its log cannot be read
}

// openOffice takes a partition that the shard has begun to lead, with nothing staged.
func (s *shard) openOffice(p *partition) {
	switch groups, transactions := &s.settings.Groups, &s.settings.Transactions; p.topic.Name {
	case metadata.OffsetsTopic:
		p.office = &office{coordinator: group.New(s.env, groups), journal: journal.New(s.env, p.replica, groups.CommitTimeout), loadBytes: groups.LoadBytes}
	case metadata.TransactionsTopic:
		p.office = &office{coordinator: txn.New(s.env, transactions, p.epoch()), journal: journal.New(s.env, p.replica, txnCommitTimeout), loadBytes: transactions.LoadBytes}
	}
}

// closeOffice sends every caller on. What they asked for may yet be committed.
func (s *shard) closeOffice(p *partition) {
	if o := p.office; o != nil {
		p.office = nil
		for _, reply := range append(o.journal.Close(o.Outcomes()), o.Close()...) {
			s.turnAway(reply, notCoordinator())
		}
	}
}

func (s *shard) turnAway(reply journal.Reply, why *kafka.Error) {
	if n, ok := reply.(*txn.Note); !ok || n.Kind == txn.Claim { // nobody waits for a mark, or for the answer to one
		reply.Refuse(why)
		s.answer(reply)
	}
}

func (s *shard) answer(reply journal.Reply) {
	switch reply := reply.(type) {
	case *group.Call:
		s.env.Mail.Send(reply.From, reply)
	case *txn.Call:
		s.env.Mail.Send(reply.From, reply)
	case *txn.Note:
		s.post(reply)
	}
}

// coordinate gives a call or a note to the office of a partition.
func (s *shard) coordinate(at kafka.TopicPartition, asked journal.Reply) {
	var key partitionKey
	if t := s.image.Topic(at.Topic); t != nil {
		key = partitionKey{t.ID, at.Partition}
	}
	p, refusal := s.leading(key, kafka.NoLeaderEpoch)
	if refusal == nil && !p.office.Active() {
		s.tendOffice(p) // a small log need not keep its first caller waiting
	}
	call, _ := asked.(*group.Call)
	switch {
	case refusal != nil || p.office == nil:
		s.turnAway(asked, notCoordinator())
		return
	case p.office.failed:
		s.turnAway(asked, kafka.CoordinatorNotAvailable.Errorf("%s cannot be read; the broker's log says why.", p.place))
	case !p.office.Active():
		s.turnAway(asked, kafka.CoordinatorLoadInProgress.Errorf("The coordinator is loading %s.", p.place))
	// A write could only wait in vain, and the log would grow with each retry.
	case p.leader.UnderMinISR() && asked.Writes():
		s.turnAway(asked, p.tooFewInSync(whileStalled(asked)))
	case asked.Writes() && !p.hasRoom():
		s.turnAway(asked, p.noRoom(whileStalled(asked)))
	case call == nil: // its records wait for the end of the run, so a transaction's claims share one
		p.office.Serve(s.image, asked)
	case !s.holdOffsets(p, call):
		p.office.Serve(s.image, call)
		s.record(p) // before a marker can get between the decision and its records
	}
	s.touch(p)
}

// whileStalled is the error for a write that cannot be replicated for now. After any other, librdkafka
// does not ask for its offsets again.
func whileStalled(asked journal.Reply) kafka.Code {
	if call, ok := asked.(*group.Call); ok && call.StableFetch() {
		return kafka.UnstableOffsetCommit
	}
	return kafka.CoordinatorNotAvailable
}

// tendOffice loads a slice, or acts on the coordinator's deadlines. It comes before the run's write.
func (s *shard) tendOffice(p *partition) {
	o := p.office
	switch {
	case o == nil || o.failed || s.state >= closing:
	case o.Active():
		o.Expire(s.image)
		s.record(p)
	case o.journal.Loading():
		if err := o.journal.Load(min(o.loadBytes, maxLoadBytes), o.coordinator); err != nil {
			s.failOffice(p, err)
		}
	}
	if o = p.office; o != nil && !o.Active() && !o.failed && o.journal.Ready() {
		o.Activate(s.image)
		s.record(p)
	}
}

// failOffice lets another replica try, if one could lead. To serve a part of the
// log would turn offsets and decisions back.
func (s *shard) failOffice(p *partition, err error) {
	if p.office.failed = true; len(p.state().ISR)+len(p.state().ELR) > 1 {
		s.takeOffline(p, err)
	} else {
		s.env.Log.Error("cannot load a coordinator's partition, so it serves nobody", "partition", p.place.String(), "error", err)
	}
}

// record appends what the coordinator has decided, and holds the replies behind that.
func (s *shard) record(p *partition) {
	sizeBytes, err := p.office.journal.Record(p.office.Outcomes())
	s.syncs.uncheckedBytes += sizeBytes
	refusal, refused := errors.AsType[*kafka.Error](err)
	if err != nil && !refused {
		s.halt(p, err)
	} else if refused {
		s.env.Log.Warn("a coordinator's records do not fit their log, so it starts anew", "partition", p.place.String(), "error", refusal)
		s.reopenOffice(p)
	}
}

func (s *shard) reopenOffice(p *partition) {
	s.closeOffice(p)
	if err := p.replica.Write(); err != nil {
		s.halt(p, err)
		return
	}
	s.openOffice(p)
}

// answerCalls follows the high watermark, and returns when the office is next due.
func (s *shard) answerCalls(p *partition) env.Time {
	o := p.office
	if o == nil || o.failed {
		return env.Never
	}
	stalled := p.leader.UnderMinISR()
	o.journal.Release(stalled, func(reply journal.Reply, safe bool) {
		if safe {
			s.answer(reply)
			return
		}
		code := kafka.CoordinatorNotAvailable // it may have been deposed, so the client had better look for another
		if stalled {
			code = whileStalled(reply)
		}
		s.turnAway(reply, code.Errorf("Too few replicas of %s have answered. The request may still take effect.", p.place))
	})
	switch {
	case o.Active():
		return min(o.journal.Deadline(), o.Deadline())
	case o.journal.Loading() || o.journal.Ready():
		return 0
	}
	return env.Never
}
