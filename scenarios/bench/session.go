package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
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
	subject subject
	cluster *rig.Cluster
	prefix  string // of its figures' names
	dir     string
	topics  int
	figures []figure
	secure  dialer // to a listener with TLS, if the part has asked for one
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

func largeBatches() workload {
	return workload{name: "256 KiB", batch: orders(256, 1024, kgo.NoCompression()), producers: 4, inFlight: 5, requests: 250}
}

func mediumBatches() workload {
	return workload{name: "16 KiB", batch: orders(128, 120, kgo.NoCompression()), producers: 4, inFlight: 5, requests: 4000}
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
	large := largeBatches()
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
	if err := s.measureFetch("fetch", filled, large); err != nil {
		return err
	}
	if err := s.measureLatency(); err != nil {
		return err
	}
	if err := s.noteMemory("peak memory, MiB", "VmHWM"); err != nil || s.subject == floor {
		return err
	}
	if err := s.measureTransactions(); err != nil {
		return err
	}
	return s.measureRestart(large)
}

func (s *session) noteMemory(name, field string) error {
	kib, err := rig.MemoryKiB(s.cluster.Nodes[0].Pid(), field)
	s.note(name, float64(kib)/1024)
	return err
}

// A dialer opens a connection to one broker.
type dialer func() (*rawclient.Conn, error)

func plainly(brokers []*rig.Broker) (dialers []dialer) {
	for _, b := range brokers {
		dialers = append(dialers, func() (*rawclient.Conn, error) { return rawclient.Dial(b.Address) })
	}
	return dialers
}

// A topic has a replica on every broker, and its leaders are spread over them.
type topic struct {
	rawclient.Topic
	leaders []*rig.Broker // by partition
	ways    []dialer      // to them
}

// newTopic takes the names and the values of settings in turn.
func (s *session) newTopic(partitions int, settings ...string) (t topic, err error) {
	s.topics++
	if t.Name = fmt.Sprint("bench-", s.topics); s.subject == floor { // which has every topic
		t.leaders = slices.Repeat(s.cluster.Brokers, partitions)
	} else {
		t.Topic, t.leaders, err = s.cluster.Create(t.Name, partitions, settings...)
	}
	t.ways = plainly(t.leaders)
	return t, err
}

// together runs clients at once, each with a connection of its own.
func together(dialers []dialer, work func(conn *rawclient.Conn, client int32) error) error {
	var group sync.WaitGroup
	errs := make([]error, len(dialers))
	for i, dial := range dialers {
		group.Go(func() {
			conn, err := dial()
			if err == nil {
				err = errors.Join(work(conn, int32(i)), conn.Close())
			}
			errs[i] = err
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

// best returns the least wall time, and the least CPU time of all brokers, of
// rounds that each produce so many bytes.
func (s *session) best(writtenBytes int, round func() error) (wall, cpu time.Duration, err error) {
	wall, cpu = math.MaxInt64, math.MaxInt64
	for range rounds {
		if err := s.prepareMemory(writtenBytes * len(s.cluster.Brokers)); err != nil {
			return 0, 0, err
		}
		took, used, err := s.timed(round)
		if err != nil {
			return 0, 0, err
		}
		wall, cpu = min(wall, took), min(cpu, used)
	}
	return wall, cpu, nil
}

// timed returns how long something takes, and the CPU time that all brokers spend meanwhile.
func (s *session) timed(do func() error) (wall, cpu time.Duration, err error) {
	before, errBefore := s.cpuTime()
	began := time.Now()
	err = do()
	wall = time.Since(began)
	after, errAfter := s.cpuTime()
	return wall, after - before, errors.Join(errBefore, err, errAfter)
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
