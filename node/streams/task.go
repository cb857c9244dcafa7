package streams

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"

	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/internal/state"
)

// A host is what outlives the tasks of an instance, or of a driver.
type host struct {
	topology *Topology
	config   Config
	clock    env.Clock
	log      *slog.Logger
	catalog  *catalog.Catalog
	counts   Status
}

// A phase is how far a task has come. It goes through them in order.
type phase uint8

const (
	assigned  phase = iota
	locating        // its bookmarks have been asked for
	restoring       // its stores catch up
	opened          // its operators wait for the registry
	running
	closed
)

// A task is one part of a topology, on one partition of each of its topics.
type task struct {
	host   *host
	layout *layout
	outbox *outbox
	part   *part
	index  int32
	phase  phase

	inputs []*input
	stores []*taskStore

	// opened has what each piece of the topology has made for this task, by that piece.
	opened    map[any]any
	starts    []func() // of its processors, those downstream first
	holders   []holder
	heldBytes int
	timers    []*timer

	streamMs    int64  // the latest event time, or -1
	timestampMs int64  // of what is being processed
	current     *input // whose head that is, or nil
	idleUntil   env.Time

	wrote bool  // since the last commit
	stuck error // at a bad record, with all before it sound
	err   error // after which nothing of it may be committed
}

// A taskStore is one partition of a store, and of its changelog.
type taskStore struct {
	*state.Store
	plan      *storePlan
	changelog client.Partition
	// end is the changelog's offset after all that the shelf holds. target is what it must reach, or -1 until that is known.
	end, target int64
	restored    bool
}

// A holder is an operator's work before each commit.
type holder struct {
	order   int
	release func()
}

func newTask(h *host, l *layout, o *outbox, p *part, index int32) *task {
	t := &task{host: h, layout: l, outbox: o, part: p, index: index, opened: map[any]any{}, streamMs: -1, idleUntil: env.Never}
	for _, s := range p.sources {
		if topic := s.topic(l.application); index < l.topics[topic].Partitions {
			t.inputs = append(t.inputs, &input{source: s, partition: l.partition(topic, index), fetched: -1, committed: -1})
		}
	}
	for _, plan := range p.stores {
		fail := func(err error) { t.fail(fmt.Errorf("the store %q: %w", plan.name, err)) }
		t.stores = append(t.stores, &taskStore{Store: state.New(h.shelf(plan, index), fail), plan: plan, changelog: l.partition(plan.topic(l.application), index), target: -1})
	}
	return t
}

func (h *host) shelf(plan *storePlan, index int32) env.Shelf {
	return h.config.Shelves.Open(fmt.Sprintf("%s/%s/%d", h.config.ApplicationID, plan.name, index))
}

// String is the task's name in Kafka Streams.
func (t *task) String() string { return fmt.Sprintf("%d_%d", t.part.number, t.index) }

func (t *task) fail(err error) {
	if t.err != nil {
		return
	}
	if in := t.current; in != nil {
		err = fmt.Errorf("%s-%d at offset %d: %w", in.partition.Topic, t.index, in.position(), err)
	}
	t.err = err
}

func (t *task) store(plan *storePlan) *state.Store {
	if i := slices.IndexFunc(t.stores, func(s *taskStore) bool { return s.plan == plan }); i >= 0 {
		return t.stores[i].Store
	}
	t.fail(fmt.Errorf("the store %q is opened by a processor that was not given it", plan.name))
	return state.New(state.Memory{}.Open(""), t.fail)
}

// beforeCommit adds a holder. Those of a lower order are upstream, and release first.
func (t *task) beforeCommit(order int, release func()) {
	t.holders = append(t.holders, holder{order, release})
	slices.SortStableFunc(t.holders, func(a, b holder) int { return cmp.Compare(a.order, b.order) })
}

// open makes the operators, over stores that are restored.
func (t *task) open() {
	t.host.catalog.Refresh()
	for _, in := range t.inputs {
		in.reader = in.source.open(t)
	}
	t.phase = opened
}

func (t *task) start() {
	t.phase, t.timestampMs = running, max(t.streamMs, 0)
	for _, start := range t.starts {
		if t.err == nil {
			start()
		}
	}
}

// step processes the earliest record, unless an input may yet bring an earlier one (KIP-695).
func (t *task) step(now env.Time) bool {
	var first *input
	var someEmpty bool
	for _, in := range t.inputs {
		switch {
		case t.err != nil || t.stuck != nil:
			return false
		case t.peek(in):
			if first == nil || in.headMs < first.headMs {
				first = in
			}
		case in.behind():
			return false
		default:
			someEmpty = true
		}
	}
	if idle := t.host.config.MaxIdle; first == nil || !someEmpty {
		t.idleUntil = env.Never
	} else if t.idleUntil = min(t.idleUntil, now.Add(idle)); now < t.idleUntil {
		return false
	}
	if first == nil {
		return false
	}
	t.current, t.timestampMs, t.streamMs = first, first.headMs, max(t.streamMs, first.headMs)
	first.reader.deliver()
	first.pop()
	t.current = nil
	t.host.counts.Processed++
	t.fireByEventTime()
	return true
}

// release has the operators give up what they hold back.
func (t *task) release() {
	for _, h := range t.holders {
		if t.err == nil {
			h.release()
		}
	}
	t.heldBytes = 0
}

func (t *task) uncommittedBytes() int {
	bytes := t.heldBytes
	for _, s := range t.stores {
		bytes += s.ChangedBytes()
	}
	return bytes
}

// dirty reports whether a commit would change anything.
func (t *task) dirty() bool {
	return t.phase == running && (t.wrote || t.uncommittedBytes() > 0 ||
		slices.ContainsFunc(t.inputs, func(in *input) bool { return in.position() != in.committed }))
}
