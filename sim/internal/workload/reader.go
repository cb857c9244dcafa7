package workload

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/checker"
	"odradek/node/client"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/plan"
)

// A reader fetches one partition for an agent, and records what it gets.
type reader struct {
	agent     *agent
	partition client.Partition
	history   *checker.Partition
	onRecords func()
	blind     bool // its versions carry no leader epochs

	position      int64
	view          []client.Record // since the last seek, less what it knows to be lost
	since         checker.Time    // before the fetch under way was sent
	moved         bool
	foretold      bool // its position is the oracle's, which a deposed leader may not have reached
	highWatermark int64
}

func (a *agent) newReader(p client.Partition, onRecords func()) *reader {
	r := &reader{agent: a, partition: p, history: a.Partition(p), onRecords: onRecords}
	r.seek(0)
	return r
}

func (r *reader) seek(offset int64) {
	r.position, r.view, r.since, r.moved = offset, nil, r.agent.Now(), true
	r.agent.client.Fetch(r.partition, offset, r.take)
}

func (r *reader) take(f client.Fetched) {
	if f.Err != nil {
		r.recover(f)
		return
	}
	a := r.agent
	poll := checker.Poll{Client: a.number, Call: r.since, Return: a.Now(), Seek: r.moved, HighWatermark: f.HighWatermark, Committed: a.options.ReadCommitted}
	r.since, r.foretold = poll.Return, false
	if len(f.Records) == 0 && f.HighWatermark == r.highWatermark && f.Position == r.position {
		return
	}
	if a.world.Tracing() {
		a.world.Tracef(a.host.Name, "%s: %d records from %d, high watermark %d", r.history.Name, len(f.Records), r.position, f.HighWatermark)
	}
	if poll.Committed {
		a.oracle.CheckStable(r.partition, r.position, f.Position)
		if a.plan.Transacts() && len(f.Records) == 0 && f.Position > r.position {
			a.oracle.Note(plan.FetchFiltered, 0)
		}
	}
	r.checkSkips(f)
	if len(f.Records) > 0 && f.FromFollower {
		a.oracle.Note(plan.FollowerRead, 0)
	}
	poll.Entries = slices.Grow(poll.Entries, len(f.Records))
	for _, record := range f.Records {
		if !a.intact(r.partition.Topic, record) {
			a.fail("altered-record", "%s: offset %d has key %q and headers %q", r.history.Name, record.Offset, record.Key, record.Headers)
		}
		poll.Entries = append(poll.Entries, checker.Entry{Offset: record.Offset, Value: oracle.Identity(record)})
	}
	r.history.Polls = append(r.history.Polls, poll)
	r.position, r.view, r.moved, r.highWatermark = f.Position, append(r.view, f.Records...), false, f.HighWatermark
	if r.onRecords != nil {
		r.onRecords()
	}
}

// recover goes on after its offset was deleted, or the log turned out shorter than what
// was read of it, which only a loss that the settings allow can explain, or a deposed leader that a
// client without epochs has gone back to.
func (r *reader) recover(f client.Fetched) {
	a, diverged := r.agent, errors.Is(f.Err, client.ErrDiverged)
	switch {
	case !diverged && !errors.Is(f.Err, kerr.OffsetOutOfRange):
		a.fail("refused", "fetch %s at %d: %v", r.history.Name, r.position, f.Err)
	case !diverged && r.deleted(r.position):
		a.oracle.Note(plan.FellBehindStart, 0)
		r.seekStart()
	case !a.oracle.MayHaveLost(r.partition) && (!r.blind && !r.foretold || len(a.plan.Brokers()) == 1):
		a.fail("unread", "%s was read up to %d, and then: %v", r.history.Name, r.position, f.Err)
	case diverged:
		a.oracle.Note(plan.FetcherDiverged, 0)
		r.position, r.moved = f.Position, true
		r.view = slices.DeleteFunc(r.view, func(record client.Record) bool { return record.Offset >= f.Position })
	default:
		a.oracle.Note(plan.OffsetOutOfRange, 0)
		r.seekStart()
	}
}
