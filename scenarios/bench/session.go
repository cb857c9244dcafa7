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

// A session is the measuring of one broker.
type session struct {
	subject string
	broker  *rig.Broker
	dir     string
	topics  int
	figures []figure
}

func (s *session) note(name string, value float64) {
	log.Printf("%s: %s: %.1f", s.subject, name, value)
	s.figures = append(s.figures, figure{name, value})
}

func (s *session) measureAll() error {
	began := time.Now()
	if err := s.broker.Start(); err != nil {
		return err
	}
	s.note("start, ms", milliseconds(time.Since(began)))
	time.Sleep(3 * time.Second)
	if err := s.noteMemory("idle memory, MiB", "VmRSS"); err != nil {
		return err
	}
	plain := kgo.NoCompression()
	large := workload{name: "256 KiB", batch: orders(256, 1024, plain), producers: 4, inFlight: 5, requests: 250}
	var filled rawclient.Topic
	for _, w := range []workload{
		{name: "1 x 100 B", batch: orders(1, 100, plain), producers: 16, inFlight: 1, requests: 5000},
		{name: "16 KiB", batch: orders(128, 120, plain), producers: 4, inFlight: 5, requests: 4000},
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
	if err := s.noteMemory("peak memory, MiB", "VmHWM"); err != nil {
		return err
	}
	return s.measureRestart(large)
}

func (s *session) noteMemory(name, field string) error {
	kib, err := memoryKiB(s.broker.Pid(), field)
	s.note(name, float64(kib)/1024)
	return err
}

func (s *session) newTopic(partitions int) (topic rawclient.Topic, err error) {
	s.topics++
	err = s.together(1, func(conn *rawclient.Conn, _ int32) (err error) {
		topic, err = conn.Create(rawclient.NewTopic(fmt.Sprint("bench-", s.topics), int32(partitions)))
		return err
	})
	return topic, err
}

// together runs a number of clients at once, each with a connection and a partition of its own.
func (s *session) together(clients int, work func(conn *rawclient.Conn, partition int32) error) error {
	var group sync.WaitGroup
	errs := make([]error, clients)
	for i := range clients {
		group.Go(func() {
			conn, err := rawclient.Dial(s.broker.Address)
			if err == nil {
				err = errors.Join(work(conn, int32(i)), conn.Close())
			}
			errs[i] = err
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

// best returns the least wall time, and the least CPU time of the broker, of
// rounds that each write so many bytes.
func (s *session) best(writtenBytes int, round func() error) (wall, cpu time.Duration, err error) {
	wall, cpu = math.MaxInt64, math.MaxInt64
	for range rounds {
		if err := s.prepareMemory(writtenBytes); err != nil {
			return 0, 0, err
		}
		before, errBefore := cpuTime(s.broker.Pid())
		began := time.Now()
		err := round()
		wall = min(wall, time.Since(began))
		after, errAfter := cpuTime(s.broker.Pid())
		if err := errors.Join(errBefore, err, errAfter); err != nil {
			return 0, 0, err
		}
		cpu = min(cpu, after-before)
	}
	return wall, cpu, nil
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
