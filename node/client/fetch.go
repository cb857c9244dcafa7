package client

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/record"
)

// ErrDiverged says that the log has lost records that were fetched from it.
var ErrDiverged = errors.New("the log was truncated below the position")

// longestQueueing is the longest poll whose end a partition that has moved to its broker waits for.
const longestQueueing = time.Minute

// pausedWait is the longest poll while a partition is paused, as that can return only when the poll ends.
const pausedWait = 10 * time.Millisecond

// Fetched is news of a partition.
type Fetched struct {
	Records       []Record
	HighWatermark int64
	// End is how far the client may read now: the high watermark, or with ReadCommitted the last stable offset.
	End int64
	// Position is the offset that will be fetched next.
	Position int64
	// LeaderEpoch is that of the last batch that has been read, or -1. See [Client.FetchAfter].
	LeaderEpoch int32
	// Err is [ErrDiverged] if Position has gone back to the last record that the
	// log still has. Any other error, such as kerr.OffsetOutOfRange, stops the fetching.
	Err error
	// FromFollower says that a replica in the client's rack answered (KIP-392).
	FromFollower bool
}

// Fetch follows a partition from an offset on, in place of any earlier Fetch of it.
func (c *Client) Fetch(p Partition, offset int64, deliver func(Fetched)) {
	c.StopFetching(p)
	c.fetcher.cursors = append(c.fetcher.cursors, &cursor{partition: p, offset: offset, deliver: deliver})
	c.unflushed = true
}

// StopFetching ends a [Client.Fetch].
func (c *Client) StopFetching(p Partition) {
	c.fetcher.cursors = slices.DeleteFunc(c.fetcher.cursors, func(k *cursor) bool {
		k.stopped = k.partition == p
		return k.stopped
	})
}

// Pause asks for no more of a partition until [Client.Resume]. What has been asked for is still delivered.
func (c *Client) Pause(p Partition) { c.setPaused(p, true) }

// Resume undoes [Client.Pause].
func (c *Client) Resume(p Partition) { c.setPaused(p, false) }

func (c *Client) setPaused(p Partition, paused bool) {
	if i := slices.IndexFunc(c.fetcher.cursors, func(k *cursor) bool { return k.partition == p }); i >= 0 {
		c.fetcher.cursors[i].paused, c.unflushed = paused, true
	}
}

// A cursor is a position in a partition.
type cursor struct {
	partition Partition
	offset    int64
	deliver   func(Fetched)

	// leader is kept until the cursor itself meets a failure. If it left its
	// session over another's, it could return only when a long poll ends.
	leader route

	// follower is the address that the leader has sent it to, if any.
	follower string

	epochs     []epochStart // of what it has read
	validEpoch int32        // under this leader, the log is known to have all that
	busy       bool         // it is in a request
	paused     bool
	stopped    bool
}

type epochStart struct {
	epoch  int32
	offset int64
}

// lastEpoch is that of the batch before the position, or -1.
func (k *cursor) lastEpoch() int32 {
	if len(k.epochs) == 0 {
		return -1
	}
	return k.epochs[len(k.epochs)-1].epoch
}

// rewind goes back to where a leader's epoch ends, or to where the cursor's own
// copy of that epoch does, if that is lower (KIP-279).
func (k *cursor) rewind(epoch int32, end int64) {
	k.offset = min(k.offset, end)
	for n := len(k.epochs); n > 0 && (k.epochs[n-1].epoch > epoch || k.epochs[n-1].offset >= k.offset); n-- {
		k.offset, k.epochs = min(k.offset, k.epochs[n-1].offset), k.epochs[:n-1]
	}
}

type fetcher struct {
	client   *Client
	cursors  []*cursor // those that were served last come last, so that none starves
	sessions []*session
}

func (f *fetcher) flush() {
	for _, s := range f.sessions {
		s.wanted = nil
	}
	for _, k := range f.cursors {
		if k.busy || k.paused {
			continue
		}
		if k.leader == (route{}) {
			k.leader, _ = f.client.routes.find(k.partition)
		}
		switch {
		case k.leader == route{}:
		case len(k.epochs) > 0 && k.leader.leaderEpoch > k.validEpoch:
			f.validate(k)
		default:
			s := f.session(cmp.Or(k.follower, k.leader.address))
			s.wanted = append(s.wanted, slot{cursor: k, offset: k.offset, leader: k.leader})
		}
	}
	for _, s := range f.sessions {
		switch {
		case len(s.wanted) == 0:
		case !s.busy:
			f.send(s)
		case f.client.options.FetchMaxWait > longestQueueing:
			f.client.hangUp(s.address, fetchLane)
		}
	}
}

func (f *fetcher) reroute(k *cursor) {
	k.leader, k.follower = route{}, ""
	f.client.routes.forget(k.partition.Topic)
}

func (f *fetcher) session(address string) *session {
	i := slices.IndexFunc(f.sessions, func(s *session) bool { return s.address == address })
	if i < 0 {
		i, f.sessions = len(f.sessions), append(f.sessions, &session{address: address})
	}
	return f.sessions[i]
}

