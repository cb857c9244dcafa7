package metadata

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"odradek/node/internal/kafka"
)

// A Draft is an image that is being changed. It shows each record at once, so
// the later parts of a decision see the earlier ones.
type Draft struct {
	*Image
	// Records is what has been applied.
	Records []Record

	base revision // topics changed after it are the draft's own copies
}

// Draft starts a change, and leaves img as it is.
func (img *Image) Draft() *Draft {
	next := *img
	next.topics, next.names = img.topics.Copy(), img.names.Copy()
	next.similar, next.changes = img.similar.Copy(), img.changes.Copy()
	next.groups = img.groups.Copy()
	next.removals = slices.Clip(img.removals)
	return &Draft{Image: &next, base: img.revision}
}

// Finish returns the new image. The draft must not be used again.
func (d *Draft) Finish(at Position) *Image {
	d.Position = at
	return d.Image
}

// Replay returns the image that encoded records lead to.
func (img *Image) Replay(at Position, data []byte) (*Image, error) {
	records, err := decode[[]Record](data)
	if err != nil {
		return nil, err
	}
	d := img.Draft()
	for _, r := range records {
		if err := d.Apply(r); err != nil {
			return nil, fmt.Errorf("metadata at position %d: %w", at, err)
		}
	}
	return d.Finish(at), nil
}

// Apply changes the draft by one record, unless that does not fit it.
func (d *Draft) Apply(r Record) (err error) {
	d.revision++
	switch {
	case r.Cluster != nil:
		d.Cluster = *r.Cluster
	case r.Broker != nil:
		d.setBroker(*r.Broker)
	case r.Topic != nil:
		err = d.setTopic(r.Topic)
	case r.Partition != nil:
		err = d.setPartition(r.Partition)
	case r.EndMove != nil:
		err = d.endMove(r.EndMove)
	case r.RemoveTopic != nil:
		err = d.removeTopic(*r.RemoveTopic, false)
	case r.Settings != nil:
		d.setSettings(*r.Settings)
	case r.Group != nil:
		d.setGroup(*r.Group)
	case r.ACL != nil, r.User != nil, r.Quota != nil:
		err = d.apply(r)
	case r.NextProducerID != nil:
		d.NextProducerID = *r.NextProducerID
	default:
		err = errors.New("a record is of a kind that this release does not know; run a newer one")
	}
	if err == nil {
		d.Records = append(d.Records, r)
	}
	return err
}

func (d *Draft) setBroker(b Broker) {
	i, known := d.findBroker(b.ID)
	if d.Brokers = slices.Clone(d.Brokers); known {
		d.Brokers[i] = b
	} else {
		d.Brokers = slices.Insert(d.Brokers, i, b)
	}
}

func (d *Draft) setSettings(s Settings) {
	d.settings = slices.DeleteFunc(slices.Clone(d.settings), func(old Settings) bool { return old.Broker == s.Broker })
	if len(s.Overrides) > 0 {
		d.settings = append(d.settings, s)
		slices.SortFunc(d.settings, func(a, b Settings) int { return cmp.Compare(a.Broker, b.Broker) })
	}
	if s.Broker == kafka.NoBroker || s.Broker == kafka.BrokerID(d.Local.NodeID) {
		d.localize()
	}
}

func (d *Draft) setGroup(g GroupSettings) {
	if d.groups.Delete(g.ID); len(g.Overrides) > 0 {
		d.groups.Set(g.ID, g.Overrides)
	}
}

// localize puts the settings that concern this node in force, in every topic too.
func (d *Draft) localize() {
	d.Local = d.Local.Altered(ForConfig(d.Overrides(kafka.NoBroker)), ForConfig(d.Overrides(kafka.BrokerID(d.Local.NodeID))))
	for _, t := range slices.Collect(d.Topics()) {
		d.revision++
		d.change(t).Settings = d.Local.Topic(t.ConfigOverrides())
	}
}

func (d *Draft) setTopic(r *TopicRecord) error {
	if err := kafka.CheckTopicName(r.Name); err != nil {
		return err
	}
	if slices.ContainsFunc(r.Moves, func(m Move) bool { return m.Index < 0 || int(m.Index) >= len(r.Replicas) }) {
		return fmt.Errorf("topic %s reassigns a partition that it does not have", r.Name)
	}
	t := d.Colliding(r.Name)
	switch {
	case t != d.TopicByID(r.ID), t != nil && t.Name != r.Name:
		return fmt.Errorf("topic %s (%s) takes the name or the id of another", r.Name, r.ID)
	case t == nil:
		t = &Topic{TopicRecord: *r}
		d.names.Set(string(r.ID[:]), r.Name)
		d.similar.Set(collisionKey(r.Name), r.Name)
	case len(r.Replicas) < len(t.Partitions):
		return fmt.Errorf("topic %s loses partitions", r.Name)
	}
	t = d.change(t)
	t.TopicRecord, t.Settings = *r, d.Local.Topic(r.ConfigOverrides())
	for unborn := (&Partition{Leader: kafka.NoBroker, LeaderEpoch: kafka.NoLeaderEpoch}); len(t.Partitions) < len(r.Replicas); {
		t.Partitions = append(t.Partitions, unborn)
	}
	return nil
}

func (d *Draft) setPartition(r *PartitionRecord) error {
	t := d.TopicByID(r.Topic)
	if t == nil || !t.Has(r.Index) {
		return fmt.Errorf("there is no partition %d of topic %s", r.Index, r.Topic)
	}
	d.change(t).Partitions[r.Index] = new(r.Partition)
	return nil
}

func (d *Draft) endMove(r *EndMove) error {
	t := d.TopicByID(r.Topic)
	if t == nil || t.Move(r.Index) == nil || len(r.Replicas) == 0 {
		return fmt.Errorf("there is no such move of partition %d of topic %s", r.Index, r.Topic)
	}
	t = d.change(t)
	t.Replicas, t.Moves = slices.Clone(t.Replicas), slices.DeleteFunc(slices.Clone(t.Moves), func(m Move) bool { return m.Index == r.Index })
	t.Replicas[r.Index] = r.Replicas
	return nil
}

// change returns the draft's own copy of a topic, marked as changed now.
func (d *Draft) change(t *Topic) *Topic {
	d.changes.Delete(t.revision)
	d.changes.Set(d.revision, t.Name)
	if t.revision <= d.base {
		own := *t
		own.Partitions = slices.Clone(t.Partitions)
		t = &own
		d.topics.Set(t.Name, t)
	}
	t.revision = d.revision
	return t
}

func (d *Draft) removeTopic(id kafka.UUID, vanished bool) error {
	t := d.TopicByID(id)
	if t == nil {
		return fmt.Errorf("there is no topic %s to remove", id)
	}
	d.topics.Delete(t.Name)
	d.names.Delete(string(id[:]))
	d.similar.Delete(collisionKey(t.Name))
	d.changes.Delete(t.revision)
	d.remember(removal{name: t.Name, id: id, vanished: vanished})
	return nil
}

// Bury notes the deletion of a topic that the draft has never had.
func (d *Draft) Bury(id kafka.UUID) { d.remember(removal{id: id}) }

func (d *Draft) remember(r removal) {
	r.revision = d.revision
	d.removals = append(d.removals, r)
	if len(d.removals) > MaxRemovals {
		d.forgotten, d.removals = d.removals[0].revision, d.removals[1:]
	}
}
