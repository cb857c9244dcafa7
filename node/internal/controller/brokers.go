package controller

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// Register ends a broker's last life, however short the gap was (KIP-380), and
// starts a new one, fenced. So nothing that it led keeps its leader epoch, which is
// how others learn that a power cut may have taken the end of its log (KIP-320).
func (d *Decision) Register(broker metadata.Broker, clean bool) kafka.BrokerEpoch {
	last := d.Broker(broker.ID)
	if last != nil && last.Incarnation == broker.Incarnation {
		broker.Forwarded = last.Forwarded
	}
	wiped := last != nil && !last.SharesDisk(&broker)
	broker.Epoch, broker.Fenced, broker.Stopping, broker.Unregistered = d.nextBrokerEpoch(), true, false, false
	d.withdraw(broker, func(r *revision) {
		r.Offline = metadata.Without(r.Offline, broker.ID)
		r.Logs = slices.DeleteFunc(slices.Clone(r.Logs), func(l metadata.LogEnd) bool { return l.Broker == broker.ID })
		if wiped {
			r.lose(broker.ID)
		} else if !clean {
			r.suspect = broker.ID
		}
	})
	return broker.Epoch
}

// Renew starts another life of a process that was taken for dead. It has lost nothing.
func (d *Decision) Renew(id kafka.BrokerID, presence int64) {
	b := *d.Broker(id)
	b.Epoch, b.Presence, b.Fenced = d.nextBrokerEpoch(), presence, true
	d.withdraw(b, nil)
}

// TakeTurn reports whether a broker's current process has not had a request of this
// serial, or a later one, decided. It is the first record of a decision.
func (d *Decision) TakeTurn(id kafka.BrokerID, incarnation kafka.UUID, serial int64) bool {
	b := d.Broker(id)
	if b == nil || b.Incarnation != incarnation || serial <= b.Forwarded {
		return false
	}
	marked := *b
	marked.Forwarded = serial
	d.record(metadata.Record{Broker: &marked})
	return true
}

func (d *Decision) nextBrokerEpoch() (epoch kafka.BrokerEpoch) {
	for _, b := range d.Brokers {
		epoch = max(epoch, b.Epoch+1)
	}
	return epoch
}

// lose takes it that a replica's log is gone, or a part of it. If that was the
// only complete one, the next best is worth waiting for.
func (r *revision) lose(id kafka.BrokerID) {
	if r.suspect = id; slices.Equal(candidates(&r.Partition), []kafka.BrokerID{id}) {
		r.LastKnown = r.replicas
	}
}

// candidates lists the replicas that have held all that is committed.
func candidates(p *metadata.Partition) []kafka.BrokerID {
	return slices.Concat(p.ISR, p.ELR, p.LastKnown)
}

// Unfence lets a broker lead, and join ISRs, unless it is stopping.
func (d *Decision) Unfence(id kafka.BrokerID) {
	if b := *d.Broker(id); b.Fenced && !b.Stopping {
		b.Fenced = false
		d.record(metadata.Record{Broker: &b})
		d.reviseReplicas(id, nil)
		d.fit()
	}
}

// Fence moves a broker's leaderships, and takes it out of every ISR.
func (d *Decision) Fence(id kafka.BrokerID) {
	if b := *d.Broker(id); !b.Fenced {
		b.Fenced = true
		d.withdraw(b, nil)
	}
}

// Stop fences a broker for the rest of its life.
func (d *Decision) Stop(id kafka.BrokerID) {
	if b := *d.Broker(id); !b.Stopping {
		b.Fenced, b.Stopping = true, true
		d.withdraw(b, nil)
	}
}

// Unregister has the cluster forget a broker that is down. Its replicas stay its own until they are
// moved, and an election still waits for one that alone may have committed records.
func (d *Decision) Unregister(req *kmsg.UnregisterBrokerRequest, repeated bool) *kmsg.UnregisterBrokerResponse {
	resp := kmsg.NewPtrUnregisterBrokerResponse()
	switch b := d.Broker(kafka.BrokerID(req.BrokerID)); {
	case b == nil || b.Unregistered && !repeated:
		resp.ErrorCode, resp.ErrorMessage = kafka.BrokerIDNotRegistered.Errorf("Broker %d is not registered.", req.BrokerID).Wire()
	case !b.Fenced:
		resp.ErrorCode, resp.ErrorMessage = kafka.InvalidRequest.Errorf("Broker %d is running. Drain it and stop it first.", b.ID).Wire()
	default:
		gone := *b
		gone.Stopping, gone.Unregistered = true, true
		d.record(metadata.Record{Broker: &gone})
	}
	return resp
}

// withdraw records a broker that is fenced. Its record comes after its partitions',
// so that no prefix of the decision has it in an ISR, or lets a new life inherit
// the trust that the last has earned.
func (d *Decision) withdraw(b metadata.Broker, edit func(*revision)) {
	first := len(d.Records)
	d.record(metadata.Record{Broker: &b})
	d.reviseReplicas(b.ID, edit)
	d.Records = append(slices.Delete(d.Records, first, first+1), metadata.Record{Broker: &b})
}

func (d *Decision) reviseReplicas(id kafka.BrokerID, edit func(*revision)) {
	d.reviseAll(d.allTopics(), func(t *metadata.Topic, index int32) bool { return t.Hosts(index, id) }, edit)
}

// Report takes what the replicas of a broker's current life have to tell. What
// concerns an earlier state of a partition is dropped.
func (d *Decision) Report(from kafka.BrokerID, report *call.Report) {
	var topics []kafka.UUID
	revise := func(p call.Partition, edit func(*revision)) {
		if t := d.TopicByID(p.Topic); t != nil && t.Hosts(p.Index, from) {
			d.revise(p.Topic, p.Index, edit)
			topics = append(topics, p.Topic)
		}
	}
	for _, p := range report.Offline {
		revise(p, func(r *revision) { r.Offline, r.suspect = metadata.With(r.Offline, from), from })
	}
	for _, p := range report.Short {
		revise(p, func(r *revision) { r.lose(from) })
	}
	for _, l := range report.Logs {
		revise(l.Partition, func(r *revision) {
			known := slices.ContainsFunc(r.Logs, func(end metadata.LogEnd) bool { return end.Broker == from })
			if l.End.Broker == from && l.LeaderEpoch == r.LeaderEpoch && r.Recovering() && !known {
				r.Logs = append(slices.Clip(r.Logs), l.End)
			}
		})
	}
	for _, change := range report.ISRs {
		revise(change.Partition, func(r *revision) {
			if change.Epoch == r.Epoch && from == r.Leader {
				d.changeISR(r, &change)
			}
		})
	}
	topics, _ = distinct(topics, func(id kafka.UUID) kafka.UUID { return id })
	for _, id := range topics {
		d.finishMoves(id)
	}
}

func (d *Decision) changeISR(r *revision, change *call.ISRChange) {
	// Even a refusal raises the epoch. Otherwise a late copy of the request could be
	// granted after the leader has stopped waiting for those that it names.
	r.Epoch++
	r.ISR = metadata.Without(r.ISR, metadata.Without(change.Remove, r.Leader)...)
	for _, life := range change.Add {
		// What an earlier life had fetched may be gone (KIP-903).
		if b := d.Broker(life.Broker); b != nil && b.Epoch == life.Epoch {
			r.ISR = metadata.With(r.ISR, life.Broker)
		}
	}
}
