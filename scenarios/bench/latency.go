package main

import (
	"errors"
	"slices"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

func (s *session) measureLatency() error { return s.measureLatencyAs("end to end") }

// measureLatencyAs times single records from a producer's write to a waiting
// consumer's read. The first half warms the broker.
func (s *session) measureLatencyAs(name string) error {
	const records, pause = 12_000, 200 * time.Microsecond
	topic, err := s.newTopic(1)
	if err != nil {
		return err
	}
	var took []time.Duration
	arrivals := make(chan time.Time, records)
	err = together(slices.Repeat(topic.ways, 2), func(conn *rawclient.Conn, client int32) error {
		if client == 1 {
			defer close(arrivals)
			return consume(conn, topic.Topic, 0, records, func() { arrivals <- time.Now() })
		}
		req := topic.Produce(produceVersion, 0, orders(1, 100, kgo.NoCompression()).Bytes())
		for range records {
			time.Sleep(pause)
			sent := time.Now()
			if err := errors.Join(conn.Send(req), acknowledged(conn, req)); err != nil {
				s.cluster.Kill() // or the consumer would wait for ever
				return err
			}
			took = append(took, (<-arrivals).Sub(sent))
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.noteWarm(name, took)
	return nil
}

// insist sends a record until the broker leads its partition.
func insist(conn *rawclient.Conn, req *kmsg.ProduceRequest) error {
	return rig.Await(func() error { return errors.Join(conn.Send(req), acknowledged(conn, req)) })
}

// measureRestart kills the broker under load, with all that the benchmark has
// written on its disk, and times it until the loaded partitions take a record
// again. The worst try counts. The load is about 100 MB/s: above what the disk
// sustains, any sync waits for the disk's backlog, and that is all one measures.
func (s *session) measureRestart(w workload) error {
	const tries, loadTime = 3, 4 * time.Second
	topic, err := s.newTopic(w.producers)
	if err != nil {
		return err
	}
	w.requests, w.pause = 1000, 10*time.Millisecond
	syscall.Sync()
	var worst time.Duration
	for range tries {
		interrupted := make(chan error)
		go func() { interrupted <- produce(topic, w) }()
		time.Sleep(loadTime)
		killed := time.Now()
		s.cluster.Kill()
		if <-interrupted == nil {
			return errors.New("the load ended before the kill")
		}
		if err := s.cluster.Start(); err != nil {
			return err
		}
		err := together(topic.ways, func(conn *rawclient.Conn, partition int32) error {
			req := topic.Produce(produceVersion, partition, orders(1, 100, kgo.NoCompression()).Bytes())
			return insist(conn, req)
		})
		if err != nil {
			return err
		}
		worst = max(worst, time.Since(killed))
	}
	s.noteWithin("serving again after kill -9 under load, ms", milliseconds(worst), milliseconds(time.Second))
	return nil
}
