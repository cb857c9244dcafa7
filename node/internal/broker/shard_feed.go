package broker

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
	"odradek/node/internal/wire"
)

const (
	// feedVersion is the first Fetch that carries the follower's broker epoch.
	feedVersion = 15
	// feedComplaintInterval limits the warnings about one leader, or one partition.
	feedComplaintInterval = 30 * time.Second
)

// A feed is a shard's fetches from one leader: one link, one session, and one
// fetch at a time. A request names only the partitions that have changed.
type feed struct {
	leader     kafka.BrokerID
	partitions map[partitionKey]*partition
	changed    []*partition
	forgotten  []partitionKey

	link                    *peer.Link
	sessionID, sessionEpoch int32
	fetching, nudged        bool
	// deadline is for the reply, or after a failure for the next attempt.
	deadline      env.Time
	backoff       time.Duration
	nextComplaint env.Time

	request  kmsg.FetchRequest // these two are kept for their memory
	response kmsg.FetchResponse
}

func newFeed(leader kafka.BrokerID) *feed {
	return &feed{leader: leader, partitions: map[partitionKey]*partition{}, deadline: env.Never}
}

// list puts a partition into the next request.
func (f *feed) list(p *partition) {
	p.asked = false
	f.remind(p)
}

// drop takes a partition out of the session, until it is listed again.
func (f *feed) drop(p *partition) { p.asked, f.forgotten = false, append(f.forgotten, p.key) }

// remind is list for a partition whose end is as it was, so that the reply under way still counts.
func (f *feed) remind(p *partition) {
	if !p.listed {
		p.listed, f.changed = true, append(f.changed, p)
	}
}

func (s *shard) fetchFromLeaders() {
	s.feeds = slices.DeleteFunc(s.feeds, func(f *feed) bool {
		switch {
		case len(f.partitions) == 0:
			f.link.Close()
			return true
		case f.fetching && len(f.changed) > 0 && !f.nudged:
			f.nudged = true
			f.link.Send(peer.Nudge, nil)
		case f.deadline == env.Never && s.state < closing:
			s.fetch(f)
		}
		return false
	})
}

// fetch sends the next request, unless there is a reason to wait.
func (s *shard) fetch(f *feed) {
	// Asking for an offset acknowledges all before it, so flush.messages comes first.
	if slices.ContainsFunc(f.changed, func(p *partition) bool { return p.feed == f && p.replica.Flushed() < p.replica.EndOffset() }) {
		return
	}
	req, cluster := &f.request, &s.settings.Cluster
	*req = kmsg.FetchRequest{
		Version: feedVersion, ReplicaState: kmsg.FetchRequestReplicaState{ID: int32(s.broker.id), Epoch: int64(s.life)},
		MaxWaitMillis: int32(cluster.FetchWait.Milliseconds()), MinBytes: cluster.FetchMinBytes, MaxBytes: cluster.FetchResponseBytes,
		SessionID: f.sessionID, SessionEpoch: f.sessionEpoch, Rack: s.settings.Rack, Topics: req.Topics[:0],
	}
	f.takeChanges(req, cluster.FetchMaxBytes)
	if f.sessionID == 0 && len(req.Topics) == 0 { // all are backing off
		return
	}
	if f.link == nil {
		f.link = s.dialer.Dial(s.addressOf(f.leader))
	}
	f.link.Request(req)
	f.fetching, f.nudged, f.deadline = true, false, s.env.Clock.Now().Add(cluster.FetchWait+cluster.FetchTimeout)
}

func (s *shard) addressOf(id kafka.BrokerID) string {
	return s.image.Broker(id).AddressFor(s.settings.Cluster.InterBrokerListener)
}

