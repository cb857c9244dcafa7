package streams

import (
	"fmt"
	"slices"
	"time"

	"odradek/node/env"
)

// Process adds an operator of the user's own. Start is called for each task once its stores are
// restored, and again after any failure, so whatever must last belongs in a store. It returns
// the function that takes the records. An error of that stops the instance, with nothing of the record committed.
//
// With stores, a stream whose keys have changed is repartitioned first. The result counts as having new keys.
func Process[K, V, K2, V2 any](s *Stream[K, V], name string, start func(c *Context, forward func(Record[K2, V2])) func(Record[K, V]) error, stores ...AnyStore) *Stream[K2, V2] {
	f := s.flow
	if f.part.builder.claim(name); len(stores) > 0 {
		f = f.byKey(name)
	}
	for _, store := range stores {
		if keyedAlike, ok := store.(interface{ placeBy(Partitioner[K]) }); ok {
			keyedAlike.placeBy(f.keys.partitioner)
		}
		f.part.unite(store.planned().part)
	}
	return &Stream[K2, V2]{rekey(f, func(t *task, next sink[K2, V2]) sink[K, V] {
		for _, store := range stores {
			store.prepare(t)
		}
		c := &Context{t, name}
		var take func(Record[K, V]) error
		t.starts = append(t.starts, func() {
			take = start(c, func(r Record[K2, V2]) {
				if !isEventTime(r.TimestampMs) {
					c.fail(fmt.Errorf("it forwards a record with the timestamp %d", r.TimestampMs))
				}
				next(r)
			})
		})
		return func(r Record[K, V]) { c.fail(take(r)) }
	})}
}

// A Context is a processor's view of its task.
type Context struct {
	task *task
	name string
}

func (c *Context) fail(err error) {
	if err != nil {
		c.task.fail(fmt.Errorf("processor %q: %w", c.name, err))
	}
}

// Partition is the number of the task, and of the partitions that it reads.
func (c *Context) Partition() int32 { return c.task.index }

// Origin is where the record that is being processed was read. In a timer, or after [Table.Coalesce], it is "" and -1.
func (c *Context) Origin() (topic string, offset int64) {
	if in := c.task.current; in != nil {
		return in.partition.Topic, in.position()
	}
	return "", -1
}

// StreamTimeMs is the latest event time that the task has seen, or -1.
func (c *Context) StreamTimeMs() int64 { return c.task.streamMs }

// A Time is what drives a timer.
type Time uint8

// The times.
const (
	// EventTime fires after the record that takes the task's stream time to or past a
	// multiple of the interval, and after the first of all. It does not move while no records come.
	EventTime Time = iota
	// WallClock fires an interval after it was set, and so on, whether records come or not.
	WallClock
)

// Every sets a timer, until it is cancelled or the task ends. The function is told the time in
// milliseconds, and may do all that a processor does. Turns that were missed are left out.
func (c *Context) Every(interval time.Duration, by Time, fire func(nowMs int64) error) (cancel func()) {
	t := c.task
	if interval < time.Millisecond {
		c.fail(fmt.Errorf("a timer's interval of %v is less than a millisecond", interval))
		return func() {}
	}
	w := &timer{by: by, interval: interval, fire: func(nowMs int64) { c.fail(fire(nowMs)) }, dueAt: env.Never}
	if by == WallClock {
		w.dueAt = t.host.clock.Now().Add(interval)
	} else if t.streamMs >= 0 {
		w.follow(t.streamMs)
	}
	t.timers = append(slices.Clip(t.timers), w)
	return func() {
		w.cancelled = true
		t.timers = slices.DeleteFunc(slices.Clone(t.timers), func(other *timer) bool { return other == w })
	}
}

type timer struct {
	by        Time
	interval  time.Duration
	fire      func(nowMs int64)
	dueMs     int64    // for EventTime
	dueAt     env.Time // for WallClock
	cancelled bool
}

func (w *timer) follow(streamMs int64) {
	step := w.interval.Milliseconds()
	w.dueMs = (streamMs/step + 1) * step
}

func (t *task) fireByEventTime() {
	for _, w := range t.timers {
		if w.by == EventTime && w.dueMs <= t.streamMs {
			w.follow(t.streamMs)
			t.fire(w, t.streamMs)
		}
	}
}

// fireByWallClock returns when it next has something to do.
func (t *task) fireByWallClock(now env.Time) env.Time {
	for _, w := range t.timers {
		if w.dueAt <= now {
			w.dueAt = now.Add(w.interval - now.Sub(w.dueAt)%w.interval)
			t.fire(w, t.host.clock.WallMs())
		}
	}
	next := env.Never
	for _, w := range t.timers {
		next = min(next, w.dueAt)
	}
	return next
}

func (t *task) fire(w *timer, nowMs int64) {
	if !w.cancelled && t.err == nil {
		t.timestampMs = max(nowMs, 0)
		w.fire(nowMs)
	}
}
