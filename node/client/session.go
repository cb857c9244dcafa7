package client

import (
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A session is the client's copy of what a broker remembers of its fetches, so
// that a request need only say what changed (KIP-227).
type session struct {
	address   string
	id, epoch int32  // both zero until the broker has made one
	slots     []slot // as of the last request
	wanted    []slot // for the next
	busy      bool
}

// A slot is a cursor as a request described it.
type slot struct {
	*cursor
	offset int64
	leader route
}

func (s slot) samePlace(other slot) bool {
	return s.partition.Topic == other.partition.Topic && s.partition.Index == other.partition.Index
}

func (s *session) setBusy(busy bool) {
	s.busy = busy
	for _, slot := range s.slots {
		slot.busy = busy
	}
}

// advance takes the session id of a reply. Zero means that there is no session.
func (s *session) advance(id int32) {
	s.id, s.epoch = id, s.epoch%math.MaxInt32+1
	if id == 0 {
		s.epoch = 0
	}
}

// describe writes the difference between the slots and what is wanted, which
// then becomes the slots.
func (s *session) describe(request *kmsg.FetchRequest, options *Options) {
	// A session cannot follow a name to another topic, or switch between names and ids.
	for _, old := range s.slots {
		if slices.ContainsFunc(s.wanted, func(w slot) bool { return w.samePlace(old) && w.leader.topicID != old.leader.topicID }) {
			s.epoch = 0
		}
	}
	if s.epoch == 0 {
		s.slots = nil
	}
	request.SessionID, request.SessionEpoch = s.id, s.epoch
	if options.NoFetchSessions {
		request.SessionEpoch = -1
	}
	for _, old := range s.slots {
		if !slices.ContainsFunc(s.wanted, old.samePlace) {
			request.ForgottenTopics = append(request.ForgottenTopics, kmsg.FetchRequestForgottenTopic{
				Topic: old.partition.Topic, TopicID: old.leader.topicID, Partitions: []int32{old.partition.Index},
			})
		}
	}
	for _, w := range s.wanted {
		if w.leader.topicID == (TopicID{}) {
			request.Version = lastVersionWithNames
		}
		if !slices.Contains(s.slots, w) {
			addPartition(request, w, options.FetchPartitionMaxBytes)
		}
	}
	s.slots, s.wanted = s.wanted, nil
}

// addPartition keeps the order of the slots, in which the broker spends its
// byte budget, so a topic may appear more than once.
func addPartition(request *kmsg.FetchRequest, s slot, maxBytes int32) {
	if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != s.partition.Topic {
		request.Topics = append(request.Topics, kmsg.FetchRequestTopic{Topic: s.partition.Topic, TopicID: s.leader.topicID})
	}
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset = s.partition.Index, s.offset
	partition.CurrentLeaderEpoch, partition.PartitionMaxBytes = s.leader.leaderEpoch, maxBytes
	topic := &request.Topics[len(request.Topics)-1]
	topic.Partitions = append(topic.Partitions, partition)
}
