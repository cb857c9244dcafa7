package mirror

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/env"
)

// recordOverhead is about what a record takes in memory, and more than it does in a batch, besides its contents.
const recordOverhead = 64

// A lane takes one partition from the source to the target. Its offsets are the source's:
//
//	copied ≤ taken ≤ next
//
// The target has all below copied for good, rounds have taken all below taken, and the queue has the rest up to next.
type lane struct {
	*session
	topic    *topic
	from, to client.Partition

	checkpoint checkpoint // as the next commit will store it
	runs       offsetMap  // as the last one has
	copied     int64
	end        int64 // the source's high watermark

	running bool
	life    int // counts its stops, so that late answers are known
	wakeAt  env.Time
	// verified says that the source's leader has gone on from the checkpoint in this life.
	verified bool

	queue             []client.Record
	taken, next       int64
	takenEpoch, epoch int32 // that have all before those two
	listed            bool  // among the session's ready

	placing           int  // batches
	trimmed           bool // the target begins at the origin
	vetting, approved bool // for a topic of schemas
}

func (s *session) newLane(t *topic, from, to client.Partition, c checkpoint) *lane {
	l := &lane{session: s, topic: t, from: from, to: to, checkpoint: c, runs: slices.Clone(c.Runs), taken: c.Next, takenEpoch: c.Epoch}
	if !t.link.KeepsOffsets {
		l.copied = c.Next
	}
	return l
}

func (l *lane) place() place { return place{l.from.Topic, l.from.Index} }

func (l *lane) saveCheckpoint() {
	save(l.session, checkpointKey(l.topic.copy, l.to.Index), l.checkpoint)
}

const recopy = "the copy is left as it is; delete it to have the topic copied afresh"

func (l *lane) start() {
	d := l.doubts[l.to]
	if d != nil && d.spoiled && !l.checkpoint.Spoiled {
		l.checkpoint.Spoiled = true
		l.saveCheckpoint()
	}
	switch {
	case l.running:
	case l.checkpoint.Spoiled:
		l.report(l.place(), refusef("%s has lost records that were copied to it, so %s", l.target.alias, recopy))
	case l.topic.link.KeepsOffsets:
		l.running = true
		l.resumePlacing()
	default:
		l.running = true
		l.read(l.taken, l.takenEpoch)
	}
}

func (l *lane) read(from int64, epoch int32) {
	l.taken, l.takenEpoch, l.next, l.epoch = from, epoch, from, epoch
	l.reader.use().FetchAfter(l.from, from, epoch, l.receive)
}

// stop drops what no round has taken.
func (l *lane) stop() {
	if l.running {
		l.reader.use().StopFetching(l.from)
		l.dropFrom(0)
		l.running, l.verified, l.next, l.life = false, false, l.taken, l.life+1
	}
}

// rest stops it for an error. It is started again soon, or if that would be in vain, by the next survey.
func (l *lane) rest(err error) {
	l.stop()
	if l.report(l.place(), err); !lasts(err) && !slices.Contains(l.resting, l) {
		l.wakeAt, l.resting = l.now().Add(5*l.route.target.options.RetryBackoff), append(l.resting, l)
	}
}

func (s *session) nextWaking() env.Time {
	if len(s.resting) == 0 {
		return env.Never
	}
	return s.resting[0].wakeAt
}

func (s *session) wakeLanes(now env.Time) {
	for s.nextWaking() <= now {
		l := s.resting[0]
		if s.resting = s.resting[1:]; l.topic.active {
			l.start()
		}
	}
}

// inThisLife drops an answer that comes after a stop, and rests the lane for an error.
func inThisLife[T any](l *lane, next func(T)) func(T, error) {
	life := l.life
	return func(value T, err error) {
		if l.life == life {
			with(l.rest, next)(value, err)
		}
	}
}

func sizeOf(records ...client.Record) (bytes int) {
	for i := range records {
		r := &records[i]
		bytes += recordOverhead + len(r.Key) + len(r.Value)
		for _, h := range r.Headers {
			bytes += recordOverhead/2 + len(h.Key) + len(h.Value)
		}
	}
	return bytes
}

func (l *lane) dropFrom(offset int64) {
	if i := slices.IndexFunc(l.queue, func(r client.Record) bool { return r.Offset >= offset }); i >= 0 {
		l.buffered -= sizeOf(l.queue[i:]...)
		l.queue = slices.Clone(l.queue[:i])
	}
}

func (l *lane) receive(f client.Fetched) {
	switch diverged := errors.Is(f.Err, client.ErrDiverged); {
	case diverged && f.Position >= l.taken: // the loss has only hit the queue
		l.dropFrom(f.Position)
		l.next, l.epoch = f.Position, noEpoch
	case diverged:
		l.truncated()
	case errors.Is(f.Err, kerr.OffsetOutOfRange):
		l.reader.use().ListOffset(l.from, client.Earliest, inThisLife(l, l.skipTo))
	case f.Err != nil:
		l.rest(explain(l.reader.blame("reading", f.Err), "Read on the topic"))
	default:
		if l.verified = true; l.barrier() < 0 && !l.topic.holdsSchemas && !l.topic.link.KeepsOffsets || f.Position == l.copied {
			l.report(l.place(), nil)
		}
		l.queue, l.buffered = append(l.queue, f.Records...), l.buffered+sizeOf(f.Records...)
		l.next, l.epoch, l.end = f.Position, f.LeaderEpoch, f.HighWatermark
		l.offer()
	}
}

func (l *lane) truncated() {
	l.rest(refusef("%s has lost records that were copied, as after an unclean election, so %s", l.source.alias, recopy))
}

// skipTo follows a position that is not in the source's log, which starts at an offset.
func (l *lane) skipTo(start int64) {
	switch {
	case start <= l.next:
		l.reader.use().ListOffset(l.from, client.Latest, inThisLife(l, l.checkEnd))
		return
	case l.next == 0 || start == l.checkpoint.Origin:
		l.checkpoint.Origin = start
	default:
		l.checkpoint.Missed += start - l.next
		l.log.Warn("the source has deleted records before they were read; the copy goes on without them", "partition", l.place().String(), "from", l.next, "to", start)
	}
	l.next, l.epoch = start, noEpoch
	l.reader.use().FetchAfter(l.from, start, noEpoch, l.receive)
	l.offer()
}

// checkEnd follows a position that was beyond the source's log, unless two leaders have answered in turn.
func (l *lane) checkEnd(end int64) {
	if end < l.next {
		l.truncated()
	} else {
		l.rest(l.reader.blame("reading", kerr.OffsetOutOfRange))
	}
}

// offer lists the lane for a round, if it has something for one.
func (l *lane) offer() {
	switch {
	case l.listed || !l.hasCargo():
	case l.topic.holdsSchemas && !l.approved:
		l.vet()
	default:
		l.listed, l.ready = true, append(l.ready, l)
	}
}

func (l *lane) hasCargo() bool { return l.running && l.taken < l.next && l.placing < maxPlacing }

// translate returns where a group that is at an offset of the source goes on in the target.
func (l *lane) translate(offset int64) int64 {
	if l.topic.link.KeepsOffsets {
		return min(offset, l.copied)
	}
	return l.runs.translate(offset)
}
