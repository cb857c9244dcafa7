package metadata

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"odradek/node/config"
	"odradek/node/internal/acl"
	"odradek/node/internal/auth"
	"odradek/node/internal/kafka"
	"odradek/node/internal/quota"
)

// A Record sets exactly one of its fields. The JSON names are a stored format.
type Record struct {
	Cluster     *Cluster         `json:"cluster,omitempty"`
	Broker      *Broker          `json:"broker,omitempty"`
	Topic       *TopicRecord     `json:"topic,omitempty"`
	Partition   *PartitionRecord `json:"partition,omitempty"`
	EndMove     *EndMove         `json:"end_move,omitempty"`
	RemoveTopic *kafka.UUID      `json:"remove_topic,omitempty"`
	Settings    *Settings        `json:"settings,omitempty"`
	Group       *GroupSettings   `json:"group,omitempty"`
	// An ACL, a User or a Quota with nothing in it is a deletion.
	ACL   *acl.List    `json:"acl,omitempty"`
	User  *auth.User   `json:"user,omitempty"`
	Quota *quota.Quota `json:"quota,omitempty"`
	// NextProducerID is the first id that no broker has been given.
	NextProducerID *kafka.ProducerID `json:"next_producer_id,omitempty"`
}

// Cluster is a cluster's identity and its finalized features.
type Cluster struct {
	ID       string    `json:"id"`
	Features []Feature `json:"features"`
	// Controller is the broker that holds ZooKeeper's /controller.
	Controller *kafka.BrokerID `json:"controller,omitempty"`
}

// A Feature is a level that every node of the cluster supports (KIP-584).
type Feature struct {
	Name  string `json:"name"`
	Level int16  `json:"level"`
}

// OwnFeature holds back the formats that an earlier release could not read, until the operator raises it.
const OwnFeature = "odradek.version"

// Its levels.
const (
	// ChangingVoters lets raft.wal have a roster.
	ChangingVoters = 1
	// SingleMoves lets a decision have an [EndMove].
	SingleMoves = 2
	NewestLevel = SingleMoves
)

// Level is a feature's, or 0.
func (c *Cluster) Level(name string) int16 {
	if i := slices.IndexFunc(c.Features, func(f Feature) bool { return f.Name == name }); i >= 0 {
		return c.Features[i].Level
	}
	return 0
}

// A Broker is one life of a node.
type Broker struct {
	ID    kafka.BrokerID    `json:"id"`
	Epoch kafka.BrokerEpoch `json:"epoch"`
	// Incarnation is drawn by the process, so that it can repeat its registration.
	Incarnation kafka.UUID `json:"incarnation,omitzero"`
	// Presence tells apart the ephemeral znodes of one process. Each is a life of its own.
	Presence int64 `json:"presence,omitempty"`
	// Protocol is the newest version of the private APIs that it speaks.
	Protocol int16 `json:"protocol,omitempty"`
	// Level is the highest of [OwnFeature] that it supports.
	Level int16 `json:"level,omitempty"`
	// Forwarded is the serial of the last request about access that this process has had decided.
	Forwarded int64 `json:"forwarded,omitempty"`

	Rack      string     `json:"rack,omitempty"`
	Endpoints []Endpoint `json:"endpoints"`
	// InterBroker names the listener at which other nodes reach it.
	InterBroker string   `json:"inter_broker,omitempty"`
	LogDirs     []LogDir `json:"log_dirs,omitempty"`
	// MinISR is the min.insync.replicas of its server.properties.
	MinISR int `json:"min_isr,omitempty"`

	// A Fenced broker leads nothing, is in no ISR, and is hidden from clients. One
	// that is Stopping stays fenced.
	Fenced   bool `json:"fenced,omitempty"`
	Stopping bool `json:"stopping,omitempty"`
	// One that is Unregistered is both, and counts for nothing. Its record stays, so that no epoch is given twice.
	Unregistered bool `json:"unregistered,omitempty"`
}

// Endpoint returns where a listener of the broker is reached.
func (b *Broker) Endpoint(listener string) (Endpoint, bool) {
	if i := slices.IndexFunc(b.Endpoints, func(e Endpoint) bool { return e.Listener == listener }); i >= 0 {
		return b.Endpoints[i], true
	}
	return Endpoint{}, false
}

// Address is that of the broker's own listener between brokers, or empty if it has not said.
func (b *Broker) Address() string { return b.AddressFor(b.InterBroker) }

