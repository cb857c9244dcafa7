package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

const (
	groupSize   = 1000 // members, and partitions
	groupRounds = 3
	// classicHeartbeat is the Java client's default.
	classicHeartbeat = 3 * time.Second
)

// A crowd is members that start together. It has settled when each holds one partition.
type crowd struct {
	context.Context
	group   string
	topic   rawclient.Topic
	settle  func()
	content atomic.Int32 // how many hold one
}

func (s *session) measureGroups() error {
	if err := s.cluster.Start(); err != nil {
		return err
	}
	t, err := s.newTopic(groupSize)
	if err != nil {
		return err
	}
	for _, protocol := range []struct {
		name   string
		member func(*crowd, *rawclient.Conn, int32) error
	}{{"classic", (*crowd).classicMember}, {"consumer", (*crowd).consumerMember}} {
		best := time.Duration(math.MaxInt64)
		for round := range groupRounds {
			took, err := s.gather(&crowd{group: fmt.Sprint(protocol.name, round), topic: t.Topic}, protocol.member)
			if best = min(best, took); err != nil {
				return err
			}
		}
		s.note(fmt.Sprintf("%d members of the %s protocol settle, ms", groupSize, protocol.name), milliseconds(best))
	}
	return nil
}

func (s *session) gather(c *crowd, member func(*crowd, *rawclient.Conn, int32) error) (took time.Duration, err error) {
	if err := together(plainly(s.cluster.Brokers), c.awaitCoordinator); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxOutage)
	defer cancel()
	began := time.Now()
	c.Context, c.settle = ctx, sync.OnceFunc(func() { took = time.Since(began); cancel() })
	err = together(slices.Repeat(plainly(s.cluster.Brokers), groupSize), func(conn *rawclient.Conn, number int32) error { return member(c, conn, number) })
	if took == 0 {
		err = errors.Join(err, fmt.Errorf("only %d members of %s have settled", c.content.Load(), c.group))
	}
	return took, err
}

func (c *crowd) awaitCoordinator(conn *rawclient.Conn, _ int32) error {
	return rig.Await(func() error {
		_, findErr := rawclient.Call[*kmsg.FindCoordinatorResponse](conn, &kmsg.FindCoordinatorRequest{CoordinatorKey: c.group})
		resp, err := rawclient.Call[*kmsg.OffsetFetchResponse](conn, &kmsg.OffsetFetchRequest{Version: 7, Group: c.group})
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		return errors.Join(findErr, err)
	})
}

// holds notes that a member has gone from so many partitions to so many.
func (c *crowd) holds(before, after int) int {
	switch {
	case before == 1 && after != 1:
		c.content.Add(-1)
	case before != 1 && after == 1 && c.content.Add(1) == groupSize:
		c.settle()
	}
	return after
}

// rest reports whether the round goes on.
func (c *crowd) rest(d time.Duration) bool {
	select {
	case <-c.Done():
	case <-time.After(d):
	}
	return c.Err() == nil
}

// consumerMember takes up an assignment at once, and says so.
func (c *crowd) consumerMember(conn *rawclient.Conn, number int32) error {
	req := &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: c.group, MemberID: fmt.Sprint("member-", number), RebalanceTimeoutMillis: 300_000,
		SubscribedTopicNames: []string{c.topic.Name}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	for held, pause := 0, time.Duration(0); c.rest(pause); {
		resp, err := rawclient.Call[*kmsg.ConsumerGroupHeartbeatResponse](conn, req)
		if err == nil {
			err = kerr.ErrorForCode(resp.ErrorCode)
		}
		if err != nil {
			return err
		}
		req.MemberEpoch, req.RebalanceTimeoutMillis, req.SubscribedTopicNames, req.Topics = resp.MemberEpoch, -1, nil, nil
		if pause = time.Duration(resp.HeartbeatIntervalMillis) * time.Millisecond; resp.Assignment != nil {
			count := 0
			req.Topics, pause = []kmsg.ConsumerGroupHeartbeatRequestTopic{}, 0
			for _, t := range resp.Assignment.Topics {
				req.Topics, count = append(req.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic(t)), count+len(t.Partitions)
			}
			held = c.holds(held, count)
		}
	}
	return nil
}

// classicMember rebalances eagerly. An assignment is a byte for each partition.
func (c *crowd) classicMember(conn *rawclient.Conn, _ int32) error {
	join := &kmsg.JoinGroupRequest{
		Version: 9, Group: c.group, SessionTimeoutMillis: 45_000, RebalanceTimeoutMillis: 300_000, ProtocolType: "bench",
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "even", Metadata: []byte(c.topic.Name)}},
	}
	for c.Err() == nil {
		joined, err := rawclient.Call[*kmsg.JoinGroupResponse](conn, join)
		if err != nil {
			return err
		}
		if join.MemberID = joined.MemberID; joined.ErrorCode == kerr.MemberIDRequired.Code {
			continue
		}
		if err := errors.Join(kerr.ErrorForCode(joined.ErrorCode), c.liveThrough(conn, joined)); err != nil {
			return err
		}
	}
	return nil
}

// liveThrough returns at the end of a generation.
func (c *crowd) liveThrough(conn *rawclient.Conn, joined *kmsg.JoinGroupResponse) error {
	req := &kmsg.SyncGroupRequest{Version: 4, Group: c.group, Generation: joined.Generation, MemberID: joined.MemberID}
	for i, m := range joined.Members {
		share := make([]byte, (groupSize+i)/len(joined.Members))
		req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: m.MemberID, MemberAssignment: share})
	}
	synced, err := rawclient.Call[*kmsg.SyncGroupResponse](conn, req)
	if err != nil {
		return err
	}
	defer c.holds(c.holds(0, len(synced.MemberAssignment)), 0)
	code := synced.ErrorCode
	for code == 0 && c.rest(classicHeartbeat) {
		beat, err := rawclient.Call[*kmsg.HeartbeatResponse](conn, &kmsg.HeartbeatRequest{Version: 4, Group: c.group, Generation: joined.Generation, MemberID: joined.MemberID})
		if err != nil {
			return err
		}
		code = beat.ErrorCode
	}
	if code == kerr.RebalanceInProgress.Code {
		return nil
	}
	return kerr.ErrorForCode(code)
}
