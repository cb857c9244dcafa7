package broker

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"odradek/node/env"
)

// A watch is a connection's wish to hear, once, that a partition has changed.
// The shard takes it in the same step as a read, so no change falls between the
// two, and mails it back to fire it. A connection has one at most for a partition.
type watch struct {
	owner env.Address
	route
	on change
}

// A change is a set of things that can happen to a partition.
type change uint8

const (
	written change = 1 << iota
	committed
	anything = written | committed
)

func (*watch) Subject() string { return "watch" }

// unwatch takes back the watch of a connection that has ended.
type unwatch struct{ *watch }

func (unwatch) Subject() string { return "unwatch" }

// newWatch returns a watch to go with a read, or nil if the shard has one already.
func (c *connection) newWatch(to route) *watch {
	f := &c.fetcher
	if f.watches[to.key] != nil {
		return nil
	}
	if f.watches == nil {
		f.watches = map[partitionKey]*watch{}
	}
	var w *watch
	if last := len(f.spareWatches) - 1; last >= 0 {
		w, f.spareWatches = f.spareWatches[last], f.spareWatches[:last]
	} else {
		w = &watch{owner: c.env.Mail.Self()}
	}
	w.route, w.on, f.watches[to.key] = to, f.by.wakesOn(), w
	return w
}

func (f *fetcher) dropWatch(w *watch) {
	delete(f.watches, w.key)
	w.route = route{}
	f.spareWatches = append(f.spareWatches, w)
}

func (c *connection) woken(w *watch) {
	f := &c.fetcher
	f.stale = true
	f.session.wake(w.route)
	f.dropWatch(w)
}

func (c *connection) cancelWatches() {
	for _, w := range slices.SortedFunc(maps.Values(c.fetcher.watches), func(a, b *watch) int { return a.key.compare(b.key) }) {
		c.env.Mail.Send(c.broker.shards[w.shard], unwatch{w})
	}
}

func (k partitionKey) compare(other partitionKey) int {
	return cmp.Or(bytes.Compare(k.topic[:], other.topic[:]), cmp.Compare(k.index, other.index))
}
