//go:build peers

package clients

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

var tillResults = []string{"sales", "counts", "balances"}

func TestKafkaStreamsGivesExactResultsWhileItAndTheBrokersAreKilled(t *testing.T) {
	rig.Need(t, rig.KafkaStreams)
	t.Parallel()
	classes := t.TempDir()
	rig.Run(t, rig.KafkaStreams.Compile(classes, "testdata/Till.java"))
	t.Run("quorum", func(t *testing.T) { newTill(t, classes, false).play() })
	if rig.Long {
		t.Run("zookeeper", func(t *testing.T) { newTill(t, classes, true).play() })
	}
}

// A till is testdata/Till.java on a cluster of its own.
type till struct {
	*testing.T
	*rig.Cluster
	classes, state     string
	opened             time.Time
	ordered            atomic.Int64
	committed, written *follower
}

func newTill(t *testing.T, classes string, onZooKeeper bool) *till {
	c := startGroupCluster(t, onZooKeeper, "transaction.state.log.num.partitions=3")
	for _, topic := range append([]string{"orders", "payments"}, tillResults...) {
		_, _, err := c.Create(topic, 3)
		rig.Must(t, err)
	}
	return &till{
		T: t, Cluster: c, classes: classes, state: t.TempDir(), opened: time.Now().Truncate(time.Second),
		committed: follow(t, c.Addresses(), kgo.ReadCommitted(), tillResults...), written: follow(t, c.Addresses(), kgo.ReadUncommitted(), "sales"),
	}
}

func (s *till) play() {
	stopOrders, kill := s.placeOrders(), s.launch()
	s.awaitProgress("the start")

	// Each broker leads something, and one of them is each coordinator.
	for _, b := range s.Brokers {
		b.Kill()
		s.awaitProgress(fmt.Sprint("the death of broker ", b.ID))
		rig.Must(s, b.Start())
		s.awaitInSync()
	}

	// A kill may fall between two transactions, and that would prove little.
	for kills := 0; kills == 0 || !s.written.hasRepeats("sales"); kills++ {
		if kills == 10 {
			s.Fatal("no kill has left a transaction to abort")
		}
		s.awaitUncommitted()
		kill()
		kill = s.launch()
		s.awaitProgress("the application's death")
	}

	s.awaitUncommitted()
	s.Kill()
	kill()
	kill = s.launch()
	rig.Must(s, s.Start())
	s.awaitProgress("the death of all at once")

	stopOrders()
	paid := s.paidOrders()
	s.await("the last order", func() bool {
		return !slices.ContainsFunc(tillResults, func(topic string) bool { return len(s.committed.records(topic)) < len(paid) })
	})
	kill()
	judgeTill(s.T, "the reader that ran all along", s.committed.toEnd(), paid)
	judgeTill(s.T, "a new reader", follow(s.T, s.Addresses(), kgo.ReadCommitted(), tillResults...).toEnd(), paid)
	s.Logf("%d sales are committed, and %d were aborted", len(paid), len(s.written.toEnd().records("sales"))-len(paid))
}

// awaitInSync waits for all topics, as the next kill would otherwise leave one below min.insync.replicas.
func (s *till) awaitInSync() {
	s.Helper()
	s.await("a broker's return", func() bool {
		topics, err := kadm.NewClient(s.written.client).ListTopicsWithInternal(s.Context())
		whole := err == nil
		topics.EachPartition(func(p kadm.PartitionDetail) { whole = whole && len(p.ISR) == len(s.Brokers) })
		return whole
	})
}

func (s *till) launch() (kill func()) {
	return rig.Background(s, rig.KafkaStreams.Java(s.classes, "Till", "bootstrap.servers="+s.Addresses(), "state.dir="+s.state, "replication.factor=3",
		"commit.interval.ms=300", "producer.linger.ms=5", "transaction.timeout.ms=10000", "session.timeout.ms=4000", "heartbeat.interval.ms=500"))
}

// placeOrders goes on until it is stopped, and then waits until all are written.
func (s *till) placeOrders() (stop func()) {
	client := rig.Client(s, s.Addresses(), kgo.MetadataMinAge(100*time.Millisecond), kgo.UnknownTopicRetries(-1))
	ctx, cancel := context.WithCancel(s.Context())
	var placing sync.WaitGroup
	var failure atomic.Pointer[error]
	placing.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(orderInterval) {
			for _, r := range orderAt(s.opened, int(s.ordered.Add(1))-1).records() {
				client.Produce(s.Context(), r, func(_ *kgo.Record, err error) {
					if err != nil {
						failure.CompareAndSwap(nil, &err)
					}
				})
			}
		}
	})
	return func() {
		cancel()
		placing.Wait()
		rig.Must(s, client.Flush(bounded(s.T)))
		if err := failure.Load(); err != nil {
			s.Fatal(*err)
		}
	}
}

func (s *till) paidOrders() (paid []order) {
	for number := range int(s.ordered.Load()) {
		if o := orderAt(s.opened, number); o.paid {
			paid = append(paid, o)
		}
	}
	return paid
}

func (s *till) await(what string, holds func() bool) {
	s.Helper()
	rig.Must(s, rig.Await(func() error {
		if time.Sleep(20 * time.Millisecond); !holds() {
			return fmt.Errorf("waiting for %s", what)
		}
		return nil
	}))
}

// awaitProgress waits until an order that is not placed yet has gone through the whole topology.
func (s *till) awaitProgress(after string) {
	s.Helper()
	next := int(s.ordered.Load())
	s.await("an order after "+after, func() bool {
		return slices.ContainsFunc(s.committed.values("balances"), func(value string) bool { return numbers(s.T, value)[0] >= next })
	})
	s.Logf("%v: it works after %s", time.Since(s.opened).Round(time.Second), after)
}

// awaitUncommitted waits for a sale that is written, and not yet committed.
func (s *till) awaitUncommitted() {
	s.Helper()
	s.await("an open transaction", func() bool { return len(distinct(s.written.values("sales"))) > len(s.committed.values("sales")) })
}
