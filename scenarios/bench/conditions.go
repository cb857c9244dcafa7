package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"odradek/scenarios/internal/rig"
)

// measureConditions has the rows in which one thing is harder than in the main ones.
func (s *session) measureConditions() error {
	return inTurn(s.cluster.Start, s.measureTLS, s.measureSyncs, s.measureCrowd, s.measureKafkasTools)
}

// measureTLS goes on to read what it has written from a cold disk, in plain text.
func (s *session) measureTLS() error {
	w := mediumBatches()
	w.name += " over TLS"
	plain, err := s.newTopic(w.producers)
	if err != nil {
		return err
	}
	secure := plain
	secure.ways = slices.Repeat([]dialer{s.secure}, w.producers)
	if err := s.measureProduceTo(secure, w); err != nil {
		return err
	}
	if err := s.measureFetch("fetch over TLS", secure, w); err != nil {
		return err
	}
	return s.measureColdReader(plain, w)
}

// measureColdReader times single records while others read a topic that is not in the page cache.
func (s *session) measureColdReader(old topic, w workload) error {
	reading, stop := context.WithCancel(context.Background())
	ended := make(chan error)
	syscall.Sync()
	go func() {
		var err error
		for err == nil && reading.Err() == nil {
			if err = evict(s.cluster.Nodes[0], old); err == nil {
				_, err = readBack(old, w, rounds)
			}
		}
		ended <- err
	}()
	err := s.measureLatencyAs("end to end beside cold readers")
	stop()
	return errors.Join(err, <-ended)
}

// evict takes a topic's synced segments out of the page cache.
func evict(node *rig.Broker, t topic) error {
	segments, err := filepath.Glob(filepath.Join(node.DataDir, t.Name+"-*", "*.log"))
	if len(segments) == 0 {
		return errors.Join(err, fs.ErrNotExist)
	}
	for _, path := range segments {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// measureSyncs has four producers on each partition, so that they can share syncs.
func (s *session) measureSyncs() error {
	w := smallRecords()
	w.name, w.requests = w.name+" with flush.messages=1", 300
	t, err := s.newTopic(w.producers/4, "flush.messages", "1")
	if err != nil {
		return err
	}
	return s.measureProduceTo(t, w)
}

func (s *session) measureCrowd() error {
	w := smallRecords()
	w.name, w.producers, w.requests = w.name+" on 1,000 connections", 1000, 100
	t, err := s.newTopic(10)
	if err != nil {
		return err
	}
	return s.measureProduceTo(t, w)
}

// measureKafkasTools lets Kafka's own load generators write and read. They take
// most of the machine, so the broker's CPU says more than the time.
func (s *session) measureKafkasTools() error {
	const millions = 5
	t, err := s.newTopic(4)
	if err != nil {
		return err
	}
	for _, tool := range []struct {
		class string
		args  []string
	}{{"ProducerPerformance", []string{"--record-size", "100", "--throughput", "-1"}}, {"ConsumerPerformance", nil}} {
		args := append(slices.Clip(tool.args), "--bootstrap-server", s.cluster.Addresses(), "--topic", t.Name, "--num-records", strconv.Itoa(millions*1e6))
		wall, cpu := time.Duration(math.MaxInt64), time.Duration(math.MaxInt64)
		for range 3 {
			var output string
			took, used, err := s.timed(func() (err error) {
				output, err = rig.Output(rig.ApacheKafka.JavaWith([]string{"-Xmx512m"}, s.dir, "org.apache.kafka.tools."+tool.class, args...))
				return err
			})
			if err != nil || strings.Contains(output, "WARNING") {
				return errors.Join(err, fmt.Errorf("%s said: %s", tool.class, output))
			}
			wall, cpu = min(wall, took), min(cpu, used)
		}
		s.note("Kafka's "+tool.class+", CPU ms a million records", milliseconds(cpu)/millions)
		s.note("Kafka's "+tool.class+", wall ms a million records", milliseconds(wall)/millions)
	}
	return nil
}
