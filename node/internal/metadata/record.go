package metadata

import (
	"encoding/json"
	"errors"
	"fmt"

	"odradek/node/config"
	"odradek/node/internal/kafka"
)

// A Record sets exactly one of its fields. The JSON names are a stored format.
type Record struct {
	Cluster     *Cluster         `json:"cluster,omitempty"`
	Broker      *Broker          `json:"broker,omitempty"`
	Topic       *TopicRecord     `json:"topic,omitempty"`
	Partition   *PartitionRecord `json:"partition,omitempty"`
	RemoveTopic *kafka.UUID      `json:"remove_topic,omitempty"`
	// NextProducerID is the first id that no broker has been given.
	NextProducerID *kafka.ProducerID `json:"next_producer_id,omitempty"`
}

// Cluster is a cluster's identity and its finalized features.
type Cluster struct {
	ID       string    `json:"id"`
	Features []Feature `json:"features"`
}

// A Feature is a level that every node of the cluster supports (KIP-584).
type Feature struct {
	Name  string `json:"name"`
	Level int16  `json:"level"`
}

// A Broker is one life of a node. Epoch rises with each registration.
type Broker struct {
	ID        kafka.BrokerID `json:"id"`
	Epoch     int64          `json:"epoch"`
	Rack      string         `json:"rack,omitempty"`
	Endpoints []Endpoint     `json:"endpoints"`
	LogDirs   []LogDir       `json:"log_dirs,omitempty"`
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

// TopicRecord creates or changes a topic. Partitions that it adds have no
// leader until their own records follow.
type TopicRecord struct {
	Name      string             `json:"name"`
	ID        kafka.UUID         `json:"id"`
	Replicas  [][]kafka.BrokerID `json:"replicas"` // by partition
	Overrides []Override         `json:"overrides,omitempty"`
}

// An Override is a setting that a topic does not inherit from its brokers.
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

// Partition is who leads a partition and who is in sync.
type Partition struct {
	Leader      kafka.BrokerID    `json:"leader"`
	LeaderEpoch kafka.LeaderEpoch `json:"leader_epoch"`
	ISR         []kafka.BrokerID  `json:"isr"`
}

// ConfigOverrides returns the topic's own settings as package config takes them.
func (t *TopicRecord) ConfigOverrides() []config.Override {
	var overrides []config.Override
	for _, o := range t.Overrides {
		overrides = append(overrides, config.Override(o))
	}
	return overrides
}

// recordsVersion is the first byte of encoded records.
const recordsVersion = 1

// Encode returns the records of one decision as a store keeps them.
func Encode(records []Record) ([]byte, error) {
	text, err := json.Marshal(records)
	return append([]byte{recordsVersion}, text...), err
}

// Decode reverses [Encode].
func Decode(data []byte) ([]Record, error) {
	if len(data) == 0 {
		return nil, errors.New("metadata records are empty")
	}
	if data[0] != recordsVersion {
		return nil, fmt.Errorf("metadata records have version %d and this release reads %d; run a newer one", data[0], recordsVersion)
	}
	var records []Record
	if err := json.Unmarshal(data[1:], &records); err != nil {
		return nil, fmt.Errorf("metadata records: %w", err)
	}
	return records, nil
}
