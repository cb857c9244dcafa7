package main

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

const (
	partitionsPerTopic = 100
	topicsPerRequest   = 10
	// scalePatience only ends a run that would otherwise hang.
	scalePatience = 15 * time.Minute
)

// An estate is many topics of the same size.
type estate struct {
	cluster *rig.Cluster
	topics  []rawclient.Topic
}

func (e *estate) create(partitions int) error {
	return together(plainly(e.cluster.Brokers[:1]), func(conn *rawclient.Conn, _ int32) error {
		for len(e.topics)*partitionsPerTopic < partitions {
			req := rawclient.CreateTopics(7)
			for i := range topicsPerRequest {
				req.Topics = append(req.Topics, rawclient.NewTopic(fmt.Sprint("many-", len(e.topics)+i), partitionsPerTopic))
				req.Topics[i].ReplicationFactor = int16(len(e.cluster.Brokers))
			}
			resp, err := rawclient.Call[*kmsg.CreateTopicsResponse](conn, req)
			if err != nil {
				return err
			}
			for _, t := range resp.Topics {
				if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
					return err
				}
				e.topics = append(e.topics, rawclient.Topic{Name: t.Topic, ID: t.TopicID})
			}
		}
		return nil
	})
}

// write returns when each partition has acknowledged a record, at one of these brokers.
func (e *estate) write(brokers []*rig.Broker) error {
	var conns []*rawclient.Conn
	for _, dial := range plainly(brokers) {
		conn, err := dial()
		if err != nil {
			return err
		}
		defer conn.Close() //nolint:errcheck // all is acknowledged
		conns = append(conns, conn)
	}
	deadline := time.Now().Add(scalePatience)
	for _, t := range e.topics {
		req := t.Produce(produceVersion, 0, smallRecords().batch.Bytes())
		rows := &req.Topics[0].Partitions
		for partition := int32(1); partition < partitionsPerTopic; partition++ {
			*rows = append(*rows, kmsg.ProduceRequestTopicPartition{Partition: partition, Records: (*rows)[0].Records})
		}
		for attempt := 0; len(*rows) > 0; attempt++ {
			if attempt >= len(conns) {
				time.Sleep(5 * time.Millisecond)
			}
			resp, err := rawclient.Call[*kmsg.ProduceResponse](conns[attempt%len(conns)], req)
			if err != nil || time.Now().After(deadline) {
				return errors.Join(err, fmt.Errorf("%d partitions of %s take no record", len(*rows), t.Name))
			}
			for _, answer := range resp.Topics[0].Partitions {
				*rows = slices.DeleteFunc(*rows, func(row kmsg.ProduceRequestTopicPartition) bool {
					return answer.ErrorCode == 0 && row.Partition == answer.Partition
				})
			}
		}
	}
	return nil
}

func (s *session) measurePartitions(partitions int) error {
	e := &estate{cluster: s.cluster}
	write := func() error { return e.write(s.cluster.Brokers) }
	stop := func() error {
		began := time.Now()
		defer func() { s.note("a clean stop, ms", milliseconds(time.Since(began))) }()
		return s.cluster.Stop()
	}
	syscall.Sync()
	return inTurn(
		func() error {
			return s.noteTimed("create and write to each", func() error { return errors.Join(e.create(partitions), write()) })
		},
		s.noteIdle,
		func() error { return s.noteRestart("after kill -9, start and write to each", s.kill, write) },
		func() error {
			return s.noteRestart("after a clean stop, start and write to each", stop, write)
		},
	)
}

// measureFailover kills the controller, which also leads a third of the partitions.
func (s *session) measureFailover(partitions int) error {
	e := &estate{cluster: s.cluster}
	if err := inTurn(func() error { return e.create(partitions) }, func() error { return e.write(s.cluster.Brokers) }, func() error { return awaitIdle(s.cluster) }); err != nil {
		return err
	}
	victim, err := s.cluster.AwaitQuorum()
	if err != nil {
		return err
	}
	syscall.Sync()
	began := time.Now()
	victim.Kill()
	err = e.write(slices.DeleteFunc(slices.Clone(s.cluster.Brokers), func(b *rig.Broker) bool { return b == victim }))
	s.note("after kill -9 of one of 3 replicas, write to each, ms", milliseconds(time.Since(began)))
	return err
}
