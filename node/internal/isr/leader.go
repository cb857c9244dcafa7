package isr

import (
	"math"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A Leader is one leader epoch of a partition.
type Leader struct {
	state      *metadata.Partition
	epochStart kafka.Offset
	end        kafka.Offset // of the leader's log
	maxLag     time.Duration
	followers  []follower
	proposing  bool
}

type follower struct {
	id       kafka.BrokerID
	assigned bool // it is still a replica
	inSync   bool
	joining  bool // the leader has asked to add it

	life kafka.BrokerEpoch // of its last fetch
	end  kafka.Offset      // NoOffset until it has fetched in this epoch

	start, synced kafka.Offset // see Stored

	// caughtUpAt is when it last had all that the leader had. Under a steady flow it
	// never has, but it does reach what the leader had at its last fetch.
	caughtUpAt env.Time
	fetchedAt  env.Time
	endAtFetch kafka.Offset
}

// New starts an epoch on a log that ends at end. Call [Leader.Adopt] next.
func New(end kafka.Offset, maxLag time.Duration) *Leader {
	return &Leader{epochStart: end, end: end, maxLag: maxLag}
}

// Adopt takes a state of the partition in this leader epoch.
func (l *Leader) Adopt(state *metadata.Partition, replicas []kafka.BrokerID, now env.Time) {
	l.proposing = l.proposing && state.Epoch == l.state.Epoch
	l.state = state
	for _, id := range replicas {
		if id != state.Leader && l.follower(id) == nil {
			l.followers = append(l.followers, follower{id: id, life: kafka.NoBrokerEpoch, end: kafka.NoOffset, endAtFetch: math.MaxInt64, caughtUpAt: now})
		}
	}
	for i := range l.followers {
		f := &l.followers[i]
		f.inSync, f.joining = slices.Contains(state.ISR, f.id), f.joining && l.proposing
		f.assigned = slices.Contains(replicas, f.id)
	}
}

func (l *Leader) follower(id kafka.BrokerID) *follower {
	for i := range l.followers {
		if l.followers[i].id == id {
			return &l.followers[i]
		}
	}
	return nil
}

// Alone reports whether the partition has no other replica.
func (l *Leader) Alone() bool { return len(l.followers) == 0 }

// Written notes that the leader's log now ends at end.
func (l *Leader) Written(end kafka.Offset, now env.Time) {
	for i := range l.followers {
		if f := &l.followers[i]; f.end >= l.end {
			f.caughtUpAt = now
		}
	}
	l.end = end
}

// Fetched notes that a life of a follower holds the leader's log up to offset.
func (l *Leader) Fetched(by call.Life, offset kafka.Offset, now env.Time) {
	f := l.follower(by.Broker)
	// Within one life and epoch a log only grows, so less is a request that came late.
	if f == nil || by.Epoch < f.life || by.Epoch == f.life && offset < f.end {
		return
	}
	if offset >= l.end {
		f.caughtUpAt = now
	} else if offset >= f.endAtFetch {
		f.caughtUpAt = max(f.caughtUpAt, f.fetchedAt)
	}
	f.life, f.end, f.fetchedAt, f.endAtFetch = by.Epoch, offset, now, l.end
}

// UnderMinISR reports whether too few replicas are in sync to commit anything.
func (l *Leader) UnderMinISR() bool { return len(l.state.ISR) < l.state.MinISR }

// Committable is how far the high watermark may go, as far as the followers are
// concerned. One that is joining counts already: the controller may have added it (KIP-497).
func (l *Leader) Committable() kafka.Offset {
	if l.UnderMinISR() {
		return kafka.NoOffset
	}
	end := kafka.Offset(math.MaxInt64)
	for i := range l.followers {
		if f := &l.followers[i]; f.inSync || f.joining {
			end = min(end, f.end)
		}
	}
	return end
}

// Settled reports whether a high watermark is sure to be no lower than one that
// an earlier leader has told (KIP-207).
func (l *Leader) Settled(highWatermark kafka.Offset) bool { return highWatermark >= l.epochStart }

// lagsFrom is when a follower will have been behind for too long.
func (l *Leader) lagsFrom(f *follower) env.Time {
	if f.end >= l.end {
		return env.Never
	}
	return f.caughtUpAt.Add(l.maxLag)
}

// Deadline is when [Leader.Propose] may next have a follower to remove.
func (l *Leader) Deadline() env.Time {
	deadline := env.Never
	for i := range l.followers {
		if f := &l.followers[i]; f.inSync && !l.proposing {
			deadline = min(deadline, l.lagsFrom(f))
		}
	}
	return deadline
}

// Propose returns the change that the ISR needs, unless one is on its way. The
// caller must get it to the controller.
func (l *Leader) Propose(image *metadata.Image, highWatermark kafka.Offset, now env.Time) (change call.ISRChange, ok bool) {
	if l.proposing {
		return change, false
	}
	for i := range l.followers {
		f := &l.followers[i]
		switch lagging := now >= l.lagsFrom(f); {
		case f.inSync && lagging:
			change.Remove = append(change.Remove, f.id)
		// A new leader's high watermark may be below what its predecessor committed (KAFKA-7128).
		case !f.inSync && !lagging && f.end >= max(highWatermark, l.epochStart) && l.eligible(image, f):
			f.joining, change.Add = true, append(change.Add, call.Life{Broker: f.id, Epoch: f.life})
		}
	}
	change.Epoch, l.proposing = l.state.Epoch, len(change.Add)+len(change.Remove) > 0
	return change, l.proposing
}

// eligible spares the controller what it would refuse.
func (l *Leader) eligible(image *metadata.Image, f *follower) bool {
	b := image.Broker(f.id)
	return b != nil && !b.Fenced && b.Epoch == f.life && !slices.Contains(l.state.Offline, f.id)
}

// Nearest returns an in-sync follower in a rack that a consumer at an offset can
// read from, or NoBroker if the leader is as good (KIP-392).
func (l *Leader) Nearest(image *metadata.Image, rack string, offset kafka.Offset) kafka.BrokerID {
	inRack := func(id kafka.BrokerID) bool {
		b := image.Broker(id)
		return b != nil && b.Rack == rack
	}
	nearest, end := kafka.NoBroker, offset-1
	if inRack(l.state.Leader) {
		return nearest
	}
	for i := range l.followers {
		if f := &l.followers[i]; f.inSync && f.start <= offset && f.end > end && inRack(f.id) {
			nearest, end = f.id, f.end
		}
	}
	return nearest
}

// Maximal returns the ISR with those that are joining, and whether a proposal is on its way.
func (l *Leader) Maximal() (isr []kafka.BrokerID, proposing bool) {
	isr = slices.Clip(l.state.ISR)
	for _, f := range l.followers {
		if f.joining {
			isr = append(isr, f.id)
		}
	}
	return isr, l.proposing
}