// AddressFor is where a node dials the broker that has the keys and the login for this listener.
// While a cluster moves to another listener, that is not the broker's own choice.
func (b *Broker) AddressFor(listener string) string {
	for _, name := range [...]string{listener, b.InterBroker} {
		if e, ok := b.Endpoint(name); ok {
			return config.JoinAddress(e.Host, int(e.Port))
		}
	}
	return ""
}

// SharesDisk reports whether two lives of a broker have a log directory in common.
func (b *Broker) SharesDisk(other *Broker) bool {
	return slices.ContainsFunc(b.LogDirs, func(own LogDir) bool {
		return slices.ContainsFunc(other.LogDirs, func(d LogDir) bool { return d.ID == own.ID })
	})
}

// Settings replaces the broker settings that were set while the cluster ran: those
// of one broker, or with [kafka.NoBroker] the defaults of all.
type Settings struct {
	Broker    kafka.BrokerID `json:"broker"`
	Overrides []Override     `json:"overrides,omitempty"`
}

// GroupSettings replaces the settings of a consumer group, which need not exist.
type GroupSettings struct {
	ID        string     `json:"id"`
	Overrides []Override `json:"overrides,omitempty"`
}

// A LogDir is one of a broker's log.dirs, with the id in its meta.properties.
type LogDir struct {
	ID   kafka.UUID `json:"id"`
	Path string     `json:"path"`
}

// An Endpoint is where the clients of one listener reach a broker.
type Endpoint struct {
	Listener string `json:"listener"`
	Host     string `json:"host"`
	Port     int32  `json:"port"`
}

// String is the form of the setting listeners.
func (e Endpoint) String() string {
	return e.Listener + "://" + config.JoinAddress(e.Host, int(e.Port))
}

// TopicRecord creates or changes a topic. Partitions that it adds have no
// leader until their own records follow.
type TopicRecord struct {
	Name      string             `json:"name"`
	ID        kafka.UUID         `json:"id"`
	Replicas  [][]kafka.BrokerID `json:"replicas"` // by partition
	Overrides []Override         `json:"overrides,omitempty"`
	Moves     []Move             `json:"moves,omitempty"` // by index
	// Fits says that the controller adds replicas as brokers join.
	Fits bool `json:"fits,omitempty"`
}

// A Move is a reassignment under way (KIP-455). Until it ends, the partition has
// the replicas of both lists.
type Move struct {
	Index int32            `json:"index"`
	From  []kafka.BrokerID `json:"from"`
	To    []kafka.BrokerID `json:"to"`
}

// An EndMove gives one partition the replicas that it keeps. It stands for the
// topic's whole record, which would otherwise go to every broker once for each partition.
type EndMove struct {
	Topic    kafka.UUID       `json:"topic"`
	Index    int32            `json:"index"`
	Replicas []kafka.BrokerID `json:"replicas"`
}

// An Override is a setting that a topic or a broker has for itself.
type Override struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// PartitionRecord replaces the state of one partition.
type PartitionRecord struct {
	Topic kafka.UUID `json:"topic"`
	Index int32      `json:"index"`
	Partition
}

// ConfigOverrides returns the topic's own settings as package config takes them.
func (t *TopicRecord) ConfigOverrides() []config.Override { return ForConfig(t.Overrides) }

// ForConfig returns overrides as package config takes them.
func ForConfig(stored []Override) (overrides []config.Override) {
	for _, o := range stored {
		overrides = append(overrides, config.Override(o))
	}
	return overrides
}

// formatVersion is the first byte of encoded records and snapshots. A field that is
// added needs no new one if an earlier release may ignore it.
const formatVersion = 1

// Encode returns the records of one decision as a store keeps them.
func Encode(records []Record) ([]byte, error) { return encode(records) }

func encode[T []Record | snapshot](value T) ([]byte, error) {
	text, err := json.Marshal(value)
	return append([]byte{formatVersion}, text...), err
}

func decode[T []Record | snapshot](data []byte) (value T, err error) {
	if len(data) == 0 {
		return value, errors.New("metadata records are empty")
	}
	if data[0] != formatVersion {
		return value, fmt.Errorf("metadata records have version %d and this release reads %d; run a newer one", data[0], formatVersion)
	}
	if err := json.Unmarshal(data[1:], &value); err != nil {
		return value, fmt.Errorf("metadata records: %w", err)
	}
	return value, nil
}
