package protocol

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
)

// forever is a wait that ends only when the test has failed.
const forever = 600_000

type fetched = map[int32][]int64

var fetchBehaviours = map[string]behaviour{
	"the batch that holds an offset comes back as it was sent, at every version": func(c *client) {
		topic, second := c.topic(1), batch("c", "d", "e")
		c.append(topic, 0, batch("a", "b"), second)
		second.FirstOffset, second.PartitionLeaderEpoch = 2, 0
		for v := range c.versions(4, 18) {
			want := kmsg.NewFetchResponseTopicPartition()
			if want.HighWatermark, want.LastStableOffset, want.RecordBatches = 5, 5, second.Bytes(); v >= 5 {
				want.LogStartOffset = 0
			}
			req := topic.Fetch(v, 3)
			expect(c, "rows", c.fetch(req), []kmsg.FetchResponseTopicPartition{want})
			req.IsolationLevel = 1
			expect(c, "rows of read_committed", c.fetch(req), []kmsg.FetchResponseTopicPartition{want})
		}
	},

	"errors are per partition and end the wait": func(c *client) {
		topic := c.topic(4)
		req := topic.Fetch(12, 0, 1, -1, 0, 0)
		req.MaxWaitMillis, req.Topics[0].Partitions[3].CurrentLeaderEpoch = forever, 1
		got := map[int32]int16{}
		for _, row := range c.fetch(req) {
			got[row.Partition] = row.ErrorCode
		}
		outside := kerr.OffsetOutOfRange.Code
		expect(c, "codes", got, map[int32]int16{0: 0, 1: outside, 2: outside, 3: kerr.UnknownLeaderEpoch.Code, 4: kerr.UnknownTopicOrPartition.Code})

		absent := rawclient.Topic{Name: newName(), ID: [16]byte{9}}
		c.expectCode("by name", c.fetch(absent.Fetch(12, 0))[0].ErrorCode, kerr.UnknownTopicOrPartition)
		c.expectCode("by id", c.fetch(absent.Fetch(13, 0))[0].ErrorCode, kerr.UnknownTopicID)
	},

	"one budget covers all partitions, and only the first batch may exceed it": func(c *client) {
		topic, big := c.topic(4), batch(strings.Repeat("x", 1000))
		for partition := range int32(3) {
			c.append(topic, partition+1, big, big)
		}
		size := int32(len(big.Bytes()))
		for _, limits := range []struct {
			all, each int32
			want      fetched
		}{
			{1, 1 << 20, fetched{0: nil, 1: {1}, 2: nil, 3: nil}},
			{1 << 20, 1, fetched{0: nil, 1: {1}, 2: nil, 3: nil}},
			{0, 0, fetched{0: nil, 1: {1}, 2: nil, 3: nil}},
			{3 * size, 1 << 20, fetched{0: nil, 1: {1, 2}, 2: {1}, 3: nil}},
			{1 << 20, size, fetched{0: nil, 1: {1}, 2: {1}, 3: {1}}},
		} {
			req := topic.Fetch(12, 0, 0, 0, 0)
			req.MaxBytes = limits.all
			for i := range req.Topics[0].Partitions {
				req.Topics[0].Partitions[i].PartitionMaxBytes = limits.each
			}
			expect(c, "batches", ends(c.fetch(req)), limits.want)
		}
	},

	"a long poll waits for its bytes, and holds back the replies behind it": func(c *client) {
		topic := c.topic(2)
		poll, behind := topic.Fetch(12, 0, 0), topic.ListOffsets(7, -1, 1)
		poll.MaxWaitMillis, poll.MinBytes = forever, int32(len(batch("a").Bytes()))+1
		c.must(c.conn.Send(poll, behind))
		producer := c.another()
		producer.append(topic, 0, batch("a"))
		producer.append(topic, 1, batch("b"))
		expect(c, "batches", ends(rows(receive[*kmsg.FetchResponse](c, poll))), fetched{0: {1}, 1: {1}})
		expect(c, "the later answer", receive[*kmsg.ListOffsetsResponse](c, behind).Topics[0].Partitions[0].Offset, 1)
	},

	"a long poll ends with what there is": func(c *client) {
		topic := c.topic(2)
		c.append(topic, 1, batch("a"))
		poll := topic.Fetch(12, 0, 0)
		poll.MaxWaitMillis, poll.MinBytes = 30, 1<<20
		expect(c, "batches", ends(c.fetch(poll)), fetched{0: nil, 1: {1}})
	},

	"a long poll does not wait at the end of a closed segment": func(c *client) {
		topic, big := c.topic(1, "segment.bytes", "1048576"), batch(strings.Repeat("x", 600_000))
		c.append(topic, 0, big, big)
		poll := topic.Fetch(12, 0)
		poll.MaxWaitMillis, poll.MinBytes = forever, 700_000
		expect(c, "batches", ends(c.fetch(poll)), fetched{0: {1}})
	},

	"a long poll ends when its topic is deleted": func(c *client) {
		topic := c.topic(1)
		poll := topic.Fetch(13, 0)
		poll.MaxWaitMillis = forever
		c.must(c.conn.Send(poll))
		call[*kmsg.DeleteTopicsResponse](c.another(), deleteTopics(5, topic.Name))
		if row := rows(receive[*kmsg.FetchResponse](c, poll))[0]; !kerr.IsRetriable(kerr.ErrorForCode(row.ErrorCode)) {
			c.Errorf("got %+v", row)
		}
	},

	"a session reports only news, at every version": func(c *client) {
		for v := range c.versions(7, 18) {
			topic := c.topic(3)
			s := c.openSession(topic, v, 3)
			expect(c, "nothing new", s.next(topic.Fetch(v)), fetched{})
			c.append(topic, 1, batch("a"))
			expect(c, "new records", s.next(topic.Fetch(v)), fetched{1: {1}})
			expect(c, "until the offset moves", s.next(topic.Fetch(v)), fetched{1: {1}})
			moved := topic.Fetch(v, 0, 1)
			moved.ForgottenTopics = []kmsg.FetchRequestForgottenTopic{{Topic: topic.Name, TopicID: topic.ID, Partitions: []int32{2}}}
			expect(c, "caught up", s.next(moved), fetched{})

			poll := s.stamp(topic.Fetch(v))
			poll.MaxWaitMillis = forever
			c.must(c.conn.Send(poll))
			producer := c.another()
			producer.append(topic, 2, batch("forgotten"))
			producer.append(topic, 0, batch("b"))
			expect(c, "an idle partition wakes", ends(rows(receive[*kmsg.FetchResponse](c, poll))), fetched{0: {1}})
		}
	},

	"a session takes turns when the budget is small": func(c *client) {
		topic := c.topic(3)
		s := c.openSession(topic, 12, 3)
		for partition := range int32(3) {
			c.append(topic, partition, batch("a"))
		}
		var served []int32
		for range 3 {
			req := topic.Fetch(12)
			req.MaxBytes = 1
			for partition, batches := range s.next(req) {
				served = append(served, slices.Repeat([]int32{partition}, len(batches))...)
			}
		}
		expect(c, "served", slices.Sorted(slices.Values(served)), []int32{0, 1, 2})
	},

	"a session refuses a wrong id, epoch or way of naming topics": func(c *client) {
		topic := c.topic(1)
		s := c.openSession(topic, 12, 1)
		try := func(version int16, id, epoch int32) int16 {
			req := topic.Fetch(version)
			req.SessionID, req.SessionEpoch = id, epoch
			return call[*kmsg.FetchResponse](c, req).ErrorCode
		}
		c.expectCode("id", try(12, s.id^1, 1), kerr.FetchSessionIDNotFound)
		c.expectCode("epoch", try(12, s.id, 2), kerr.InvalidFetchSessionEpoch)
		c.expectCode("topic ids", try(13, s.id, 1), kerr.FetchSessionTopicIDError)
		c.expectCode("closing it", try(12, s.id, -1), nil)
		c.expectCode("closed", try(12, s.id, 1), kerr.FetchSessionIDNotFound)
	},

	"a fetcher that is past the end of its epoch is told where that is": func(c *client) {
		topic := c.topic(1)
		c.append(topic, 0, batch("a", "b"))
		req := topic.Fetch(12, 5)
		req.MaxWaitMillis, req.Topics[0].Partitions[0].LastFetchedEpoch = forever, 0
		expect(c, "divergence", c.fetch(req)[0].DivergingEpoch, kmsg.FetchResponseTopicPartitionDivergingEpoch{Epoch: 0, EndOffset: 2})
		req.Topics[0].Partitions[0].LastFetchedEpoch = 1
		c.expectCode("an epoch from the future", c.fetch(req)[0].ErrorCode, kerr.OffsetOutOfRange)
	},

	"zstd is served to old versions too": func(c *client) {
		for _, compression := range []string{"producer", "zstd"} {
			topic := c.topic(1, "compression.type", compression)
			c.append(topic, 0, batch("a").Compressed(kgo.ZstdCompression()))
			c.expectCode(compression, c.fetch(topic.Fetch(9, 0))[0].ErrorCode, nil)
		}
	},
}

type session struct {
	c         *client
	id, epoch int32
}

func (c *client) openSession(topic rawclient.Topic, version int16, partitions int) *session {
	c.Helper()
	req := topic.Fetch(version, make([]int64, partitions)...)
	req.SessionEpoch = 0
	resp := call[*kmsg.FetchResponse](c, req)
	if resp.SessionID == 0 || len(rows(resp)) != partitions {
		c.Fatalf("got %+v", resp)
	}
	return &session{c: c, id: resp.SessionID}
}

func (s *session) stamp(req *kmsg.FetchRequest) *kmsg.FetchRequest {
	s.epoch++
	req.SessionID, req.SessionEpoch = s.id, s.epoch
	return req
}

func (s *session) next(req *kmsg.FetchRequest) fetched {
	s.c.Helper()
	resp := call[*kmsg.FetchResponse](s.c, s.stamp(req))
	if resp.ErrorCode != 0 || resp.SessionID != s.id {
		s.c.Fatalf("got %+v", resp)
	}
	return ends(rows(resp))
}
