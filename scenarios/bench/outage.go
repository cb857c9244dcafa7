package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

const (
	// defaultSession is broker.session.timeout.ms.
	defaultSession = 9 * time.Second
	// maxOutage only ends a run that would otherwise hang.
	maxOutage = 2 * time.Minute
)

// measureOutages times how long writes stop. Each broker leads a partition, so
// whoever is struck is a leader. The worse of striking the controller and
// striking another node counts.
func (s *session) measureOutages() error {
	for _, o := range []struct {
		name   string
		limit  time.Duration
		strike func(*rig.Broker) error
		mend   func(*rig.Broker)
	}{
		{"kill -9 of a leader", 2 * time.Second, func(b *rig.Broker) error { b.Kill(); return nil }, nil},
		{"kill -9 and restart of all", 3 * time.Second, func(*rig.Broker) error { s.cluster.Kill(); return s.cluster.Launch() }, nil},
		{"SIGSTOP of a leader", defaultSession + 2*time.Second, func(b *rig.Broker) error { b.Pause(); return nil }, (*rig.Broker).Resume},
	} {
		var worst time.Duration
		for _, ofController := range []bool{true, false} {
			topic, victim, err := s.prepareOutage(ofController)
			if err != nil {
				return err
			}
			struck := time.Now()
			if err := errors.Join(o.strike(victim), s.awaitWrites(topic)); err != nil {
				return fmt.Errorf("%s: %w", o.name, err)
			}
			if worst = max(worst, time.Since(struck)); o.mend != nil {
				o.mend(victim)
			}
			if err := s.cluster.Start(); err != nil {
				return err
			}
			if _, err := s.cluster.AwaitInSync(topic.Topic); err != nil {
				return err
			}
		}
		s.noteWithin("writes resume after "+o.name+", ms", milliseconds(worst), milliseconds(o.limit))
	}
	return nil
}

// prepareOutage returns a topic that has just been written to, and whom to strike.
func (s *session) prepareOutage(ofController bool) (t topic, victim *rig.Broker, err error) {
	syscall.Sync()
	if t, err = s.newTopic(len(s.cluster.Brokers)); err != nil {
		return t, nil, err
	}
	w := smallRecords()
	w.producers, w.requests = len(t.leaders), 100
	active, err := s.cluster.AwaitQuorum()
	i := slices.IndexFunc(t.leaders, func(b *rig.Broker) bool { return b == active == ofController })
	if err != nil || i < 0 {
		return t, nil, errors.Join(errors.New("found no leader to strike"), err)
	}
	return t, t.leaders[i], produce(t, w)
}

// awaitWrites returns when every partition has acknowledged a record. It offers
// one to all brokers at once, so that no client's backoff or timeout is measured.
func (s *session) awaitWrites(t topic) error {
	patience, cancel := context.WithTimeout(context.Background(), maxOutage)
	defer cancel()
	var offers sync.WaitGroup
	for partition := range int32(len(t.leaders)) {
		waiting, written := context.WithCancel(patience)
		defer written()
		for _, broker := range s.cluster.Brokers {
			offers.Go(func() {
				for ; waiting.Err() == nil; time.Sleep(5 * time.Millisecond) {
					if offer(waiting, broker, t, partition) == nil {
						written()
					}
				}
			})
		}
	}
	offers.Wait()
	return patience.Err()
}

// offer sends a record again and again over one connection, until it is acknowledged.
func offer(waiting context.Context, broker *rig.Broker, t topic, partition int32) error {
	conn, err := rawclient.Dial(broker.Address)
	if err != nil {
		return err
	}
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(waiting, hangUp)()
	req := t.Produce(produceVersion, partition, smallRecords().batch.Bytes())
	for ; ; time.Sleep(10 * time.Millisecond) {
		if err := conn.Send(req); err != nil || acknowledged(conn, req) == nil {
			return err
		}
	}
}
