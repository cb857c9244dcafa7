package txn

import (
	"time"

	"github.com/tidwall/btree"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

const (
	// MaxIDBytes bounds a transactional id.
	MaxIDBytes = 4096
	// A call waits so long for the last transaction's markers, and so many do. Kafka
	// sends each back at once, which costs every transaction a client's backoff.
	maxWait    = time.Second
	maxWaiting = 10_000
	// sweepSlice is how many ids are looked at between two runs of the shard.
	sweepSlice = 2000
)

// A Coordinator is the transactional ids of one partition, in one leader epoch.
type Coordinator struct {
	env      *env.Env
	settings *config.Transactions
	image    *metadata.Image // nil until it is active
	latest   Stamp

	ids           btree.Map[string, *transaction]
	timers        journal.Timers[*transaction]
	sweepAt       env.Time
	sweepFrom     string
	nextComplaint env.Time

	outcomes []*journal.Outcome
	changed  []*transaction // each has one of those
}

// New returns a coordinator that takes [Coordinator.Replay] until [Coordinator.Activate].
func New(e *env.Env, settings *config.Transactions, epoch kafka.LeaderEpoch) *Coordinator {
	return &Coordinator{env: e, settings: settings, latest: Stamp{Coordinator: epoch}}
}

// Active reports whether it serves calls.
func (c *Coordinator) Active() bool { return c.image != nil }

// Outcomes returns what has been decided since the last call. An id gets one record
// however often it has changed, and its replies wait for that one.
func (c *Coordinator) Outcomes() (all []*journal.Outcome) {
	for _, t := range c.changed {
		t.writeTo(t.outcome)
		t.outcome = nil
	}
	all, c.outcomes, c.changed = c.outcomes, nil, nil
	return all
}

func (c *Coordinator) newOutcome(id string) *journal.Outcome {
	o := &journal.Outcome{Key: id}
	c.outcomes = append(c.outcomes, o)
	return o
}

// send lets a reply go once all that is known of an id is replicated.
func (c *Coordinator) send(id string, reply journal.Reply) {
	o := c.newOutcome(id)
	o.Replies = append(o.Replies, reply)
}

// Serve takes a *[Call] or a *[Note]. The reply may come in a later outcome.
func (c *Coordinator) Serve(image *metadata.Image, asked journal.Reply) {
	c.image = image
	var id string
	var err *kafka.Error
	switch asked := asked.(type) {
	case *Call:
		id, err = asked.ID, c.serve(asked)
	case *Note:
		id, err = asked.ID, c.read(asked)
	}
	if err != nil {
		asked.Refuse(err)
		c.send(id, asked)
	}
}

func (c *Coordinator) serve(call *Call) *kafka.Error {
	if req, ok := call.Request.(*kmsg.ListTransactionsRequest); ok {
		return c.list(call, req)
	}
	if call.ID == "" || len(call.ID) > MaxIDBytes {
		return refusal(kafka.InvalidRequest)
	}
	t, _ := c.ids.Get(call.ID)
	switch req := call.Request.(type) {
	case *kmsg.InitProducerIDRequest:
		return c.initialize(t, call, req)
	case *kmsg.DescribeTransactionsRequest:
		return c.describe(t, call)
	}
	if t == nil {
		return refusal(kafka.InvalidProducerIDMapping)
	}
	switch req := call.Request.(type) {
	case *kmsg.AddPartitionsToTxnRequest:
		return t.addPartitions(call, req)
	case *kmsg.AddOffsetsToTxnRequest:
		return t.addOffsets(call, req)
	case *kmsg.EndTxnRequest:
		return t.end(call, req)
	}
	return refusal(kafka.InvalidRequest)
}

func (c *Coordinator) read(n *Note) *kafka.Error {
	switch t, known := c.ids.Get(n.ID); {
	case known && n.Kind == Mark:
		t.marked(n)
	case known:
		return t.claim(n)
	case n.Kind == Claim:
		return refusal(kafka.InvalidProducerIDMapping)
	}
	return nil
}

func (c *Coordinator) reply(call *Call, resp kmsg.Response) {
	call.Response = resp
	c.send(call.ID, call)
}

// Deadline is when [Coordinator.Expire] is next due.
func (c *Coordinator) Deadline() env.Time { return min(c.timers.Deadline(), c.sweepAt) }

// Expire acts on the deadlines that have passed.
func (c *Coordinator) Expire(image *metadata.Image) {
	c.image = image
	now := c.env.Clock.Now()
	for t := range c.timers.Due(now) {
		t.expire(now)
	}
	if now >= c.sweepAt {
		c.sweep(now)
	}
}

// sweep forgets the ids that have been idle for transactional.id.expiration.ms.
func (c *Coordinator) sweep(now env.Time) {
	var idle []*transaction
	from, seen, before := c.sweepFrom, 0, c.env.Clock.WallMs()-c.settings.Expiration.Milliseconds()
	c.sweepAt, c.sweepFrom = now.Add(c.settings.ExpirationCheck), ""
	c.ids.Ascend(from, func(id string, t *transaction) bool {
		if seen++; seen > sweepSlice {
			c.sweepAt, c.sweepFrom = 0, id
		} else if t.state != ongoing && !t.ending() && t.updatedMs <= before {
			idle = append(idle, t)
		}
		return seen <= sweepSlice
	})
	for _, t := range idle {
		c.ids.Delete(t.id)
		c.timers.Cancel(t.id)
		t.become(dead)
	}
}

// Close returns the calls that still wait.
func (c *Coordinator) Close() (waiting []journal.Reply) {
	for _, t := range c.ids.Values() {
		for _, w := range t.waiting {
			waiting = append(waiting, w.asked)
		}
	}
	return waiting
}
