package control

import (
	"slices"
	"strings"

	"odradek/node/config"
	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// pulled applies what the controller has committed since the last pull.
func (m *Machine) pulled(reply *call.Reply) (err error) {
	old, image := m.image, m.image
	if reply.Position <= old.Position { // a deposed controller may be behind
		return nil
	}
	if reply.Snapshot != nil {
		image, err = image.Restore(reply.Snapshot)
	}
	for i := 0; i < len(reply.Decisions) && err == nil; i++ {
		image, err = image.Replay(reply.Decisions[i].Position, reply.Decisions[i].Records)
	}
	if err != nil {
		return err
	}
	m.image = image
	if self := image.Broker(m.id); self != nil && self.Incarnation == m.incarnation && m.epoch != kafka.NoBrokerEpoch {
		m.epoch = max(m.epoch, self.Epoch) // each ZooKeeper session is a life of its own
	}
	m.rekey(old.Local)
	m.env.Mail.Post(image)
	m.broker.Tell(m.env.Mail, image)
	m.env.Mail.Send(m.monitor, image)
	switch m.phase {
	case joining:
		return m.join()
	case serving:
		m.logTopics(old)
		m.logBroker(old)
	default:
	}
	return nil
}

func (m *Machine) logTopics(old *metadata.Image) {
	for _, name := range m.image.ChangedSince(old) {
		t := m.image.Topic(name)
		if was := old.Topic(name); was != nil && (t == nil || t.ID != was.ID) && m.image.Vanished(was.ID) {
			m.env.Log.Warn("a topic has gone from the metadata without a record of its deletion; remove its directories if they are not needed", "topic", name)
		} else if t == nil {
			m.env.Log.Info("deleted a topic", "topic", name)
		}
		if t == nil {
			continue
		}
		was := old.TopicByID(t.ID)
		switch {
		case was == nil:
			m.env.Log.Info("created a topic", "topic", name, "partitions", len(t.Partitions), "topic_id", t.ID.String())
		case len(t.Partitions) > len(was.Partitions):
			m.env.Log.Info("added partitions to a topic", "topic", name, "partitions", len(t.Partitions))
		}
		if was != nil && slices.Equal(was.Overrides, t.Overrides) {
			continue
		}
		if inert := config.InertTopicSettings(t.ConfigOverrides()); len(inert) > 0 {
			m.env.Log.Warn("some settings of a topic are stored, but have no effect in this release", "topic", name, "settings", strings.Join(inert, ","))
		}
	}
}

func (m *Machine) logBroker(old *metadata.Image) {
	switch was, is := old.Live(m.id), m.image.Live(m.id); {
	case was && !is:
		m.env.Log.Warn("the controller has fenced this broker")
	case !was && is:
		m.env.Log.Info("the controller has unfenced this broker")
	}
	for _, id := range []kafka.BrokerID{kafka.NoBroker, m.id} {
		overrides := m.image.Overrides(id)
		if inert := config.InertBrokerSettings(metadata.ForConfig(overrides)); len(inert) > 0 && !slices.Equal(overrides, old.Overrides(id)) {
			m.env.Log.Warn("some broker settings are stored, but have no effect in this release", "settings", strings.Join(inert, ","))
		}
	}
}
