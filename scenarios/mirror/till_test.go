package mirror

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// A till writes orders in transactions, and aborts every third, so that its topic has gaps.
type till struct {
	topic      string
	partitions int
	sent       int
	committed  atomic.Int64
}

// open has it write to a site until close is called.
func (l *till) open(s site) (closeTill func()) {
	producer := s.producer(kgo.TransactionalID("till"))
	opened, cancel := context.WithCancel(s.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for turn := 1; opened.Err() == nil; turn++ {
			if err := l.transact(context.WithoutCancel(opened), producer, turn%3 > 0); err != nil {
				s.Error(err)
				return
			}
			time.Sleep(20 * time.Millisecond) // which bounds the load
		}
	})
	closeTill = func() { cancel(); running.Wait() }
	s.Cleanup(closeTill)
	return closeTill
}

func (l *till) transact(ctx context.Context, producer *kgo.Client, commit bool) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var records []*kgo.Record
	for range 3 * l.partitions {
		records, l.sent = append(records, order(l.topic, l.partitions, l.sent)), l.sent+1
	}
	err := errors.Join(producer.BeginTransaction(), producer.ProduceSync(ctx, records...).FirstErr(), producer.EndTransaction(ctx, kgo.TransactionEndTry(commit)))
	if err == nil && commit {
		l.committed.Add(int64(len(records)))
	}
	return err
}

func (l *till) count() int { return int(l.committed.Load()) }

// awaitMore waits until it has committed some more.
func (l *till) awaitMore(s site) {
	s.Helper()
	want := l.count() + 12*l.partitions
	rig.Must(s, rig.Await(func() error {
		if l.count() < want {
			return errors.New("the till does not get on")
		}
		return nil
	}))
}