// validate asks a new leader whether it has what the cursor read last (KIP-320).
func (f *fetcher) validate(k *cursor) {
	leader := k.leader
	partition := kmsg.NewOffsetForLeaderEpochRequestTopicPartition()
	partition.Partition, partition.CurrentLeaderEpoch, partition.LeaderEpoch = k.partition.Index, leader.leaderEpoch, k.lastEpoch()
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.ReplicaID = -1
	request.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{
		Topic: k.partition.Topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{partition},
	}}
	k.busy = true
	f.client.send(leader.address, controlLane, newCall(request, func(response *kmsg.OffsetForLeaderEpochResponse, err error) {
		var topic kmsg.OffsetForLeaderEpochResponseTopic
		var row kmsg.OffsetForLeaderEpochResponseTopicPartition
		if err == nil {
			topic, err = onlyRow(f.client, response.Topics)
		}
		if err == nil {
			row, err = onlyRow(f.client, topic.Partitions)
		}
		k.busy = false
		if err != nil || row.ErrorCode != 0 {
			f.reroute(k)
			return
		}
		before := k.offset
		// What is left may end in an epoch that the leader has not spoken of, and is then asked about in turn.
		if k.rewind(row.LeaderEpoch, max(row.EndOffset, 0)); k.lastEpoch() == row.LeaderEpoch {
			k.validEpoch = leader.leaderEpoch
		}
		if k.offset < before && !k.stopped {
			k.deliver(Fetched{Position: k.offset, Err: ErrDiverged})
		}
	}))
}

func (f *fetcher) send(s *session) {
	options := &f.client.options
	request := kmsg.NewPtrFetchRequest()
	c := newCall(request, func(response *kmsg.FetchResponse, err error) {
		s.setBusy(false)
		if err == nil && response.ErrorCode == 0 {
			s.advance(response.SessionID)
			if err = f.receive(s.slots, response); err == nil {
				return
			}
			_ = f.client.complain(err)
		}
		for _, slot := range s.slots {
			if !errors.Is(err, errHungUp) {
				f.reroute(slot.cursor)
			}
		}
		s.advance(0)
	})
	if c.wait = options.FetchMaxWait; slices.ContainsFunc(f.cursors, func(k *cursor) bool { return k.paused }) {
		c.wait = min(c.wait, pausedWait)
	}
	request.MaxWaitMillis = millis(c.wait)
	request.MinBytes, request.MaxBytes = options.FetchMinBytes, options.FetchMaxBytes
	request.Rack, request.IsolationLevel = options.Rack, options.isolationLevel()
	s.describe(request, options)
	s.setBusy(true)
	f.client.send(s.address, fetchLane, c)
}

func (f *fetcher) receive(slots []slot, response *kmsg.FetchResponse) error {
	options, totalBytes := &f.client.options, 0
	for _, topic := range response.Topics {
		for i := range topic.Partitions {
			row := &topic.Partitions[i]
			at := slices.IndexFunc(slots, func(s slot) bool {
				return s.partition.Index == row.Partition && sameTopic(topic.Topic, topic.TopicID, s.partition.Topic, s.leader.topicID)
			})
			if at < 0 {
				return fmt.Errorf("a row for partition %d of %q, which was not fetched", row.Partition, topic.Topic)
			}
			// Only the first batch of a reply may pass a limit (KIP-74).
			size := len(row.RecordBatches)
			loneFirst := totalBytes == 0 && size >= record.HeaderBytes && record.Batch(row.RecordBatches).Size() == int64(size)
			totalBytes += size
			if size > 0 && !loneFirst && (size > int(options.FetchPartitionMaxBytes) || totalBytes > int(options.FetchMaxBytes)) {
				return fmt.Errorf("%d bytes of a partition and %d in all are beyond a fetch's limits", size, totalBytes)
			}
			if err := f.take(slots[at], row); err != nil {
				return fmt.Errorf("%s-%d: %w", slots[at].partition.Topic, row.Partition, err)
			}
		}
	}
	return nil
}

func (f *fetcher) take(k slot, row *kmsg.FetchResponseTopicPartition) error {
	if k.stopped || f.client.closed {
		return nil
	}
	if err := kerr.ErrorForCode(row.ErrorCode); kerr.IsRetriable(err) || errors.Is(err, kerr.FencedLeaderEpoch) {
		f.reroute(k.cursor)
		return nil
	} else if err != nil {
		f.client.StopFetching(k.partition)
		k.deliver(Fetched{Position: k.offset, Err: err})
		return nil
	}
	if row.PreferredReadReplica >= 0 && row.PreferredReadReplica != k.leader.broker {
		if k.follower = f.client.routes.addresses[row.PreferredReadReplica]; k.follower == "" {
			f.reroute(k.cursor)
		}
		return nil
	}
	records, err := Decode(f.client.env.Memory, withoutAborted(row))
	if err != nil {
		return err
	}
	position := k.offset
	for batch := range record.Batches(row.RecordBatches) {
		last := int64(batch.LastOffset())
		if last < position || last >= row.HighWatermark {
			return fmt.Errorf("a batch ends at %d, with the position at %d and the high watermark at %d", last, position, row.HighWatermark)
		}
		if epoch := int32(batch.LeaderEpoch()); epoch != k.lastEpoch() {
			k.epochs = append(k.epochs, epochStart{epoch, position})
		}
		position, k.validEpoch = last+1, k.leader.leaderEpoch
	}
	if position > k.offset {
		k.cursor.offset = position
		f.cursors = append(slices.DeleteFunc(f.cursors, func(other *cursor) bool { return other == k.cursor }), k.cursor)
	}
	records = slices.DeleteFunc(records, func(r Record) bool { return r.Offset < k.offset })
	end := row.HighWatermark
	if f.client.options.ReadCommitted {
		end = row.LastStableOffset
	}
	k.deliver(Fetched{Records: records, HighWatermark: row.HighWatermark, End: end, Position: position, LeaderEpoch: k.lastEpoch(), FromFollower: k.follower != ""})
	return nil
}
