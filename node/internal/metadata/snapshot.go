package metadata

import (
	"cmp"
	"fmt"
	"slices"

	"odradek/node/internal/kafka"
)

// A snapshot is a whole image. The JSON names are a stored format.
type snapshot struct {
	Position       Position         `json:"position"`
	Cluster        Cluster          `json:"cluster"`
	Brokers        []Broker         `json:"brokers"`
	Settings       []Settings       `json:"settings,omitempty"`
	Groups         []GroupSettings  `json:"groups,omitempty"`
	NextProducerID kafka.ProducerID `json:"next_producer_id"`
	Topics         []snapshotTopic  `json:"topics"`
	Access         []Record         `json:"access,omitempty"`
	Deleted        []kafka.UUID     `json:"deleted,omitempty"`
}

type snapshotTopic struct {
	TopicRecord
	Partitions []*Partition `json:"partitions"`
}

// Snapshot encodes the image.
func (img *Image) Snapshot() ([]byte, error) {
	s := snapshot{Position: img.Position, Cluster: img.Cluster, Brokers: img.Brokers, Settings: img.settings, NextProducerID: img.NextProducerID, Access: img.records()}
	for _, id := range img.ConfiguredGroups() {
		s.Groups = append(s.Groups, GroupSettings{id, img.GroupOverrides(id)})
	}
	for t := range img.Topics() {
		s.Topics = append(s.Topics, snapshotTopic{t.TopicRecord, t.Partitions})
	}
	for _, r := range img.removals {
		if !r.vanished {
			s.Deleted = append(s.Deleted, r.id)
		}
	}
	return encode(s)
}

// Restore returns the image of a later snapshot. It descends from img as if by
// records, so [Image.ChangedSince] spans the two.
func (img *Image) Restore(data []byte) (*Image, error) {
	s, err := decode[snapshot](data)
	if err != nil {
		return nil, err
	}
	d := img.Draft()
	d.Cluster, d.Brokers, d.settings, d.NextProducerID = s.Cluster, s.Brokers, s.Settings, s.NextProducerID
	d.localize()
	d.groups.Clear()
	for _, g := range s.Groups {
		d.setGroup(g)
	}
	d.Access = noAccess()
	for i := 0; i < len(s.Access) && err == nil; i++ {
		err = d.apply(s.Access[i])
	}
	if err = cmp.Or(err, d.restoreTopics(s.Topics, s.Deleted)); err != nil {
		return nil, fmt.Errorf("the metadata snapshot at position %d: %w", s.Position, err)
	}
	known := map[kafka.UUID]bool{}
	for _, r := range d.removals {
		known[r.id] = !r.vanished
	}
	for _, id := range s.Deleted {
		if !known[id] {
			d.Bury(id)
		}
	}
	return d.Finish(s.Position), nil
}

func (d *Draft) restoreTopics(topics []snapshotTopic, deleted []kafka.UUID) error {
	kept := map[kafka.UUID]bool{}
	for _, t := range topics {
		kept[t.ID] = true
	}
	for _, t := range slices.Collect(d.Topics()) {
		if !kept[t.ID] {
			d.revision++
			if err := d.removeTopic(t.ID, !slices.Contains(deleted, t.ID)); err != nil {
				return err
			}
		}
	}
	for _, t := range topics {
		if len(t.Partitions) != len(t.Replicas) {
			return fmt.Errorf("topic %s has replicas for %d of %d partitions", t.Name, len(t.Replicas), len(t.Partitions))
		}
		if missing := slices.Index(t.Partitions, nil); missing >= 0 {
			return fmt.Errorf("partition %d of topic %s has no state", missing, t.Name)
		}
		if err := d.Apply(Record{Topic: &t.TopicRecord}); err != nil {
			return err
		}
		d.Topic(t.Name).Partitions = t.Partitions
	}
	return nil
}
