package zookeeper

import (
	"fmt"
	"path"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A scribe turns records into writes. It is never changed.
type scribe struct {
	image      *metadata.Image // what the tree will hold once the queue is written
	controller kafka.BrokerID
	epoch      int32
	shelf      shelf
	graves     []grave  // oldest first
	strays     []string // names under which the tree has something that is no topic
}

// A grave is the proof that a topic was deleted. It is made before the topic's znodes go.
type grave struct {
	number int64
	topic  kafka.UUID
}

const graveName = "%010d-%s"

func (g grave) path() string { return child(deletedPath, fmt.Sprintf(graveName, g.number, g.topic)) }

// transcribe returns the steps of a decision, and the scribe that follows it.
func (s scribe) transcribe(records []metadata.Record) (_ *scribe, steps []step, _ error) {
	d := s.image.Draft()
	s.image, s.graves = d.Image, slices.Clip(s.graves)
	for _, r := range records {
		if r.Topic != nil && slices.Contains(s.strays, r.Topic.Name) {
			return nil, nil, kafka.PolicyViolation.Errorf(
				"ZooKeeper has znodes for %s that no broker has made. Delete them, and then %s.", r.Topic.Name, controllerPath)
		}
		if r.RemoveTopic != nil {
			steps = append(append(steps, s.bury(*r.RemoveTopic)), sweep(d.TopicByID(*r.RemoveTopic))...)
		} else {
			steps = append(steps, step{writes: s.writes(r)})
		}
		if err := d.Apply(r); err != nil {
			return nil, nil, err
		}
	}
	return &s, steps, nil
}

// writes takes a record that the image does not show yet.
func (s *scribe) writes(r metadata.Record) []env.ZnodeWrite {
	switch {
	case r.Cluster != nil:
		return []env.ZnodeWrite{set(featuresPath, encodeFeatures(r.Cluster.Features))}
	case r.Broker != nil:
		return []env.ZnodeWrite{put(s.image.Broker(r.Broker.ID) != nil, numbered(brokersPath, r.Broker.ID), marshal(*r.Broker))}
	case r.Topic != nil:
		return s.topicWrites(r.Topic)
	case r.Partition != nil:
		return s.stateWrites(r.Partition)
	case r.Settings != nil:
		return configWrites(settingsPath(r.Settings.Broker), s.image.Overrides(r.Settings.Broker), r.Settings.Overrides)
	case r.Group != nil:
		return configWrites(groupPath(r.Group.ID), s.image.GroupOverrides(r.Group.ID), r.Group.Overrides)
	case r.NextProducerID != nil:
		return []env.ZnodeWrite{set(producerIDsPath, marshal(producerIDsZnode{1, s.controller, s.image.NextProducerID, *r.NextProducerID - 1}))}
	}
	return s.accessWrites(r)
}

// configWrites leaves no empty znode behind, so one exists exactly if the image has settings.
func configWrites(path string, before, after []metadata.Override) []env.ZnodeWrite {
	switch {
	case len(after) > 0:
		return []env.ZnodeWrite{put(len(before) > 0, path, encodeConfig(after))}
	case len(before) > 0:
		return []env.ZnodeWrite{remove(path)}
	}
	return nil
}

func put(exists bool, path string, data []byte) env.ZnodeWrite {
	if exists {
		return set(path, data)
	}
	return create(path, data)
}

func encodeTopic(t *metadata.TopicRecord, born int) []byte {
	z := topicZnode{Version: 3, ID: t.ID, Partitions: brokerLists{}, Adding: brokerLists{}, Removing: brokerLists{}, Own: &ownTopic{t.Moves, t.Fits, born, len(t.Overrides) > 0}}
	for index, replicas := range t.Replicas {
		z.Partitions[int32(index)] = replicas
	}
	for _, m := range t.Moves {
		adding, removing := t.Moving(m.Index)
		z.Adding[m.Index], z.Removing[m.Index] = listed(adding), listed(removing)
	}
	return marshal(z)
}

// bornOf counts the partitions before the first that has no state.
func bornOf(t *metadata.Topic) (born int) {
	for t != nil && born < len(t.Partitions) && stored(t.Partitions[born]) {
		born++
	}
	return born
}

func (s *scribe) topicWrites(t *metadata.TopicRecord) []env.ZnodeWrite {
	was := s.image.Topic(t.Name)
	exists := was != nil
	writes := []env.ZnodeWrite{put(exists, child(topicsPath, t.Name), encodeTopic(t, bornOf(was))), put(exists, child(topicConfigsPath, t.Name), encodeConfig(t.Overrides))}
	if !exists {
		writes = append(writes, create(partitionsPath(t.Name), nil))
	}
	return writes
}

// listed keeps an empty list from being written as null.
func listed(ids []kafka.BrokerID) []kafka.BrokerID { return append([]kafka.BrokerID{}, ids...) }

// stored reports whether a partition has its znodes. Its first record gives it an epoch.
func stored(p *metadata.Partition) bool { return p.Epoch > 0 }

func (s *scribe) stateWrites(r *metadata.PartitionRecord) []env.ZnodeWrite {
	t := s.image.TopicByID(r.Topic)
	state := statePath(t.Name, r.Index)
	data := marshal(stateZnode{1, s.epoch, r.Leader, r.LeaderEpoch, listed(r.ISR), ownState{r.Epoch, r.MinISR, r.ELR, r.LastKnown, r.Offline, r.Logs}})
	if stored(t.Partitions[r.Index]) {
		return []env.ZnodeWrite{set(state, data)}
	}
	writes := []env.ZnodeWrite{create(path.Dir(state), nil), create(state, data)}
	if int(r.Index) == len(t.Partitions)-1 {
		writes = append(writes, set(child(topicsPath, t.Name), encodeTopic(&t.TopicRecord, len(t.Partitions))))
	}
	return writes
}

// bury is the one step that deletes a topic, however large it is.
func (s *scribe) bury(topic kafka.UUID) (st step) {
	dug := grave{topic: topic}
	if n := len(s.graves); n > 0 {
		dug.number = s.graves[n-1].number + 1
	}
	st.writes, s.graves = append(st.writes, create(dug.path(), nil)), append(s.graves, dug)
	if len(s.graves) > metadata.MaxRemovals {
		st.writes, s.graves = append(st.writes, remove(s.graves[0].path())), s.graves[1:]
	}
	return st
}

// sweep removes the znodes of a topic that has its grave.
func sweep(t *metadata.Topic) (steps []step) {
	for index := range int32(len(t.Partitions)) {
		if state := statePath(t.Name, index); stored(t.Partitions[index]) {
			steps = append(steps, step{writes: []env.ZnodeWrite{remove(state), remove(path.Dir(state))}})
		}
	}
	return append(steps, step{writes: []env.ZnodeWrite{
		remove(partitionsPath(t.Name)), remove(child(topicsPath, t.Name)), remove(child(topicConfigsPath, t.Name)),
	}})
}

func encodeConfig(overrides []metadata.Override) []byte {
	z := configZnode{1, map[string]string{}}
	for _, o := range overrides {
		z.Config[o.Name] = o.Value
	}
	return marshal(z)
}

func encodeFeatures(features []metadata.Feature) []byte {
	const enabled = 1
	z := featuresZnode{2, enabled, map[string]featureLevels{}}
	for _, f := range features {
		z.Features[f.Name] = featureLevels{1, f.Level}
	}
	return marshal(z)
}
