package controller

import (
	"cmp"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// elect finds a leader: in the ISR, else in the ELR, else by comparing logs, else
// uncleanly if that is allowed. Within each the order of the replicas decides.
func (d *Decision) elect(r *revision) {
	if r.Leader = d.firstUsable(r, r.ISR); r.Leader != kafka.NoBroker {
		return
	}
	r.Leader = d.firstUsable(r, r.ELR)
	if r.Leader == kafka.NoBroker && r.Recovering() {
		r.Leader = d.mostComplete(r)
	}
	if r.Leader == kafka.NoBroker && r.unclean {
		if r.Leader = d.leastIncomplete(r); r.Leader != kafka.NoBroker {
			r.ELR, r.LastKnown = nil, nil // its log is the truth now, and theirs may differ
			d.Unclean++
		}
	}
	if r.Leader != kafka.NoBroker {
		r.ISR, r.Logs = []kafka.BrokerID{r.Leader}, nil
		r.keepCandidates()
	}
}

func (d *Decision) firstUsable(r *revision, among []kafka.BrokerID) kafka.BrokerID {
	for _, id := range r.replicas {
		if slices.Contains(among, id) && d.usable(r, id) {
			return id
		}
	}
	return kafka.NoBroker
}

// mostComplete chooses among replicas that all restarted uncleanly. Any one of
// the last known may be the only one that lost nothing, so it waits to hear from
// each (KIP-966's balanced recovery).
func (d *Decision) mostComplete(r *revision) kafka.BrokerID {
	if len(r.replicas) == 1 {
		return d.firstUsable(r, r.replicas)
	}
	best := noLog()
	var others []metadata.LogEnd
	for _, id := range r.replicas {
		at := slices.IndexFunc(r.Logs, func(l metadata.LogEnd) bool { return l.Broker == id })
		switch candidate := slices.Contains(r.LastKnown, id); {
		case at < 0 && (candidate || d.usable(r, id)):
			return kafka.NoBroker
		case candidate && d.better(r, r.Logs[at], best):
			best = r.Logs[at]
		case !candidate && d.usable(r, id):
			others = append(others, r.Logs[at])
		}
	}
	// A replica that was out of sync may have a later epoch on a branch that was
	// given up, so it wins only with a log that continues the best one.
	for _, other := range others {
		if (other.Epoch == best.Epoch || best.Offset == 0) && other.Offset > best.Offset {
			best = other
		}
	}
	if !d.usable(r, best.Broker) {
		return kafka.NoBroker
	}
	return best.Broker
}

// leastIncomplete is the best guess among the replicas that are up.
func (d *Decision) leastIncomplete(r *revision) kafka.BrokerID {
	best := noLog()
	for _, log := range r.Logs {
		if d.usable(r, log.Broker) && d.better(r, log, best) {
			best = log
		}
	}
	for _, among := range [][]kafka.BrokerID{{best.Broker}, r.LastKnown} {
		if id := d.firstUsable(r, among); id != kafka.NoBroker {
			return id
		}
	}
	return d.firstUsable(r, r.replicas)
}

func noLog() metadata.LogEnd {
	return metadata.LogEnd{Broker: kafka.NoBroker, Epoch: kafka.NoLeaderEpoch, Offset: kafka.NoOffset}
}

func (d *Decision) better(r *revision, a, b metadata.LogEnd) bool {
	order := cmp.Or(cmp.Compare(a.Epoch, b.Epoch), cmp.Compare(a.Offset, b.Offset))
	return order > 0 || order == 0 && !d.usable(r, b.Broker)
}

// Rebalance gives each partition back to its first replica, if that is in sync.
func (d *Decision) Rebalance() {
	d.reviseAll(d.allTopics(), func(t *metadata.Topic, index int32) bool {
		return t.Partitions[index].Leader != t.Replicas[index][0] && t.Move(index) == nil
	}, preferFirst)
}

func preferFirst(r *revision) {
	if slices.Contains(r.ISR, r.replicas[0]) {
		r.Leader = r.replicas[0]
	}
}
