package metadata

import (
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/btree"

	"odradek/node/config"
	"odradek/node/internal/kafka"
)

// Position orders what a store has committed. It is opaque, and only rises.
type Position int64

// revision counts the records that were applied to reach an image.
type revision uint64

// An Image is the cluster at one position. Nothing reachable from it is ever
// changed, so any machine may hold it.
type Image struct {
	Position       Position
	Cluster        Cluster
	Brokers        []Broker // by id
	NextProducerID kafka.ProducerID
	Access

	// Local is this node's settings, with those that were set while the cluster ran.
	Local *config.Server

	settings []Settings // by broker
	groups   *btree.Map[string, []Override]
	revision revision
	topics   *btree.Map[string, *Topic]
	names    *btree.Map[string, string]   // by topic id
	similar  *btree.Map[string, string]   // names by collisionKey
	changes  *btree.Map[revision, string] // each topic's name, at its last change
	removals []removal                    // the latest ones, oldest first
	// forgotten is the revision of the newest removal that removals has dropped.
	forgotten revision
}

// A Topic is a topic's record with the state of its partitions.
type Topic struct {
	TopicRecord
	// Partitions are shared between images, so that a change of one copies only pointers to the others.
	Partitions []*Partition
	// Settings is the topic's overrides over this node's defaults.
	Settings *config.Topic

	revision revision
}

type removal struct {
	revision revision
	name     string // empty for one that this node knows only from a snapshot
	id       kafka.UUID
	vanished bool // a snapshot lacked it, and did not say that it was deleted
}

// MaxRemovals bounds how many deleted topics an image remembers.
const MaxRemovals = 4096

// Empty returns the image before the first record, for a node with these settings.
func Empty(defaults *config.Server) *Image {
	return &Image{
		Local:   defaults,
		Access:  noAccess(),
		groups:  btree.NewMap[string, []Override](0),
		topics:  btree.NewMap[string, *Topic](0),
		names:   btree.NewMap[string, string](0),
		similar: btree.NewMap[string, string](0),
		changes: btree.NewMap[revision, string](0),
	}
}

// Subject lets an image be posted and mailed.
func (*Image) Subject() string { return "image" }

// Kafka refuses two topics whose names differ only in '.' and '_', because their
// metrics would be mixed up.
func collisionKey(name string) string { return strings.ReplaceAll(name, "_", ".") }

// Topic returns the topic of that name, or nil.
func (img *Image) Topic(name string) *Topic {
	t, _ := img.topics.Get(name)
	return t
}

// Colliding returns the topic that keeps this name from being used, or nil.
func (img *Image) Colliding(name string) *Topic {
	other, _ := img.similar.Get(collisionKey(name))
	return img.Topic(other)
}

// TopicByID returns the topic with that id, or nil.
func (img *Image) TopicByID(id kafka.UUID) *Topic {
	name, _ := img.names.Get(string(id[:]))
	return img.Topic(name)
}

// Topics yields every topic, by name.
func (img *Image) Topics() iter.Seq[*Topic] {
	return func(yield func(*Topic) bool) {
		img.topics.Scan(func(_ string, t *Topic) bool { return yield(t) })
	}
}

// Broker returns the registration of a broker, or nil.
func (img *Image) Broker(id kafka.BrokerID) *Broker {
	if i, ok := img.findBroker(id); ok {
		return &img.Brokers[i]
	}
	return nil
}

// Registered lists the brokers but for those that an operator has unregistered.
func (img *Image) Registered() []Broker {
	return slices.DeleteFunc(slices.Clone(img.Brokers), func(b Broker) bool { return b.Unregistered })
}

// Live reports whether a broker is registered and not fenced.
func (img *Image) Live(id kafka.BrokerID) bool {
	b := img.Broker(id)
	return b != nil && !b.Fenced
}

// Overrides returns what was set while the cluster ran for a broker, or with
// [kafka.NoBroker] for all.
func (img *Image) Overrides(id kafka.BrokerID) []Override {
	for _, s := range img.settings {
		if s.Broker == id {
			return s.Overrides
		}
	}
	return nil
}

// GroupOverrides returns what a group has set for itself.
func (img *Image) GroupOverrides(id string) []Override {
	overrides, _ := img.groups.Get(id)
	return overrides
}

// ConfiguredGroupCount is the length of [Image.ConfiguredGroups].
func (img *Image) ConfiguredGroupCount() int { return img.groups.Len() }

// ConfiguredGroups lists, sorted, the groups that have set something.
func (img *Image) ConfiguredGroups() []string { return img.groups.Keys() }

func (img *Image) findBroker(id kafka.BrokerID) (int, bool) {
	return slices.BinarySearchFunc(img.Brokers, id, func(b Broker, id kafka.BrokerID) int { return int(b.ID) - int(id) })
}

// Deleted reports whether the image can prove that this topic was deleted. That
// a topic is merely absent proves nothing, and never justifies removing data.
func (img *Image) Deleted(id kafka.UUID) bool {
	return slices.ContainsFunc(img.removals, func(r removal) bool { return r.id == id && !r.vanished })
}

// Vanished reports whether a topic has gone from the image without such proof.
func (img *Image) Vanished(id kafka.UUID) bool {
	return !img.Deleted(id) && slices.ContainsFunc(img.removals, func(r removal) bool { return r.id == id })
}

// ChangedSince lists, sorted, the names under which a topic was created, changed
// or deleted since an earlier image of the same node.
func (img *Image) ChangedSince(old *Image) []string {
	var names []string
	img.changes.Ascend(old.revision+1, func(_ revision, name string) bool {
		names = append(names, name)
		return true
	})
	for _, r := range slices.Backward(img.removals) {
		if r.revision <= old.revision {
			break
		}
		if r.name != "" {
			names = append(names, r.name)
		}
	}
	if img.forgotten > old.revision {
		for t := range old.Topics() {
			if img.TopicByID(t.ID) == nil {
				names = append(names, t.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Has reports whether the topic has a partition with this index.
func (t *Topic) Has(index int32) bool { return index >= 0 && int(index) < len(t.Partitions) }

// Hosts reports whether a broker is a replica of a partition.
func (t *Topic) Hosts(index int32, id kafka.BrokerID) bool {
	return t.Has(index) && slices.Contains(t.Replicas[index], id)
}

// Move returns the reassignment of a partition, or nil.
func (t *TopicRecord) Move(index int32) *Move {
	if i, ok := slices.BinarySearchFunc(t.Moves, index, func(m Move, index int32) int { return int(m.Index - index) }); ok {
		return &t.Moves[i]
	}
	return nil
}

// Moving returns the replicas that a partition's reassignment adds and removes.
func (t *TopicRecord) Moving(index int32) (adding, removing []kafka.BrokerID) {
	if m := t.Move(index); m != nil {
		return Without(m.To, m.From...), Without(t.Replicas[index], m.To...)
	}
	return nil, nil
}

// The coordinators' topics.
const (
	OffsetsTopic      = "__consumer_offsets"  // holds the groups and their offsets
	TransactionsTopic = "__transaction_state" // holds the transactional ids
)

// SchemasTopic holds the schema registry. To clients it is a topic like any other.
const SchemasTopic = "_schemas"

// Coordinated reports whether a topic of this name is one of those.
func Coordinated(name string) bool { return name == OffsetsTopic || name == TransactionsTopic }

// Internal reports whether a topic of this name belongs to one of Kafka's coordinators.
func Internal(name string) bool { return Coordinated(name) || name == "__share_group_state" }
