package control

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/broker"
	"odradek/node/internal/controller"
	"odradek/node/internal/metadata"
)

// A heldReply waits until everything that it was decided over is committed. A
// refusal waits too, as it may rest on a topic that a crash would take back.
type heldReply struct {
	until    metadata.Position
	proposal *broker.Proposal
}

func (m *Machine) newDecision() *controller.Decision {
	return controller.Decide(m.decided, m.settings, m.env.Random)
}

func (m *Machine) decide(p *broker.Proposal) error {
	d := m.newDecision()
	switch req := p.Request.(type) {
	case *kmsg.CreateTopicsRequest:
		p.Response = d.CreateTopics(req)
	case *kmsg.DeleteTopicsRequest:
		p.Response = d.DeleteTopics(req)
	case *kmsg.CreatePartitionsRequest:
		p.Response = d.CreatePartitions(req)
	case *kmsg.InitProducerIDRequest:
		if m.nextProducerID == m.endProducerID {
			m.nextProducerID, m.endProducerID = d.AllocateProducerIDs()
		}
		p.Response = &kmsg.InitProducerIDResponse{ProducerID: int64(m.nextProducerID)}
		m.nextProducerID++
	default:
		return fmt.Errorf("the controller was asked to decide %s", kmsg.NameForKey(req.Key()))
	}
	err := m.propose(d)
	m.held = append(m.held, heldReply{m.decided.Position, p})
	return err
}

func (m *Machine) propose(d *controller.Decision) error {
	if len(d.Records) == 0 {
		return nil
	}
	data, err := metadata.Encode(d.Records)
	if err != nil {
		return err
	}
	position, err := m.store.Propose(data)
	m.decided = d.Finish(position)
	return err
}

// apply takes a committed decision, whether of this life or an earlier one.
func (m *Machine) apply(position metadata.Position, data []byte) error {
	next, err := m.committed.Replay(position, data)
	if err != nil {
		return err
	}
	if m.phase >= serving {
		m.logChanges(m.committed, next)
	}
	m.committed = next
	return nil
}

func (m *Machine) logChanges(old, image *metadata.Image) {
	for _, name := range image.ChangedSince(old) {
		switch t := image.Topic(name); {
		case t == nil:
			m.env.Log.Info("deleted a topic", "topic", name)
		case old.TopicByID(t.ID) != nil:
			if len(t.Partitions) > len(old.Topic(name).Partitions) {
				m.env.Log.Info("added partitions to a topic", "topic", name, "partitions", len(t.Partitions))
			}
		default:
			m.env.Log.Info("created a topic", "topic", name, "partitions", len(t.Partitions), "topic_id", t.ID.String())
			if inert := config.InertTopicSettings(t.ConfigOverrides()); len(inert) > 0 {
				m.env.Log.Warn("some settings of a topic are stored, but have no effect in this release", "topic", name, "settings", strings.Join(inert, ","))
			}
		}
	}
}

func (m *Machine) releaseReplies() {
	due := 0
	for ; due < len(m.held) && m.held[due].until <= m.committed.Position; due++ {
		p := m.held[due].proposal
		m.env.Mail.Send(p.From, p)
	}
	m.held = slices.Delete(m.held, 0, due)
}
