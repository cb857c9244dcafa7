package voter

import (
	"fmt"

	"odradek/node/env"
	"odradek/node/internal/call"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// proofOfLife is how many pulls on one connection show that a process is alive.
// A single one may have been on its way for long.
const proofOfLife = 2

// A liveness is how a reign knows which brokers are alive.
type liveness interface {
	// heard takes a call from a broker's current process, and reports whether that may be unfenced.
	heard(*metadata.Broker, *pending) (alive bool)
	// admit reports whether a process may succeed the last, which is nil for a new broker.
	admit(last, next *metadata.Broker) bool
	// judge fences those that have died. It is next due at due.
	judge(*controller.Decision, env.Time)
	due() env.Time

	// hungUp says that the connection of a broker's pulls has ended.
	hungUp(kafka.BrokerID)
	readable(env.Conn)
	end()
}

// A contact is what a reign has heard from a broker.
type contact struct {
	// from is the connection of its last pull. It is nil if that has ended, or if
	// there has been none in this reign.
	from env.Address
	// rival is a process that wants the broker's id, and pulls counts those on
	// this connection since it first asked.
	rival kafka.UUID
	pulls int

	position    metadata.Position
	heardWallMs int64
}

// contact takes a broker that is registered.
func (r *reign) contact(id kafka.BrokerID) *contact {
	if r.contacts[id] == nil {
		r.contacts[id] = &contact{heardWallMs: -1}
	}
	return r.contacts[id]
}

func (r *reign) heard(d *controller.Decision, p *pending) {
	if c := r.contact(p.Broker); p.Pull != nil {
		if c.from != p.letter.From {
			c.from, c.pulls = p.letter.From, 0
		}
		c.pulls++
		c.position, c.heardWallMs = p.Pull.After, r.env.Clock.WallMs()
	}
	if b := d.Broker(p.Broker); r.liveness.heard(b, p) && p.Ready && b.Fenced && !b.Stopping {
		if len(d.Brokers) > 1 {
			r.env.Log.Info("unfencing a broker", "broker", b.ID, "epoch", b.Epoch)
		}
		d.Unfence(b.ID)
	}
}

func (r *reign) hungUp(from env.Address) {
	for _, b := range r.decided.Brokers {
		if c := r.contact(b.ID); c.from == from {
			c.from = nil
			r.liveness.hungUp(b.ID)
		}
	}
}

func (r *reign) fence(d *controller.Decision, id kafka.BrokerID, reason string) {
	r.env.Log.Warn("fencing a broker", "broker", id, "reason", reason)
	d.Fence(id)
}

func (r *reign) register(d *controller.Decision, asked *call.Registration) *call.Reply {
	b := &asked.Broker
	switch last := d.Broker(b.ID); {
	case b.Level < d.Cluster.Level(metadata.OwnFeature):
		return fatal(kafka.UnsupportedVersion, "the cluster uses level %d of %s, and this release supports %d; run a newer one", d.Cluster.Level(metadata.OwnFeature), metadata.OwnFeature, b.Level)
	case last != nil && last.Incarnation == b.Incarnation:
		return &call.Reply{Epoch: last.Epoch, ProducerIDs: d.AllocateProducerIDs()}
	case last != nil && last.Epoch != asked.Follows:
		return &call.Reply{Code: kafka.StaleBrokerEpoch, Message: "another life of the broker has registered meanwhile"}
	case r.liveness.admit(last, b):
	case last == nil:
		return &call.Reply{Code: kafka.StaleBrokerEpoch, Message: "the controller has not seen this broker's znode"}
	default:
		return r.contact(b.ID).refuseRival(last, b)
	}
	delete(r.contacts, b.ID)
	epoch := d.Register(*b, asked.Clean)
	return &call.Reply{Epoch: epoch, ProducerIDs: d.AllocateProducerIDs()}
}

func (c *contact) refuseRival(last, rival *metadata.Broker) *call.Reply {
	if c.rival != rival.Incarnation {
		c.rival, c.pulls = rival.Incarnation, 0
	}
	if c.pulls >= proofOfLife {
		return fatal(kafka.DuplicateBrokerRegistration, "broker %d is already running, at %s; stop that one, or give this node another node.id (or broker.id) and empty log.dirs", last.ID, last.Address())
	}
	return &call.Reply{
		Code:    kafka.DuplicateBrokerRegistration,
		Message: fmt.Sprintf("the session of broker %d, at %s, has not ended", last.ID, last.Address()),
	}
}
