package zookeeper

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// A finding is what a tree holds.
type finding struct {
	*metadata.Draft
	tree     tree
	shelf    shelf
	graves   []grave
	strays   []string
	born     map[string]int // by topic
	sweeping []step         // what is left of deleted topics
}

// decode refuses a tree with any damage. Going on without a part would let the
// controller decide as if that had never been.
func (t tree) decode(settings *config.Server, cluster metadata.Cluster) (*finding, error) {
	f := &finding{Draft: metadata.Empty(settings).Draft(), tree: t, born: map[string]int{}}
	f.Cluster = cluster
	for _, part := range []func() error{f.features, f.producerIDs, f.brokers, f.brokerSettings, f.groupSettings, f.access, f.topics, f.deletions} {
		if err := part(); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func get[C content](t tree, path string) (value C, err error) {
	if !t[path].Exists {
		return value, missing(path)
	}
	return unmarshal[C](path, t[path].Data)
}

func missing(path string) error { return fmt.Errorf("%s is missing", path) }

func damaged(path, format string, args ...any) error {
	return fmt.Errorf("%s is damaged: %s", path, fmt.Sprintf(format, args...))
}

func (f *finding) features() error {
	z, err := get[featuresZnode](f.tree, featuresPath)
	for _, name := range slices.Sorted(maps.Keys(z.Features)) {
		f.Cluster.Features = append(f.Cluster.Features, metadata.Feature{Name: name, Level: z.Features[name].Max})
	}
	return err
}

func (f *finding) producerIDs() error {
	if z := f.tree[producerIDsPath]; z.Exists && z.Version == 0 && len(z.Data) == 0 { // no block has been given out
		return nil
	}
	z, err := get[producerIDsZnode](f.tree, producerIDsPath)
	f.NextProducerID = z.End + 1
	return err
}

func (f *finding) brokers() error {
	for _, name := range f.tree[brokersPath].Children {
		path := child(brokersPath, name)
		b, err := get[metadata.Broker](f.tree, path)
		if id, ok := parseNumber[kafka.BrokerID](name); err == nil && (!ok || id != b.ID) {
			err = damaged(path, "it describes broker %d", b.ID)
		}
		if err = cmp.Or(err, f.Apply(metadata.Record{Broker: &b})); err != nil {
			return err
		}
	}
	return nil
}

func (f *finding) overrides(path string, check func([]config.Override) error) (overrides []metadata.Override, err error) {
	z, err := get[configZnode](f.tree, path)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(z.Config)) {
		overrides = append(overrides, metadata.Override{Name: name, Value: z.Config[name]})
	}
	if err := check(metadata.ForConfig(overrides)); err != nil {
		return nil, damaged(path, "%v", err)
	}
	return overrides, nil
}

func (f *finding) brokerSettings() error {
	for _, name := range f.tree[brokerConfigsPath].Children {
		path := child(brokerConfigsPath, name)
		id, ok := parseNumber[kafka.BrokerID](name)
		if name == defaultsName {
			id = kafka.NoBroker
		} else if !ok {
			continue
		}
		overrides, err := f.overrides(path, func(o []config.Override) error { return config.CheckBroker(o, id == kafka.NoBroker) })
		if err != nil {
			return err
		}
		if err := f.configure(path, overrides, metadata.Record{Settings: &metadata.Settings{Broker: id, Overrides: overrides}}); err != nil {
			return err
		}
	}
	return nil
}

func (f *finding) groupSettings() error {
	for _, name := range f.tree[groupConfigsPath].Children {
		path := child(groupConfigsPath, name)
		id, err := url.QueryUnescape(name)
		if err != nil || groupPath(id) != path {
			continue
		}
		// The bounds are those of the controller that took them, and a value that cannot be read is passed over.
		overrides, err := f.overrides(path, func([]config.Override) error { return nil })
		if err != nil {
			return err
		}
		if err := f.configure(path, overrides, metadata.Record{Group: &metadata.GroupSettings{ID: id, Overrides: overrides}}); err != nil {
			return err
		}
	}
	return nil
}

func (f *finding) configure(path string, overrides []metadata.Override, r metadata.Record) error {
	if len(overrides) == 0 {
		f.sweeping = append(f.sweeping, step{writes: []env.ZnodeWrite{remove(path)}})
	}
	return f.Apply(r)
}

func (f *finding) topics() error {
	for _, name := range f.tree[topicsPath].Children {
		path := child(topicsPath, name)
		z, err := get[topicZnode](f.tree, path)
		switch {
		case z.Own == nil && !f.tree[partitionsPath(name)].Exists: // as Kafka's old tools make one
			f.strays = append(f.strays, name)
		case err != nil:
			return err
		default:
			if err := f.topic(path, name, &z); err != nil {
				return err
			}
		}
	}
	for _, name := range f.tree[topicConfigsPath].Children {
		if !f.tree[child(topicsPath, name)].Exists {
			f.strays = append(f.strays, name)
		}
	}
	return nil
}

func (f *finding) topic(path, name string, z *topicZnode) (err error) {
	if z.Own == nil || z.ID == (kafka.UUID{}) || len(z.Partitions) == 0 {
		return damaged(path, `it needs "topic_id", "partitions" and "odradek"`)
	}
	t := &metadata.TopicRecord{Name: name, ID: z.ID, Moves: z.Own.Moves, Fits: z.Own.Fits}
	for index := range int32(len(z.Partitions)) {
		replicas := z.Partitions[index]
		if len(replicas) == 0 || slices.ContainsFunc(replicas, func(id kafka.BrokerID) bool { return f.Broker(id) == nil }) {
			return damaged(path, "partition %d has no replicas, or some that are not in %s", index, brokersPath)
		}
		t.Replicas = append(t.Replicas, replicas)
	}
	if _, listed := slices.BinarySearch(f.tree[topicConfigsPath].Children, name); !listed {
		return missing(child(topicConfigsPath, name))
	}
	if z.Own.Configured {
		if t.Overrides, err = f.overrides(child(topicConfigsPath, name), config.CheckTopic); err != nil {
			return err
		}
	}
	if err := f.Apply(metadata.Record{Topic: t}); err != nil {
		return damaged(path, "%v", err)
	}
	for _, m := range t.Moves {
		if len(m.From) == 0 || len(m.To) == 0 || len(metadata.Without(slices.Concat(m.From, m.To), t.Replicas[m.Index]...)) > 0 {
			return damaged(path, "the move of partition %d does not fit its replicas", m.Index)
		}
	}
	f.born[name] = z.Own.Born
	return f.states(t)
}

// states allows a topic whose last partitions have none, as its creation may have
// been cut short. One whose first have none is being swept.
func (f *finding) states(t *metadata.TopicRecord) error {
	for index := range int32(len(t.Replicas)) {
		path := statePath(t.Name, index)
		if !f.tree[path].Exists {
			continue
		}
		z, err := get[stateZnode](f.tree, path)
		if err != nil {
			return err
		}
		p := metadata.Partition{
			Leader: z.Leader, LeaderEpoch: z.LeaderEpoch, ISR: z.ISR, Epoch: z.Own.Epoch, MinISR: z.Own.MinISR,
			ELR: z.Own.ELR, LastKnown: z.Own.LastKnown, Offline: z.Own.Offline, Logs: z.Own.Logs,
		}
		named := slices.Concat(p.ISR, p.ELR, p.LastKnown, p.Offline)
		if !stored(&p) || p.Leader != kafka.NoBroker && !slices.Contains(p.ISR, p.Leader) || len(metadata.Without(named, t.Replicas[index]...)) > 0 {
			return damaged(path, `it needs "odradek", a leader from the ISR, and lists of replicas only`)
		}
		if err := f.Apply(metadata.Record{Partition: &metadata.PartitionRecord{Topic: t.ID, Index: index, Partition: p}}); err != nil {
			return err
		}
	}
	return nil
}

func (f *finding) deletions() error {
	for _, name := range f.tree[deletedPath].Children {
		var g grave
		var id string
		if _, err := fmt.Sscanf(name, "%d-%s", &g.number, &id); err != nil || g.topic.UnmarshalText([]byte(id)) != nil || g.path() != child(deletedPath, name) {
			return damaged(deletedPath, "%q is not a number and a topic id", name)
		}
		f.graves = append(f.graves, g)
		t := f.TopicByID(g.topic)
		if t == nil {
			f.Bury(g.topic)
			continue
		}
		f.sweeping = append(f.sweeping, sweep(t)...)
		if err := f.Apply(metadata.Record{RemoveTopic: &g.topic}); err != nil {
			return err
		}
	}
	return f.checkNoGaps()
}

// checkNoGaps finds a state that was removed by hand. Starting it afresh would take
// every replica for complete, and give its epochs out again.
func (f *finding) checkNoGaps() error {
	for t := range f.Topics() {
		if born := bornOf(t); born < f.born[t.Name] || slices.ContainsFunc(t.Partitions[born:], stored) {
			return missing(statePath(t.Name, int32(born)))
		}
	}
	return nil
}
