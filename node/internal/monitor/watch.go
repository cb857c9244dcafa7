package monitor

import (
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

const (
	// A tick that comes minPause late shows a pause. That may have begun up to tickInterval earlier.
	tickInterval = time.Second
	minPause     = 500 * time.Millisecond
	// Pauses and departures are remembered for this long, and at most this many of each.
	memory    = 15 * time.Minute
	maxEvents = 1000
)

// A watch is what the monitor has seen for itself.
type watch struct {
	tickAt      env.Time
	pauses      []pause
	pausedTotal time.Duration

	departures []departure
	// away has the brokers that have left an ISR, and joined none since. One outage so counts once.
	away             map[kafka.BrokerID]bool
	shrinks, expands int64 // of the ISRs that this broker leads
}

type pause struct {
	at     env.Time
	length time.Duration
}

type departure struct {
	at     env.Time
	broker kafka.BrokerID
}

func newWatch() watch { return watch{away: map[kafka.BrokerID]bool{}} }

func (m *machine) tick(now env.Time, first bool) {
	if now < m.tickAt {
		return
	}
	if late := now.Sub(m.tickAt); late >= minPause && !first {
		m.env.Log.Warn("the process has stood still; look for swapping, a CPU limit or a paused machine", "at_least", late.Round(time.Millisecond))
		m.pauses, m.pausedTotal = append(m.pauses[max(len(m.pauses)-maxEvents, 0):], pause{now, late}), m.pausedTotal+late
	}
	m.tickAt = now.Add(tickInterval)
	m.pauses = slices.DeleteFunc(m.pauses, func(p pause) bool { return now.Sub(p.at) > memory })
	m.departures = slices.DeleteFunc(m.departures, func(d departure) bool { return now.Sub(d.at) > memory })
}

func (m *machine) adopt(image *metadata.Image, now env.Time) {
	old := m.image
	m.image = image
	for _, name := range image.ChangedSince(old) {
		switch was, is := old.Topic(name), image.Topic(name); {
		case was == nil:
		case is == nil || is.ID != was.ID:
			delete(m.topics, was.ID)
		default:
			for index := range min(len(was.Partitions), len(is.Partitions)) {
				if before, after := was.Partitions[index], is.Partitions[index]; before.Epoch != after.Epoch {
					m.compare(before, after, is.Replicas[index], now)
				}
			}
		}
	}
}

func (m *machine) compare(was, is *metadata.Partition, replicas []kafka.BrokerID, now env.Time) {
	left, joined := metadata.Without(was.ISR, is.ISR...), metadata.Without(is.ISR, was.ISR...)
	if is.Leader == m.self() {
		m.shrinks, m.expands = m.shrinks+int64(min(len(left), 1)), m.expands+int64(min(len(joined), 1))
	}
	for _, id := range left {
		// Neither a move nor a shutdown is a flap.
		if b := m.image.Broker(id); !m.away[id] && slices.Contains(replicas, id) && b != nil && !b.Stopping {
			m.away[id], m.departures = true, append(m.departures[max(len(m.departures)-maxEvents, 0):], departure{now, id})
		}
	}
	for _, id := range joined {
		delete(m.away, id)
	}
}
