package workload

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/checker"
	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/view"
	"odradek/sim/internal/plan"
)

const (
	// quotaSlack is by how many parts in a hundred a rate may be off.
	quotaSlack = 10
	// batchesPerSecond is how many of a writing hog's make its quota, on average.
	batchesPerSecond = 5
	// steadyTime is how long a stretch must be for its rate to say anything about a lower bound.
	steadyTime = 3 * time.Second
)

// A hog gives itself a quota, and then asks again as soon as it is answered. Whatever the
// faults, a leader must not let it have more. In a fair plan it must not get less.
type hog struct {
	*agent
	settings  plan.Hog
	partition client.Partition
	entry     view.Entry
	burst     time.Duration
	busy      bool
	stretch   stretch
}

// A stretch is a time in which one broker has led, and has known the quota.
type stretch struct {
	leader  int32
	since   checker.Time
	began   env.Time
	bytes   int64
	largest int64 // of one request
	noted   bool
}

func (l *Workload) startHog(name string, settings plan.Hog) {
	h := &hog{settings: settings, partition: client.Partition{Topic: l.plan.Topics[0].Name}, entry: view.Entry{Kind: view.Quota, Name: name}}
	if node, err := l.plan.Config(1); err == nil { // or the run fails for that
		h.burst = node.Limits.QuotaBurst
	}
	settings.Versions = map[kmsg.Key]int16{kmsg.Fetch: fetchByName}
	h.agent = l.newAgent(name, settings.Client, client.Options{}, h)
	if settings.Fair {
		n := &neighbour{hog: h}
		n.agent = l.newAgent(name+"-neighbour", settings.Client, client.Options{}, n)
	}
}

func (h *hog) act() {
	state, _ := h.oracle.State(h.partition)
	switch {
	case h.busy || h.winding:
	case !h.oracle.InForce(h.entry):
		h.limit()
	case state.Leader > 0 && h.oracle.Sighting(state.Leader, h.entry).Had:
		if s := &h.stretch; !h.oracle.LedSince(h.partition, s.leader, s.since) {
			*s = stretch{leader: state.Leader, since: h.Now(), began: h.world.Now()}
		}
		h.busy = true
		h.use(h.agent, h.settings.Quota, h.used)
	}
}

func (h *hog) limit() {
	key, brokers := "producer_byte_rate", h.plan.Brokers()
	if h.settings.Reads {
		key = "consumer_byte_rate"
	}
	h.busy = true
	h.ask(brokers[h.random.IntN(len(brokers))], &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: &h.entry.Name}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: key, Value: float64(h.settings.Quota)}},
	}}}, func(error) { h.busy = false })
}

// use has an agent make one request of the hog's kind. It counts the bytes of the records, or 0 after a failure.
func (h *hog) use(a *agent, rate int, done func(bytes int64)) {
	if !h.settings.Reads {
		history := a.Partition(h.partition)
		at := len(history.Appends)
		a.produce(h.partition, 1, 2*rate/batchesPerSecond, func(ack client.Ack) {
			if ack.Err != nil {
				done(0)
			} else {
				done(int64(len(history.Appends[at].Values[0])))
			}
		})
		return
	}
	row := kmsg.NewFetchRequestTopicPartition()
	row.FetchOffset, row.PartitionMaxBytes = max(h.oracle.End(h.partition)-seekBack, 0), int32(rate)
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: h.partition.Topic, Partitions: []kmsg.FetchRequestTopicPartition{row}}}
	a.client.Request(h.plan.Address(h.stretch.leader), request, func(response kmsg.Response, err error) {
		if err != nil {
			done(0)
		} else {
			done(int64(len(response.(*kmsg.FetchResponse).Topics[0].Partitions[0].RecordBatches)))
		}
	})
}

func (h *hog) used(bytes int64) {
	s := &h.stretch
	if h.busy = false; bytes == 0 || !h.oracle.LedSince(h.partition, s.leader, s.since) {
		return
	}
	s.bytes, s.largest = s.bytes+bytes, max(s.largest, bytes)
	elapsed, drift := h.world.Now().Sub(s.began), int64(h.plan.Nodes[s.leader-1].DriftPPM)/10_000
	share := func(d time.Duration, percent int64) int64 {
		return int64(h.settings.Quota) * d.Milliseconds() / 1000 * percent / 100
	}
	switch {
	case s.bytes > share(elapsed+h.burst, 100+max(quotaSlack, drift))+s.largest:
		h.fail("over-quota", "node %d has let it have %d bytes in %v, with a quota of %d a second", s.leader, s.bytes, elapsed, h.settings.Quota)
	case elapsed < steadyTime:
	case h.settings.Fair && s.bytes+s.largest < share(elapsed, 100-quotaSlack+min(drift, 0)):
		h.fail("under-quota", "node %d has let it have only %d bytes in %v, with a quota of %d a second", s.leader, s.bytes, elapsed, h.settings.Quota)
	case !s.noted:
		s.noted = true
		h.oracle.Note(plan.Throttled, s.leader)
	}
	h.act()
}

func (h *hog) waiting() string {
	if h.busy {
		return "its last answer"
	}
	return ""
}

// A neighbour does a little of what a hog does, as the same user under another client id, and is timed.
type neighbour struct {
	*agent
	hog  *hog
	busy bool
}

func (n *neighbour) act() {
	s, began := n.hog.stretch, n.world.Now()
	if n.busy || n.winding || !s.noted {
		return
	}
	// This is several times what connecting and replicating take, and less than the hog waits for one request.
	bound := 30*n.plan.Network.Delay + 4*n.plan.Nodes[s.leader-1].Sync + 30*n.plan.Nodes[s.leader-1].Jitter
	n.busy = true
	n.hog.use(n.agent, 500, func(int64) {
		n.busy = false
		if took := n.world.Now().Sub(began); took > bound && n.oracle.LedSince(n.hog.partition, s.leader, s.since) {
			n.fail("slowed-neighbour", "a small request beside a throttled client has taken %v, and %v would be ample", took, bound)
		}
	})
}

func (n *neighbour) waiting() string {
	if n.busy {
		return "its last answer"
	}
	return ""
}
