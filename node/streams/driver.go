package streams

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/internal/state"
)

// A Driver runs a topology in a test, with no broker, no registry and no waiting. Its
// topics are in memory, and so is a registry for the serdes that need one.
type Driver struct {
	host
	time   driverClock
	layout *layout
	outbox *outbox
	tasks  []*task

	ends   map[client.Partition]int64
	unread map[string][]client.Record
	tester *task // on whose behalf the test encodes and decodes
	err    error
}

type driverClock struct{ elapsed time.Duration }

func (c *driverClock) Now() env.Time { return env.Time(c.elapsed) }
func (c *driverClock) WallMs() int64 { return c.elapsed.Milliseconds() }

// NewDriver starts a topology on topics that each have this many partitions. Of the
// configuration it heeds only ApplicationID, OnBadRecord, DeadLetterTopic and Shelves.
// Its wall clock starts at 0.
func NewDriver(t *Topology, config Config, partitions int32) (*Driver, error) {
	config.ApplicationID, config.MaxIdle = cmp.Or(config.ApplicationID, "test"), 0
	if err := config.checkLocal(t); err != nil {
		return nil, err
	}
	if partitions < 1 {
		return nil, fmt.Errorf("a topic cannot have %d partitions", partitions)
	}
	sizes, err := t.sizeParts(func(string) int32 { return partitions })
	if err != nil {
		return nil, err
	}
	d := &Driver{ends: map[client.Partition]int64{}, unread: map[string][]client.Record{}}
	d.host = host{topology: t, config: config.withDefaults(), clock: &d.time, log: slog.New(slog.DiscardHandler), catalog: catalog.InMemory()}
	d.layout = &layout{application: config.ApplicationID, topics: map[string]client.Topic{}, sizes: sizes}
	for _, name := range slices.Concat(t.inputs(), t.outputs(&config)) {
		d.layout.topics[name] = client.Topic{Name: name, Partitions: partitions}
	}
	for _, topic := range t.internalTopics(config.ApplicationID, sizes) {
		d.layout.topics[topic.name] = client.Topic{Name: topic.name, Partitions: topic.partitions}
	}
	d.outbox = newOutbox(d.layout, 0, d.receive)
	d.tester = &task{host: &d.host, layout: d.layout, outbox: d.outbox}
	for _, p := range t.parts {
		for index := range sizes[p.number] {
			d.tasks = append(d.tasks, newTask(&d.host, d.layout, d.outbox, p, index))
		}
	}
	return d, d.start()
}

func (d *Driver) start() error {
	for _, t := range d.tasks {
		for _, in := range t.inputs {
			in.push(nil, 0, 0)
		}
		t.open()
	}
	if err := d.catalog.Err(); err != nil {
		return err
	}
	for _, t := range d.tasks {
		t.start()
	}
	return d.settle()
}

// receive appends a batch to its partition.
func (d *Driver) receive(b *batch) {
	for _, r := range b.records {
		r.Key, r.Value, r.Offset = bytes.Clone(r.Key), bytes.Clone(r.Value), d.ends[b.partition]
		d.ends[b.partition]++
		if slices.Contains(d.topology.outputs(&d.config), b.partition.Topic) {
			d.unread[b.partition.Topic] = append(d.unread[b.partition.Topic], r)
		}
		for _, t := range d.tasks {
			for _, in := range t.inputs {
				if in.partition == b.partition {
					in.push([]client.Record{r}, r.Offset+1, r.Offset+1)
				}
			}
		}
	}
}

// drain processes until no task has a record left.
func (d *Driver) drain() error {
	for progress := true; progress && d.err == nil; {
		progress = false
		d.outbox.flush(true)
		for _, t := range d.tasks {
			progress = t.step(d.time.Now()) || progress
			d.err = cmp.Or(d.err, t.err, t.stuck)
		}
		progress = progress || len(d.outbox.filled) > 0
	}
	return d.err
}

// settle commits, and goes on for as long as that sets more in motion.
func (d *Driver) settle() error {
	for d.drain() == nil && slices.ContainsFunc(d.tasks, func(t *task) bool { return t.uncommittedBytes() > 0 }) {
		for _, t := range d.tasks {
			t.release()
			for _, store := range t.stores {
				store.Commit(state.Checkpoint{})
			}
		}
	}
	for _, t := range d.tasks {
		for _, in := range t.inputs {
			in.committed = in.position()
		}
	}
	return d.err
}

// Advance moves the wall clock on, and fires the timers that are due.
func (d *Driver) Advance(by time.Duration) error {
	d.time.elapsed += max(by, 0)
	for _, t := range d.tasks {
		if d.err == nil {
			t.fireByWallClock(d.time.Now())
		}
	}
	return d.settle()
}

// Inspect implements [Place].
func (d *Driver) Inspect(look func(*Tasks)) {
	look(&Tasks{host: &d.host, layout: d.layout, all: d.tasks, settled: true})
}

// Pipe writes records to a topic. Each goes all the way through the topology before the next, and
// then all are committed. Its error is one that would stop an instance, and the driver stays stopped.
func Pipe[K, V any](d *Driver, topic Topic[K, V], records ...Record[K, V]) error {
	if !slices.Contains(d.topology.inputs(), topic.Name) {
		return fmt.Errorf("the topology does not read %q", topic.Name)
	}
	topic, err := topic.withSerdes()
	if err != nil {
		return err
	}
	d.tester.err = nil
	write := newWriter(d.tester, topic.Name, topic.keying(), topic.Value)
	for _, r := range records {
		if write(r); d.drain() != nil || d.tester.err != nil {
			break
		}
	}
	return errors.Join(d.tester.err, d.settle())
}

// Read returns what has been written to a topic since it was last read, in the order of writing.
func Read[K, V any](d *Driver, topic Topic[K, V]) (records []Record[K, V], _ error) {
	if !slices.Contains(d.topology.outputs(&d.config), topic.Name) {
		return nil, fmt.Errorf("the topology does not write %q", topic.Name)
	}
	topic, err := topic.withSerdes()
	if err != nil {
		return nil, err
	}
	reader := newReader(d.tester, topic.Name, topic, func(r Record[K, V]) { records = append(records, r) })
	for _, raw := range d.unread[topic.Name] {
		if _, err := reader.decode(&raw); err != nil {
			return nil, fmt.Errorf("the record of %s at offset %d: %w", topic.Name, raw.Offset, err)
		}
		reader.deliver()
	}
	delete(d.unread, topic.Name)
	return records, nil
}
