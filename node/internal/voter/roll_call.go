package voter

import (
	"odradek/node/env"
	"odradek/node/internal/controller"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/zookeeper"
)

// A rollCall leaves it to ZooKeeper's sessions who is alive. Calls and connections prove nothing.
type rollCall struct {
	reign  *reign
	store  *zookeeper.Store
	judged *zookeeper.Roll // nil before the first
}

// presence returns the znode of a process, if it has one.
func (c *rollCall) presence(b *metadata.Broker) (created int64, ok bool) {
	p, ok := c.store.Roll().Present[b.ID]
	return p.Created, ok && p.Incarnation == b.Incarnation
}

func (c *rollCall) heard(b *metadata.Broker, _ *pending) (alive bool) {
	created, ok := c.presence(b)
	return ok && created == b.Presence
}

func (c *rollCall) admit(_, next *metadata.Broker) (ok bool) {
	next.Presence, ok = c.presence(next)
	return ok
}

func (c *rollCall) judge(d *controller.Decision, _ env.Time) {
	if c.judged == nil {
		d.Resume()
	}
	for _, b := range c.reign.decided.Brokers {
		switch created, ok := c.presence(&b); {
		case !ok && !b.Fenced:
			c.reign.fence(d, b.ID, "its znode is gone")
		// However short the gap was, others may have seen it dead (KIP-380).
		case ok && created != b.Presence:
			d.Renew(b.ID, created)
			c.reign.env.Log.Info("a broker has a new znode, and so a new epoch", "broker", b.ID, "epoch", d.Broker(b.ID).Epoch)
		}
	}
	c.judged = c.store.Roll()
}

func (c *rollCall) due() env.Time {
	if c.judged != c.store.Roll() {
		return 0
	}
	return env.Never
}

func (*rollCall) hungUp(kafka.BrokerID) {}
func (*rollCall) readable(env.Conn)     {}
func (*rollCall) end()                  {}
