package main

import (
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// measureConnections keeps them all open, and sends on each in turn.
func (s *session) measureConnections(count int) error {
	t, err := s.newTopic(1)
	if err != nil {
		return err
	}
	var conns []*rawclient.Conn
	defer func() {
		for _, conn := range conns {
			_ = conn.Close() // the figures matter more
		}
	}()
	req := t.Produce(produceVersion, 0, smallRecords().batch.Bytes())
	call := func(conn *rawclient.Conn) error { return errors.Join(conn.Send(req), acknowledged(conn, req)) }
	open := func() error {
		for range count {
			conn, err := t.ways[0]()
			if err != nil {
				return err
			}
			if conns = append(conns, conn); call(conn) != nil {
				return fmt.Errorf("connection %d is not served; is ulimit -n twice their number?", len(conns))
			}
		}
		return nil
	}
	use := func() error {
		for _, conn := range slices.Repeat(conns, 10) {
			if err := call(conn); err != nil {
				return err
			}
		}
		return nil
	}
	return inTurn(
		func() error { return s.noteTimed("open, and produce on each", open) },
		func() error { return s.noteTimed("produce ten times on each", use) },
		s.noteIdle,
	)
}

// measureManyGroups gives each group one member of the consumer protocol, which commits ten offsets.
func (s *session) measureManyGroups(count int) error {
	t, err := s.newTopic(10)
	if err != nil {
		return err
	}
	eachGroup := func(do func(conn *rawclient.Conn, group string) error) func() error {
		return func() error {
			var next atomic.Int64
			return together(slices.Repeat(t.ways[:1], 16), func(conn *rawclient.Conn, _ int32) (err error) {
				for i := next.Add(1); i <= int64(count) && err == nil; i = next.Add(1) {
					err = rig.Await(func() error { return do(conn, fmt.Sprint("group-", i)) })
				}
				return err
			})
		}
	}
	return inTurn(
		func() error { return together(t.ways[:1], (&crowd{group: "first"}).awaitCoordinator) },
		func() error { return s.noteTimed("join and commit", eachGroup(t.joinAndCommit)) },
		s.noteIdle,
		func() error {
			return s.noteRestart("after kill -9, start and fetch their offsets", s.kill, eachGroup(t.fetchOffsets))
		},
	)
}

func (t topic) joinAndCommit(conn *rawclient.Conn, group string) error {
	joined, err := rawclient.Call[*kmsg.ConsumerGroupHeartbeatResponse](conn, &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: group, MemberID: "member", RebalanceTimeoutMillis: 300_000,
		SubscribedTopicNames: []string{t.Name}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	})
	if err != nil || joined.ErrorCode != 0 {
		return errors.Join(err, errors.New("the member is not let in"))
	}
	offsets := kmsg.OffsetCommitRequestTopic{Topic: t.Name}
	for partition := range int32(len(t.leaders)) {
		offsets.Partitions = append(offsets.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: partition, LeaderEpoch: -1})
	}
	committed, err := rawclient.Call[*kmsg.OffsetCommitResponse](conn, &kmsg.OffsetCommitRequest{
		Version: 9, Group: group, MemberID: "member", Generation: joined.MemberEpoch, Topics: []kmsg.OffsetCommitRequestTopic{offsets},
	})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode)
}

func (t topic) fetchOffsets(conn *rawclient.Conn, group string) error {
	resp, err := rawclient.Call[*kmsg.OffsetFetchResponse](conn, &kmsg.OffsetFetchRequest{Version: 7, Group: group})
	if err == nil && (len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != len(t.leaders)) {
		err = errors.Join(kerr.ErrorForCode(resp.ErrorCode), fmt.Errorf("%s lacks its offsets", group))
	}
	return err
}
