package broker

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/peer"
	"odradek/node/internal/space"
	"odradek/node/internal/vitals"
)

// tallyInterval is how long a connection keeps what it has counted from the monitor.
const tallyInterval = time.Second

// tallying is a connection's counts. A node without http.listener keeps none.
type tallying struct {
	vitals.Counter
	on        bool
	startedAt env.Time // of the latest request
	dueAt     env.Time // or Never while there is nothing to tell
}

// countRequest takes one that has been answered.
func (c *connection) countRequest(name string, startedAt env.Time) {
	if t := &c.tally; t.on {
		now := c.env.Clock.Now()
		t.Request(name, now.Sub(startedAt))
		t.dueAt = min(t.dueAt, now.Add(tallyInterval))
	}
}

func (c *connection) countReply() {
	if c.tally.on && c.header.Key < int16(peer.Hello) {
		c.countRequest(kmsg.NameForKey(c.header.Key), c.tally.startedAt)
	}
}

func (c *connection) countAppends(e *appendErrand) {
	for i := 0; c.tally.on && i < len(e.batches); i++ {
		if a := &e.batches[i]; a.row.Err == nil {
			traffic := c.tally.Topic(a.key.topic)
			traffic.BytesIn, traffic.RecordsIn = traffic.BytesIn+int64(len(a.batch)), traffic.RecordsIn+int64(a.records)
		}
	}
}

func (c *connection) countFetch() {
	switch f := &c.fetcher; {
	case !c.tally.on:
	case f.by.follows():
		c.countRequest("FetchFollower", c.tally.startedAt)
	default:
		c.countRequest("FetchConsumer", c.tally.startedAt)
		for _, entry := range f.current.active {
			if size := entry.read.result.Records.Size; size > 0 {
				c.tally.Topic(entry.read.key.topic).BytesOut += size
			}
		}
	}
}

func (c *connection) sendTally() {
	if t := &c.tally; t.dueAt != env.Never {
		t.dueAt = env.Never
		c.env.Mail.Send(c.broker.monitor, t.Take())
	}
}

func (s *shard) takeCensus(c *vitals.Census) {
	for _, p := range s.sortedPartitions() {
		if p.unavailable == nil {
			c.Replicas = append(c.Replicas, vitals.Replica{
				TopicPartition: p.place.TopicPartition, Dir: p.place.LogDir, SizeBytes: p.replica.SizeBytes(),
				Start: p.replica.StartOffset(), HighWatermark: p.replica.HighWatermark(), End: p.replica.EndOffset(),
				Damaged: slices.ContainsFunc(p.flaws, func(flaw kafka.Offset) bool { return flaw >= p.replica.BaseOffset() }),
			})
		}
	}
	for _, d := range s.dirs {
		if d.failure != nil {
			c.FailedDirs = append(c.FailedDirs, d.path)
		} else if d.Level() != space.Roomy {
			c.FullDirs = append(c.FullDirs, d.path)
		}
	}
	c.Syncs, c.ScrubbedBytes, c.MendedBatches = s.syncs.times, s.scrub.checkedBytes, s.mending.mended
	s.env.Mail.Send(c.From, c)
}
