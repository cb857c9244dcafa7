package group

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// hurrying is a clock for which everything takes long.
type hurrying struct{ now env.Time }

func (h *hurrying) Now() env.Time { h.now = h.now.Add(matchingTime / 2); return h.now }
func (*hurrying) WallMs() int64   { return 0 }

func TestASlowPatternIsMatchedOverSeveralHeartbeats(t *testing.T) {
	s, in, rounds := newTable(t), newInterests(), 1
	for _, name := range []string{"a", "b", "c", "d"} {
		s.setTopic(t, name, 1)
	}
	for in.subscribe(&profile{pattern: "[a-z]"}, 1); !in.resolve(s.image, &hurrying{}); rounds++ {
		if !in.covers("other") || rounds > 9 {
			t.Fatalf("after %d rounds it is sure of a topic, or still not done", rounds)
		}
		if rounds == 1 {
			s.setTopic(t, "e", 1)
		}
	}
	if got := in.matches("[a-z]"); rounds < 3 || len(got) != 6 || in.covers("other") {
		t.Errorf("it has matched %v in %d rounds", got, rounds)
	}
}

func TestALargeGroupIsDeletedInBoundedBatches(t *testing.T) {
	const offsets = 2000
	s, id := newTable(t), strings.Repeat("g", maxNameBytes)
	g := s.coordinator.newGroup(id)
	for index := range int32(offsets) {
		g.offsets[kafka.TopicPartition{Topic: "t", Partition: index}] = offset{}
	}
	s.coordinator.Serve(s.image, &Call{Group: id, Request: &kmsg.DeleteGroupsRequest{}})
	outcomes, records := s.coordinator.Outcomes(), int32(0)
	for i, o := range outcomes {
		if records += o.Records.Count(); o.Records.Size() > 2*maxTombstoneBytes || len(o.Replies) > 0 != (i == len(outcomes)-1) {
			t.Errorf("batch %d of %d has %d bytes and %d replies", i, len(outcomes), o.Records.Size(), len(o.Replies))
		}
	}
	if records < offsets {
		t.Errorf("there are only %d tombstones", records)
	}
}

func TestClassicMembersOfAConsumerGroupFitOneRecord(t *testing.T) {
	s := newTable(t)
	s.actors["a"], s.actors["b"] = &actor{}, &actor{}
	s.coordinator.Serve(s.image, &Call{Group: "g", Request: s.request(t, "a", "beat", nil)})
	for _, want := range []kafka.Code{kafka.None, kafka.GroupMaxSizeReached} {
		req := s.request(t, "b", "join", nil).(*kmsg.JoinGroupRequest)
		req.Protocols = append(req.Protocols, kmsg.JoinGroupRequestProtocol{Name: "large", Metadata: make([]byte, maxGroupBytes/2)})
		call := &Call{Group: "g", Request: req}
		s.coordinator.Serve(s.image, call)
		if got := kafka.Code(call.Response.(*kmsg.JoinGroupResponse).ErrorCode); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
