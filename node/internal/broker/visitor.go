package broker

import (
	"errors"
	"time"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/peer"
)

const (
	// visitPatience is how long a visitor waits for another broker.
	visitPatience = visitTimeout + 2*time.Second
	// leaderCheck is how often it looks meanwhile whether that still leads.
	leaderCheck = 100 * time.Millisecond
)

// A Visitor takes one [Visit] at a time to the leader of _schemas, by mail or over a link, and has
// that topic created if it must. It lives in a machine, which gives it all its events.
type Visitor struct {
	env    *env.Env
	broker *Broker
	dialer *peer.Dialer

	visit           *Visit
	link            *peer.Link
	address         string   // of the link
	check, giveUpAt env.Time // while the visit is on the link
}

// Visitor returns one for the machine of e. The broker must have started.
func (b *Broker) Visitor(e *env.Env) *Visitor {
	return &Visitor{env: e, broker: b, dialer: b.pass.Dialer(e), check: env.Never}
}

// Reads reports whether a cursor is in the topic that an image calls _schemas.
func (at Cursor) Reads(image *metadata.Image) bool {
	t := image.Topic(metadata.SchemasTopic)
	return t != nil && t.ID == at.topic
}

func (r *Visitor) image() *metadata.Image { return r.env.Mail.Posted().(*metadata.Image) }

// Send starts a visit, which a later Step returns. An error says that it has not left.
func (r *Visitor) Send(v *Visit) *kafka.Error {
	image, mail := r.image(), r.env.Mail
	t := image.Topic(metadata.SchemasTopic)
	switch {
	case t == nil:
		r.visit = v
		mail.Send(r.broker.control, &Proposal{From: mail.Self(), Request: r.broker.creationOf(metadata.SchemasTopic)})
		return nil
	case len(t.Partitions) > 1 || !t.Settings.Compact || t.Settings.Delete:
		return kafka.InvalidConfig.Errorf("The topic %s must have one partition and cleanup.policy=compact.", t.Name)
	case image.Broker(t.Partitions[0].Leader) == nil:
		return kafka.LeaderNotAvailable.Errorf("%s-0 has no leader.", t.Name)
	case t.ID != v.Cursor.topic: // nothing is stored that was decided over another topic
		v.Cursor, v.Records = Cursor{topic: t.ID}, nil
	}
	leader := image.Broker(t.Partitions[0].Leader)
	if r.visit, v.leaderEpoch = v, t.Partitions[0].LeaderEpoch; leader.ID == r.broker.id {
		v.errand = errand{mail.Self(), image}
		mail.Send(r.broker.shards[r.broker.shardOf(kafka.TopicPartition{Topic: t.Name})], v)
		return nil
	}
	if address := leader.AddressFor(image.Local.Cluster.InterBrokerListener); r.link == nil || address != r.address {
		r.link.Close()
		r.link, r.address = r.dialer.Dial(address), address
	}
	r.link.Send(peer.Schemas, v.request())
	r.check, r.giveUpAt = r.env.Clock.Now().Add(leaderCheck), r.env.Clock.Now().Add(visitPatience)
	return nil
}

// Step returns the visit, if the event has ended it.
func (r *Visitor) Step(event *env.Event) (ended *Visit) {
	switch m := event.Message.(type) {
	case *Visit:
		return r.end()
	case *Proposal:
		r.visit.Afresh, r.visit.More, r.visit.Cursor = true, true, Cursor{}
		if r.image().Topic(metadata.SchemasTopic) == nil {
			r.visit.Err = notCreated(metadata.SchemasTopic, "schemas.topic.*", m)
		}
		return r.end()
	}
	if event.Kind == env.Readable && r.link.Owns(event.Conn) {
		return r.read()
	}
	if now := r.env.Clock.Now(); now >= r.check {
		return r.look(now)
	}
	return nil
}

// Deadline is when it next wants an event.
func (r *Visitor) Deadline() env.Time { return r.check }

func (r *Visitor) end() (v *Visit) {
	v, r.visit, r.check = r.visit, nil, env.Never
	return v
}

func (r *Visitor) read() (ended *Visit) {
	for {
		body, err := r.link.Receive()
		if body != nil && r.check != env.Never {
			if err = r.visit.readReply(body); err == nil {
				ended = r.end()
				continue
			}
		}
		if err == nil && body == nil {
			return ended
		}
		if failed := r.hangUp(err); failed != nil {
			return failed
		}
		return ended
	}
}

func (r *Visitor) look(now env.Time) *Visit {
	switch t := r.image().TopicByID(r.visit.Cursor.topic); {
	case t == nil || t.Partitions[0].LeaderEpoch != r.visit.leaderEpoch:
		return r.hangUp(errors.New("it leads no more"))
	case now >= r.giveUpAt:
		return r.hangUp(errors.New("it does not answer"))
	}
	r.check = now.Add(leaderCheck)
	return nil
}

// hangUp returns the visit that was on the link, if there was one.
func (r *Visitor) hangUp(why error) *Visit {
	r.link.Close()
	if r.link = nil; r.check == env.Never {
		return nil
	}
	r.visit.Err = kafka.NotLeaderOrFollower.Errorf("The leader of %s, at %s: %v.", metadata.SchemasTopic, r.address, why)
	return r.end()
}
