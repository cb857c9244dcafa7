package streams

import (
	"errors"
	"fmt"
	"slices"

	"odradek/node/streams/internal/catalog"
)

// A Place is where tasks run: an [Instance], a [Driver], or an App of package streaming.
type Place interface {
	// Inspect shows the tasks of each of its instances, while that stands still.
	Inspect(func(*Tasks))
}

// Tasks is what one instance has at a moment. Only this package can look into it.
type Tasks struct {
	host    *host
	layout  *layout // nil outside the group
	all     []*task
	owner   func(part int, index int32) string
	settled bool
}

// ErrNotReady says that a key's task is starting, restoring or moving. Ask again.
var ErrNotReady = errors.New("the state is not ready")

// A NotHereError says that another instance has the key.
type NotHereError struct {
	Partition int32
	Address   string // that instance's [Config.Address]
}

func (e *NotHereError) Error() string {
	return fmt.Sprintf("partition %d of the state is at the instance %q", e.Partition, e.Address)
}

// Get returns a key's value as of the last commit. Its errors are [ErrNotReady], a [*NotHereError], and those of a serde or a disk.
// An instance that has lost its place in the group, and has yet to notice, still answers.
func (t *Table[K, V]) Get(at Place, key K) (value V, found bool, err error) {
	err = inspectKey(at, t.flow.part, t.flow.keys, key, func(view *task) { value, _, found = t.lookup(view)(key) })
	return value, found && err == nil, err
}

// Get is [Table.Get] for a store whose keys are those of the records that its processors take.
func (s *Store[K, V]) Get(at Place, key K) (value V, found bool, err error) {
	return s.table(flow[K, V]{part: s.plan.part}).Get(at, key)
}

// GetWindows returns a key's windows that overlap the time from one millisecond to another, the earliest first. See [Windows.Retain].
func GetWindows[K, V any](at Place, t *Table[Windowed[K], V], key K, fromMs, toMs int64) (windows []Pair[Windowed[K], V], err error) {
	if t.windows == nil {
		return nil, errors.New("the table does not come from WindowedBy")
	}
	err = inspectKey(at, t.flow.part, t.flow.keys, Windowed[K]{Key: key}, func(view *task) {
		find := t.lookup(view)
		for _, window := range t.windows(view)(Windowed[K]{Key: key}, min(max(fromMs, 0), maxEventMs), min(max(toMs, -1), maxEventMs)) {
			if value, _, found := find(window); found {
				windows = append(windows, Pair[Windowed[K], V]{window, value})
			}
		}
	})
	return windows, err
}

// inspectKey finds the task of a key, and shows a view of what that has committed.
func inspectKey[K any](at Place, p *part, keys keying[K], key K, look func(view *task)) error {
	p = p.whole()
	here, verdict := false, ErrNotReady
	var elsewhere *NotHereError
	at.Inspect(func(tasks *Tasks) {
		if !slices.Contains(tasks.host.topology.parts, p) {
			here, verdict = true, errors.New("the table or store is not of this topology")
		}
		if here || tasks.layout == nil {
			return
		}
		view := &task{host: tasks.host, layout: tasks.layout, part: p}
		encoded := keys.stored(view).encode(key)
		index, err := keys.partition(key, encoded, tasks.layout.sizes[p.number])
		if err = errors.Join(view.err, err); err != nil {
			here, verdict = true, err
			return
		}
		i := slices.IndexFunc(tasks.all, func(t *task) bool { return t.id() == taskID{p.number, index} })
		if i < 0 {
			if address := tasks.owner(p.number, index); tasks.settled && (address == "" || address != tasks.host.config.Address) {
				elsewhere = &NotHereError{index, address}
			}
			return
		}
		if here = true; tasks.all[i].phase == running {
			for _, store := range tasks.all[i].stores {
				view.stores = append(view.stores, &taskStore{Store: store.Committed(view.fail), plan: store.plan})
			}
			look(view)
			verdict = view.err
		}
	})
	switch {
	case errors.Is(verdict, catalog.ErrPending):
		return ErrNotReady
	case !here && elsewhere != nil:
		return elsewhere
	}
	return verdict
}

// Status is what the instances of a place are doing, and have done since they started.
type Status struct {
	// Running and Restoring count the tasks.
	Running, Restoring int
	// Lag is how many offsets the running tasks' commits are known to be behind.
	Lag int64
	// Processed counts records, those of repartition topics and those done again too.
	Processed int64
	// Late counts each time that a record is too late for a window or a join, and Bad the records that were left out.
	Late, Bad int64
	// Restored counts the records read from changelogs.
	Restored int64
	// Restarts counts the times that an instance has gone back to its last commit.
	Commits, Restarts int64
}

// StatusOf adds up the instances of a place.
func StatusOf(at Place) (sum Status) {
	at.Inspect(func(tasks *Tasks) {
		c := &tasks.host.counts
		sum.Processed, sum.Late, sum.Bad = sum.Processed+c.Processed, sum.Late+c.Late, sum.Bad+c.Bad
		sum.Restored, sum.Commits, sum.Restarts = sum.Restored+c.Restored, sum.Commits+c.Commits, sum.Restarts+c.Restarts
		for _, t := range tasks.all {
			if t.phase != running {
				sum.Restoring++
				continue
			}
			sum.Running++
			for _, in := range t.inputs {
				sum.Lag += max(in.end-max(in.committed, in.began), 0)
			}
		}
	})
	return sum
}
