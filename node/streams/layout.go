package streams

import (
	"fmt"
	"strings"

	"odradek/node/client"
)

// A layout is a topology on a cluster: its topics, and how many tasks each part has.
type layout struct {
	application string
	topics      map[string]client.Topic
	sizes       []int32 // by the number of the part
}

func (l *layout) partition(topic string, index int32) client.Partition {
	return client.Partition{Topic: topic, Index: index, TopicID: l.topics[topic].ID}
}

// sizeParts gives each part as many tasks as its topics have partitions. One that reads
// only repartition topics takes after the part that writes the first of them.
func (t *Topology) sizeParts(partitionsOf func(topic string) int32) ([]int32, error) {
	sizes, by := make([]int32, len(t.parts)), make([]*source, len(t.parts))
	for _, s := range t.sources {
		p, size := s.part.whole(), s.partitions
		if s.writer == nil {
			size = partitionsOf(s.name)
		}
		if other := by[p.number]; size > 0 && other != nil && size != sizes[p.number] && len(p.stores) > 0 {
			return nil, fmt.Errorf("%q has %d partitions and %q has %d, but they meet in the store %q: give them the same number, or repartition one",
				other.name, sizes[p.number], s.name, size, p.stores[0].name)
		}
		if size > sizes[p.number] {
			sizes[p.number], by[p.number] = size, s
		}
	}
	for _, s := range t.sources {
		if n := s.part.whole().number; sizes[n] == 0 {
			sizes[n] = sizes[s.writer.whole().number]
		}
	}
	return sizes, nil
}

// An internalTopic is one that an application makes for itself.
type internalTopic struct {
	name       string
	partitions int32
	settings   map[string]string
}

// Small segments let the broker free what is compacted or consumed soon.
const internalSegmentBytes = "52428800"

// anyTime lets in every event time. By default a broker refuses one that is over an hour ahead.
const anyTime = "9223372036854775807"

func (t *Topology) internalTopics(application string, sizes []int32) (topics []internalTopic) {
	for _, s := range t.sources {
		if size := s.partitions; s.writer != nil {
			if size == 0 {
				size = sizes[s.part.whole().number]
			}
			topics = append(topics, internalTopic{s.topic(application), size, map[string]string{
				"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1",
				"segment.bytes": internalSegmentBytes, "message.timestamp.type": "CreateTime",
				"message.timestamp.before.max.ms": anyTime, "message.timestamp.after.max.ms": anyTime,
			}})
		}
	}
	for _, s := range t.stores {
		topics = append(topics, internalTopic{s.topic(application), sizes[s.part.whole().number], map[string]string{
			"cleanup.policy": "compact", "delete.retention.ms": fmt.Sprint(2 * shelfLife.Milliseconds()),
			"segment.bytes": internalSegmentBytes, "message.timestamp.type": "CreateTime",
			"message.timestamp.before.max.ms": anyTime, "message.timestamp.after.max.ms": anyTime,
		}})
	}
	return topics
}

// Describe lists what each sub-topology of an application reads, and the changelogs of its stores.
func (t *Topology) Describe(applicationID string) string {
	var text strings.Builder
	for _, p := range t.parts {
		fmt.Fprintf(&text, "sub-topology %d\n", p.number)
		for _, s := range p.sources {
			if fmt.Fprintf(&text, "  reads %s", s.topic(applicationID)); s.writer != nil {
				fmt.Fprintf(&text, ", from sub-topology %d", s.writer.whole().number)
			}
			text.WriteString("\n")
		}
		for _, s := range p.stores {
			fmt.Fprintf(&text, "  keeps %s\n", s.topic(applicationID))
		}
	}
	return text.String()
}
