package broker

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/replica"
	"odradek/node/internal/steward"
)

const (
	// firstScrub is how soon after its start a node begins one, however long the interval is.
	firstScrub = 10 * time.Minute
	// stretchBytes is the most that one inspection reads, but for its last batch.
	stretchBytes = 1 << 20
	// minStretchCost paces a scrub of many small partitions.
	minStretchCost = 4 << 10

	// A fetch of records that are younger than this raises no suspicion: all consumers ask for those.
	suspiciousAge = time.Second
	// suspicionInterval is the least time between two checks that consumers bring about.
	suspicionInterval = 100 * time.Millisecond
	maxSuspects       = 16
	askedSlots        = 4096
)

// scrubbing is a shard's search for damage. It has one inspection away at a time.
type scrubbing struct {
	left     []*partition // in this pass
	offset   kafka.Offset // in the first of them
	nextAt   env.Time     // for a stretch
	nextPass env.Time

	away      *partition   // whose stretch the steward has
	from      kafka.Offset // where that begins
	forReader bool         // and not for the pass

	asked         []uint32  // hashes of what consumers have fetched
	suspects      []suspect // the last is checked first: a consumer gets no further than the damage
	nextSuspicion env.Time

	checkedBytes int64
}

type suspect struct {
	partition *partition
	offset    kafka.Offset
}

func (c *scrubbing) suspect(p *partition, offset kafka.Offset) {
	c.suspects = slices.DeleteFunc(c.suspects, func(other suspect) bool { return other == suspect{p, offset} })
	c.suspects = append(slices.Delete(c.suspects, 0, len(c.suspects)/maxSuspects), suspect{p, offset})
}

// aging finds, with little work, an offset that was committed a while ago.
type aging struct {
	old, next kafka.Offset
	turnAt    env.Time
}

func (s *shard) planScrub() {
	s.scrub.nextPass = env.Never
	if disks := &s.settings.Disks; disks.ScrubRate > 0 {
		s.scrub.nextPass = s.env.Clock.Now().Add(min(disks.ScrubInterval, firstScrub))
	}
}

// scrubDeadline has a pass wait for repairs, so that it can go on where one was made.
func (s *shard) scrubDeadline() env.Time {
	switch c := &s.scrub; {
	case s.mending.link != nil:
		return s.mending.deadline
	case c.away != nil || s.state != running:
		return env.Never
	case len(c.suspects) > 0:
		return min(c.nextSuspicion, c.passDeadline())
	default:
		return c.passDeadline()
	}
}

func (c *scrubbing) passDeadline() env.Time {
	if len(c.left) > 0 {
		return c.nextAt
	}
	return c.nextPass
}

// noteFetch suspects what is fetched a second time: a consumer that meets a bad CRC asks again, perhaps on another connection.
func (s *shard) noteFetch(p *partition, offset kafka.Offset) {
	now, a, c := s.env.Clock.Now(), &p.aging, &s.scrub
	if now >= a.turnAt {
		a.old, a.next, a.turnAt = a.next, p.replica.HighWatermark(), now.Add(suspiciousAge)
	}
	if offset >= a.old {
		return
	}
	if c.asked == nil {
		c.asked = make([]uint32, askedSlots)
	}
	hash := (binary.BigEndian.Uint64(p.key.topic[:]) + uint64(p.key.index)<<44 + uint64(offset)) * 0x9e3779b97f4a7c15
	slot, tag := &c.asked[hash>>48%askedSlots], uint32(hash>>16)
	if *slot == tag {
		c.suspect(p, offset)
	}
	*slot = tag
}

// keepScrubbing gives the steward the next stretch, if one is due.
func (s *shard) keepScrubbing() {
	c := &s.scrub
	if c.away != nil || s.state != running || len(s.mending.repairs) > 0 {
		return
	}
	switch now, last := s.env.Clock.Now(), len(c.suspects)-1; {
	case last >= 0 && now >= c.nextSuspicion:
		next := c.suspects[last]
		c.suspects, c.forReader, c.nextSuspicion = slices.Delete(c.suspects, last, last+1), true, now.Add(suspicionInterval)
		s.inspect(next.partition, next.offset)
	case now < c.passDeadline():
	case len(c.left) == 0:
		// From anywhere, or a node that often restarts would never get to the last partitions.
		all := s.sortedPartitions()
		from := int(s.env.Random.Uint64() % uint64(len(all)+1))
		c.left, c.offset, c.nextPass = slices.Concat(all[from:], all[:from]), 0, now.Add(s.settings.Disks.ScrubInterval)
	default:
		c.forReader = false
		s.inspect(c.left[0], c.offset)
	}
}

func (s *shard) inspect(p *partition, offset kafka.Offset) {
	var stretch *replica.Stretch
	var err error
	if p.unavailable == nil {
		offset = max(offset, p.replica.BaseOffset())
		stretch, err = p.replica.Stretch(offset)
	}
	if stretch == nil {
		s.conclude(p, offset, 0, err)
		return
	}
	s.scrub.away, s.scrub.from = p, stretch.Next
	s.env.Mail.Send(s.broker.steward, &steward.Inspection{From: s.env.Mail.Self(), Stretch: stretch, MaxBytes: stretchBytes})
}

func (s *shard) inspected(i *steward.Inspection) {
	p := s.scrub.away
	s.scrub.away = nil
	p.acquit(s.scrub.from, i.Stretch.Next)
	s.conclude(p, i.Stretch.Next, i.Stretch.CheckedBytes, i.Err)
}

// conclude acts on a check that has got as far as an offset.
func (s *shard) conclude(p *partition, offset kafka.Offset, checkedBytes int64, err error) {
	c := &s.scrub
	c.checkedBytes += checkedBytes
	goesOn := checkedBytes > 0 && p.unavailable == nil && err == nil
	switch _, damaged := errors.AsType[*replica.DamageError](err); {
	case p.unavailable != nil || s.state >= closing:
	case damaged && c.forReader:
		_ = s.mend(p, offset, byConsumer)
	case damaged:
		flaw := s.mend(p, offset, byScrub)
		if goesOn = flaw != nil; goesOn && slices.Contains(p.flaws, flaw.Offset) { // no repair has come of it before
			offset = flaw.Beyond
		}
	case err != nil:
		s.readFailure(p, err)
	// A stretch ends with its epoch or its segment, and a consumer's fetch may not.
	case c.forReader && goesOn && checkedBytes < stretchBytes && p.replica.EpochAt(offset) != p.replica.EpochAt(offset-1):
		c.suspect(p, offset)
	}
	if c.forReader {
		return
	}
	if c.offset = offset; !goesOn {
		c.left[0], c.left, c.offset = nil, c.left[1:], 0
	}
	cost := max(checkedBytes, minStretchCost) * int64(s.settings.IOThreads)
	c.nextAt = s.env.Clock.Now().Add(time.Duration(cost*int64(time.Millisecond)/s.settings.Disks.ScrubRate) * 1000)
}