func (f *feed) takeChanges(req *kmsg.FetchRequest, maxBytes int32) {
	for _, p := range f.changed {
		if p.feed != f || !p.listed {
			continue
		}
		if n := len(req.Topics); n == 0 || req.Topics[n-1].TopicID != p.key.topic {
			req.Topics = slices.Grow(req.Topics, 1)[:n+1]
			req.Topics[n] = kmsg.FetchRequestTopic{TopicID: p.key.topic, Partitions: req.Topics[n].Partitions[:0]}
		}
		row := kmsg.NewFetchRequestTopicPartition()
		row.Partition, row.CurrentLeaderEpoch, row.PartitionMaxBytes = p.key.index, int32(p.epoch()), maxBytes
		row.FetchOffset, row.LastFetchedEpoch = int64(p.replica.EndOffset()), int32(p.replica.LastEpoch())
		p.toldStart, p.toldCopy = p.replica.DurableStart(), p.copy()
		row.LogStartOffset = int64(p.toldStart)
		p.toldCopy.Tag(&row)
		t := &req.Topics[len(req.Topics)-1]
		t.Partitions, p.listed, p.asked = append(t.Partitions, row), false, true
	}
	for _, key := range f.forgotten {
		if p := f.partitions[key]; f.sessionID != 0 && (p == nil || !p.asked) {
			req.ForgottenTopics = append(req.ForgottenTopics, kmsg.FetchRequestForgottenTopic{TopicID: key.topic, Partitions: []int32{key.index}})
		}
	}
	clear(f.changed)
	f.changed, f.forgotten = f.changed[:0], f.forgotten[:0]
}

// fed reads what has arrived on a feed's link.
func (s *shard) fed(conn env.Conn) {
	at := slices.IndexFunc(s.feeds, func(f *feed) bool { return f.link.Owns(conn) })
	if at < 0 {
		return
	}
	for f := s.feeds[at]; ; {
		body, err := f.link.Receive()
		if body != nil {
			err = s.takeReply(f, body)
		}
		if err != nil {
			s.restartFeed(f, err)
		}
		if body == nil || err != nil {
			return
		}
	}
}

func (s *shard) takeReply(f *feed, body []byte) error {
	resp := &f.response
	// The reply's header ends with its tags, of which there are none.
	if resp.Version = feedVersion; !f.fetching || len(body) == 0 || resp.ReadFrom(body[1:]) != nil {
		return errors.New("the reply is malformed")
	}
	if resp.ErrorCode != 0 {
		return &kafka.Error{Code: kafka.Code(resp.ErrorCode), Message: "the leader refuses the session"}
	}
	f.fetching, f.deadline, f.backoff = false, env.Never, 0
	if f.sessionID, f.sessionEpoch = resp.SessionID, f.sessionEpoch%math.MaxInt32+1; f.sessionID == 0 {
		f.sessionEpoch = wire.NewSession // the leader ends one that follows nothing
	}
	for _, t := range resp.Topics {
		for i := range t.Partitions {
			row := &t.Partitions[i]
			if p := f.partitions[partitionKey{t.TopicID, row.Partition}]; p != nil && p.asked {
				s.replicate(p, row)
			}
			row.RecordBatches, row.UnknownTags = nil, kmsg.Tags{}
		}
	}
	return nil
}

// restartFeed drops the link with its session, and starts anew after a pause.
func (s *shard) restartFeed(f *feed, why error) {
	now := s.env.Clock.Now()
	f.link.Close()
	f.link, f.fetching, f.sessionID, f.sessionEpoch = nil, false, 0, wire.NewSession
	f.backoff = s.nextBackoff(f.backoff)
	f.deadline = now.Add(f.backoff)
	for _, key := range slices.SortedFunc(maps.Keys(f.partitions), partitionKey.compare) {
		p := f.partitions[key]
		p.retryAt = 0
		f.list(p)
	}
	// A leader that has died is replaced sooner than this.
	if f.backoff >= min(s.settings.Cluster.FetchBackoff, time.Second/2) && now >= f.nextComplaint {
		f.nextComplaint = now.Add(feedComplaintInterval)
		s.env.Log.Warn("cannot fetch from a leader", "leader", f.leader, "address", s.addressOf(f.leader), "partitions", len(f.partitions), "error", why)
	}
}

func (s *shard) expireFeed(f *feed, now env.Time) {
	switch {
	case now < f.deadline:
	case f.fetching:
		s.restartFeed(f, errors.New("no reply within replica.socket.timeout.ms"))
	default:
		f.deadline = env.Never
	}
}
