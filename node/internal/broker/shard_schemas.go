package broker

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/record"
	"odradek/node/internal/replica"
)

const (
	// visitTimeout is how long a visit waits for the followers.
	visitTimeout = 5 * time.Second
	// probeKey, without a value, is what Confluent's registry writes to find the end of its topic.
	probeKey = `{"keytype":"NOOP","magic":0}`
)

// hosting is what the leader of _schemas keeps for its visitors, for one leader epoch.
// Clients may produce to that topic too, so it keeps nothing of what the log says.
type hosting struct {
	visits []*Visit
	// The last records from probedFrom to probedTo are probes, which outdate nobody's decision.
	probedFrom, probedTo kafka.Offset
	contended            bool
}

// host stores what a visit brings, if it may, and notes what must be committed before the answer.
func (s *shard) host(v *Visit) {
	t := s.image.TopicByID(v.Cursor.topic)
	p, refusal := s.leading(partitionKey{topic: v.Cursor.topic}, v.leaderEpoch)
	switch writes := v.Probe || len(v.Records) > 0; {
	case refusal != nil:
	case t.Name != metadata.SchemasTopic:
		refusal = notLeader()
	case writes && p.leader.UnderMinISR():
		refusal = p.tooFewInSync(kafka.NotEnoughReplicas)
	case writes:
		refusal = s.store(p, v)
	case p.leader.Settled(p.replica.HighWatermark()):
		v.awaited = p.replica.HighWatermark()
	default: // its predecessor may have committed more than it knows of
		v.awaited = p.replica.EndOffset()
	}
	if refusal != nil {
		s.dismiss(v, refusal)
		return
	}
	v.deadline, p.hosting.visits = s.env.Clock.Now().Add(visitTimeout), append(p.hosting.visits, v)
	s.touch(p)
}

// store is a compare-and-append. It is all that keeps two registries from giving out one id.
func (s *shard) store(p *partition, v *Visit) *kafka.Error {
	if err := p.replica.Write(); err != nil { // what is staged counts too
		s.halt(p, err)
		return p.unavailable
	}
	h, end, records := &p.hosting, p.replica.EndOffset(), v.Records
	if h.probedTo != end {
		h.probedFrom = end
	}
	if v.Probe {
		records = []record.Record{{Key: []byte(probeKey)}}
	} else if v.Cursor.next < h.probedFrom || !p.continues(v.Cursor) {
		v.awaited, h.contended = end, true
		return nil
	}
	if !p.hasRoom() {
		return p.noRoom(kafka.StorageError)
	}
	var builder record.Builder
	for _, r := range records {
		r.Timestamp = s.env.Clock.WallMs()
		builder.Add(r)
	}
	batch, err := builder.Build(nil, record.None)
	if err != nil {
		return kafka.AsError(err, kafka.RecordListTooLarge)
	}
	appended, err := p.replica.Append(batch)
	if refusal, refused := errors.AsType[*kafka.Error](err); refused {
		return refusal
	} else if err != nil {
		s.halt(p, err)
		return p.unavailable
	}
	if v.Stored, v.awaited = true, appended.EndOffset; v.Probe {
		h.probedTo = appended.EndOffset
	} else {
		v.Contended, h.contended = h.contended, false
	}
	s.syncs.uncheckedBytes += int64(len(batch))
	return nil
}

// continues reports whether what was read up to a cursor is the start of this log, and lacks none of its tombstones.
func (p *partition) continues(at Cursor) bool {
	if at.next == 0 {
		return true
	}
	epoch, end := p.replica.EndOfEpoch(at.epoch)
	return epoch == at.epoch && at.next <= end && at.next >= p.replica.StartOffset() && p.replica.Continues(at.next, at.purged)
}

// answerVisits follows the high watermark. It may take the partition offline.
func (s *shard) answerVisits(p *partition) {
	visits, now := p.hosting.visits, s.env.Clock.Now()
	p.hosting.visits = nil
	for _, v := range visits {
		switch {
		case p.unavailable != nil:
			s.dismiss(v, p.unavailable)
		case v.awaited <= p.replica.LastStableOffset():
			s.dismiss(v, s.readFor(p, v))
		case p.leader.UnderMinISR():
			s.dismiss(v, p.tooFewInSync(kafka.NotEnoughReplicasAfterAppend))
		case now >= v.deadline:
			s.dismiss(v, kafka.RequestTimedOut.Errorf("%s waits for a follower, or for the end of a transaction.", p.place))
		default:
			p.hosting.visits = append(p.hosting.visits, v)
			s.alarms.set(p, v.deadline)
		}
	}
}

func (s *shard) readFor(p *partition, v *Visit) *kafka.Error {
	if v.Afresh = v.Cursor.next == 0 || !p.continues(v.Cursor); v.Afresh {
		v.Cursor.next = p.replica.StartOffset()
	}
	if err := p.readOn(v); err != nil {
		_ = s.mend(p, v.Cursor.next, byFollower) // like a follower, a registry cannot go on
		return s.readFailure(p, err).Errorf("%s cannot be read; the log of broker %d says why.", p.place, s.broker.id)
	}
	v.More = v.Cursor.next < v.awaited
	v.Cursor.epoch, v.Cursor.purged = p.replica.EpochAt(v.Cursor.next-1), p.replica.Compacted().Purged
	return nil
}

// readOn takes the next slice of what read_committed would see.
func (p *partition) readOn(v *Visit) error {
	var aborts []replica.Abort
	slice, err := p.replica.ReadStable(v.Cursor.next, maxLoadBytes, func(a replica.Abort) { aborts = append(aborts, a) })
	if err != nil {
		return err
	}
	defer slice.Range.Release()
	if slice.Range.Size == 0 {
		v.Cursor.next = max(v.Cursor.next, p.replica.LastStableOffset())
		return nil
	}
	data, before := make([]byte, slice.Range.Size), v.Cursor.next
	if _, err := slice.Range.Pin.ReadAt(data, slice.Range.Position); err != nil {
		return err
	}
	for batch := range record.Batches(data) {
		if err := batch.CheckCRC(); err != nil {
			return fmt.Errorf("the batch at offset %d: %w", v.Cursor.next, err)
		}
		aborted := batch.Transactional() && slices.ContainsFunc(aborts, func(a replica.Abort) bool {
			return a.Producer == batch.ProducerID() && a.First <= batch.LastOffset() && batch.LastOffset() < a.Marker
		})
		if v.Cursor.next = batch.LastOffset() + 1; !aborted && !batch.Control() {
			v.Batches = append(v.Batches, batch...)
		}
	}
	if v.Cursor.next <= before {
		return fmt.Errorf("there is no whole batch at offset %d", before)
	}
	return nil
}

func (s *shard) dismiss(v *Visit, err *kafka.Error) {
	v.Err = err
	s.env.Mail.Send(v.from, v)
}

// endHosting ends a leader epoch. A high watermark that passes the visits' offsets
// from now on may be passing another leader's records.
func (s *shard) endHosting(p *partition, why *kafka.Error) {
	for _, v := range p.hosting.visits {
		s.dismiss(v, why)
	}
	p.hosting = hosting{}
}
