package workload

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/checker"
)

// Options says where the load goes.
type Options struct {
	// Client has the seed brokers, and whatever else every client needs, such as timeouts.
	Client     []kgo.Opt
	Topic      string
	Partitions int
	// ValueBytes is the size that values are padded to.
	ValueBytes int
	// LeaderAck produces with acks=1 and never retries. Otherwise producers are
	// idempotent, with acks=all. Either way an acknowledged record must not be lost.
	LeaderAck bool
}

// Progress counts records.
type Progress struct {
	Sent, Acknowledged int
	// Failed are those that a producer gave up on. They may be stored all the same.
	Failed int
	// Read is by the consumers that follow the producers.
	Read int
	// Reached says that each partition has acknowledged a record from each
	// producer that was sent when Sent was at least this. It is -1 until then.
	Reached int
	// Errors are the first few that reached a producer's or a consumer's application.
	Errors []error
}

const maxErrors = 5

// A Recording is the history of a topic's partitions, as real clients see it.
// Its methods may be called from any goroutine, but no client may start once it ends.
type Recording struct {
	options Options
	began   time.Time
	running context.Context
	stop    func()
	loops   sync.WaitGroup

	mu        sync.Mutex
	clients   []*kgo.Client
	last      checker.Time
	history   checker.History
	progress  Progress
	reached   [][]int // by producer and partition
	consumers int
	deaf      bool // answers come too late
}

// New returns a recording that has no clients yet. End it with Finish or Close.
func New(o Options) *Recording {
	r := &Recording{options: o, began: time.Now()}
	r.running, r.stop = context.WithCancel(context.Background())
	for p := range o.Partitions {
		r.history.Partitions = append(r.history.Partitions, &checker.Partition{Name: fmt.Sprint(o.Topic, "-", p)})
	}
	return r
}

// Progress tells how far the clients have come.
func (r *Recording) Progress() Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := r.progress
	p.Errors, p.Reached = slices.Clone(p.Errors), math.MaxInt
	for _, byPartition := range r.reached {
		p.Reached = min(p.Reached, slices.Min(byPartition))
	}
	if len(r.reached) == 0 {
		p.Reached = -1
	}
	return p
}

// Close ends the load without a verdict. It may follow Finish.
func (r *Recording) Close() {
	r.stop()
	r.loops.Wait()
	r.mu.Lock()
	clients := r.clients
	r.clients, r.deaf = nil, true
	r.mu.Unlock()
	for _, client := range clients {
		client.Close()
	}
}

func (r *Recording) connect(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(slices.Concat(r.options.Client, options)...)
}

// keep returns a client that lasts until Close.
func (r *Recording) keep(options ...kgo.Opt) (*kgo.Client, error) {
	client, err := r.connect(options...)
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.clients = append(r.clients, client)
	}
	return client, err
}

// now is the nanoseconds since the start, and never the same twice. The caller holds the lock.
func (r *Recording) now() checker.Time {
	r.last = max(r.last+1, checker.Time(time.Since(r.began)))
	return r.last
}

// note is called with the lock held.
func (r *Recording) note(err error) {
	if len(r.progress.Errors) < maxErrors {
		r.progress.Errors = append(r.progress.Errors, err)
	}
}

func (r *Recording) pad(name string) string { return fmt.Sprintf("%-*s", r.options.ValueBytes, name) }

// nameOf undoes pad. A value that pad cannot have made gets a short name that nobody sent.
func (r *Recording) nameOf(value []byte) string {
	const maxNameBytes = 32
	name := bytes.TrimRight(value, " ")
	if len(name) > maxNameBytes || len(value) != max(r.options.ValueBytes, len(name)) || bytes.ContainsFunc(name, func(c rune) bool { return c < ' ' }) {
		return fmt.Sprintf("%d bytes: %.*s", len(value), maxNameBytes, name)
	}
	return string(name)
}

// sleep reports whether ctx has lasted.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}
