package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

// rounds is how often a throughput is measured. The best counts, as the first
// ones warm the JVM and a disturbance can only add time.
const rounds = 6

// A session is the measuring of one node or of one cluster.
type session struct {
	subject string
	cluster *rig.Cluster
	prefix  string // of its figures' names
	dir     string
	topics  int
	figures []figure
}

func (s *session) note(name string, value float64) {
	s.noteWithin(name, value, math.Inf(1))
}

// noteWithin is for a figure that Odradek must keep within a limit, whatever Kafka's is.
func (s *session) noteWithin(name string, value, limit float64) {
	log.Printf("%s: %s: %.1f", s.subject, s.prefix+name, value)
	s.figures = append(s.figures, figure{s.prefix + name, value, limit})
}

func smallRecords() workload {
	return workload{name: "1 x 100 B", batch: orders(1, 100, kgo.NoCompression()), producers: 16, inFlight: 1, requests: 5000}
}

func mediumBatches() workload {
	return workload{name: "16 KiB", batch: orders(128, 120, kgo.NoCompression()), producers: 4, inFlight: 5, requests: 4000}
}

func (s *session) measureAll() error {
	if len(s.cluster.Nodes) == 1 {
		return s.measureNode()
	}
	return s.measureCluster()
}

func (s *session) measureCluster() error {
	if err := s.cluster.Start(); err != nil {
		return err
	}
	for _, w := range []workload{smallRecords(), mediumBatches()} {
		w.requests /= 2 // each is written three times
		if _, err := s.measureProduce(w); err != nil {
			return err
		}
	}
	if err := s.measureLatency(); err != nil {
		return err
	}
	if err := s.measureTransactions(); err != nil {
		return err
	}
	return s.measureOutages()
}

func (s *session) measureNode() error {
	began := time.Now()
	if err := s.cluster.Start(); err != nil {
		return err
	}
	s.note("start, ms", milliseconds(time.Since(began)))
	time.Sleep(3 * time.Second)
	if err := s.noteMemory("idle memory, MiB", "VmRSS"); err != nil {
		return err
	}
	large := workload{name: "256 KiB", batch: orders(256, 1024, kgo.NoCompression()), producers: 4, inFlight: 5, requests: 250}
	var filled topic
	for _, w := range []workload{
		smallRecords(),
		mediumBatches(),
		{name: "64 KiB in lz4", batch: orders(512, 120, kgo.Lz4Compression()), producers: 4, inFlight: 5, requests: 3000},
		large,
	} {
		var err error
		if filled, err = s.measureProduce(w); err != nil {
			return err
		}
	}
	if err := s.measureFetch(filled, large); err != nil {
		return err
	}
	if err := s.measureLatency(); err != nil {
		return err
	}
	if err := s.measureTransactions(); err != nil {
		return err
	}
	if err := s.noteMemory("peak memory, MiB", "VmHWM"); err != nil {
		return err
	}
	return s.measureRestart(large)
}

func (s *session) noteMemory(name, field string) error {
	kib, err := rig.MemoryKiB(s.cluster.Nodes[0].Pid(), field)
	s.note(name, float64(kib)/1024)
	return err
}

// A topic has a replica on every broker, and its leaders are spread over them.
type topic struct {
	rawclient.Topic
	leaders []*rig.Broker // by partition
}

func (s *session) newTopic(partitions int) (t topic, err error) {
	s.topics++
	t.Topic, t.leaders, err = s.cluster.Create(fmt.Sprint("bench-", s.topics), partitions)
	return t, err
}

// together runs clients at once, each with a connection of its own to one of the brokers.
func together(brokers []*rig.Broker, work func(conn *rawclient.Conn, client int32) error) error {
	var group sync.WaitGroup
	errs := make([]error, len(brokers))
	for i, broker := range brokers {
		group.Go(func() {
			conn, err := rawclient.Dial(broker.Address)
			if err == nil {
				err = errors.Join(work(conn, int32(i)), conn.Close())
			}
			errs[i] = err
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

// best returns the least wall time, and the least CPU time of all brokers, of
// rounds that each produce so many bytes.
func (s *session) best(writtenBytes int, round func() error) (wall, cpu time.Duration, err error) {
	wall, cpu = math.MaxInt64, math.MaxInt64
	for range rounds {
		if err := s.prepareMemory(writtenBytes * len(s.cluster.Brokers)); err != nil {
			return 0, 0, err
		}
		before, errBefore := s.cpuTime()
		began := time.Now()
		err := round()
		wall = min(wall, time.Since(began))
		after, errAfter := s.cpuTime()
		if err := errors.Join(errBefore, err, errAfter); err != nil {
			return 0, 0, err
		}
		cpu = min(cpu, after-before)
	}
	return wall, cpu, nil
}

func (s *session) cpuTime() (total time.Duration, err error) {
	for _, node := range s.cluster.Nodes {
		used, err := cpuTime(node.Pid())
		if err != nil {
			return 0, err
		}
		total += used
	}
	return total, nil
}

// prepareMemory ends the last round's write-back, and frees pages that have been
// touched. A virtual machine's first touch of a page costs more than any broker.
func (s *session) prepareMemory(writtenBytes int) error {
	syscall.Sync()
	ballast := filepath.Join(s.dir, "ballast")
	return errors.Join(os.WriteFile(ballast, make([]byte, 2*writtenBytes), 0o600), os.Remove(ballast))
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
