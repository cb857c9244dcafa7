package topics

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// A Filter narrows a description. Its zero value shows everything.
type Filter struct {
	// WithOverrides shows only topics that have a setting other than the default, and no partitions.
	WithOverrides bool
	// Any of these shows only partitions, those that meet one of them.
	UnderReplicated, Unavailable, UnderMinISR, AtMinISR bool
}

func (f Filter) onlyPartitions() bool {
	return f.UnderReplicated || f.Unavailable || f.UnderMinISR || f.AtMinISR
}

func (f Filter) shows(p kadm.PartitionDetail, minISR int) bool {
	if !f.onlyPartitions() {
		return !f.WithOverrides
	}
	return f.UnderReplicated && len(p.ISR) < len(p.Replicas) ||
		f.Unavailable && p.Leader < 0 ||
		f.UnderMinISR && (p.Leader < 0 || len(p.ISR) < minISR) ||
		f.AtMinISR && len(p.ISR) == minISR
}

// Describe prints a line for each selected topic, and one for each of its partitions.
func (a Admin) Describe(ctx context.Context, s Selection, filter Filter) error {
	found, err := a.find(ctx, s)
	if len(found) == 0 {
		return err
	}
	names := make([]string, len(found))
	for i, topic := range found {
		names[i] = topic.Topic
	}
	described, err := kadm.NewClient(a.Client).DescribeTopicConfigs(ctx, names...)
	if err != nil {
		return err
	}
	configs := map[string]kadm.ResourceConfig{}
	for _, resource := range described {
		configs[resource.Name] = resource
	}
	for _, topic := range found {
		if err := configs[topic.Topic].Err; err != nil {
			return fmt.Errorf("topic %q: %w", topic.Topic, err)
		}
		fmt.Fprint(a.Out, describe(topic, configs[topic.Topic].Configs, filter))
	}
	return nil
}

func describe(topic kadm.TopicDetail, configs []kadm.Config, filter Filter) string {
	var overrides []string
	minISR := 1
	for _, c := range configs {
		if c.Source != kmsg.ConfigSourceDefaultConfig {
			overrides = append(overrides, c.Key+"="+c.MaybeValue())
		}
		if n, err := strconv.Atoi(c.MaybeValue()); err == nil && c.Key == "min.insync.replicas" {
			minISR = n
		}
	}
	slices.Sort(overrides)

	var text strings.Builder
	if !filter.onlyPartitions() && (!filter.WithOverrides || len(overrides) > 0) {
		fmt.Fprintf(&text, "Topic: %s\tTopicId: %s\tPartitionCount: %d\tReplicationFactor: %d\tConfigs: %s\n",
			topic.Topic, topicID(topic), len(topic.Partitions), len(topic.Partitions[0].Replicas), strings.Join(overrides, ","))
	}
	for _, p := range topic.Partitions.Sorted() {
		if !filter.shows(p, minISR) {
			continue
		}
		leader := "none"
		if p.Leader >= 0 {
			leader = brokers(p.Leader)
		}
		// Metadata has no eligible leader replicas. Kafka's tool prints the same when it must use Metadata.
		fmt.Fprintf(&text, "\tTopic: %s\tPartition: %d\tLeader: %s\tReplicas: %s\tIsr: %s\tElr: N/A\tLastKnownElr: N/A\n",
			topic.Topic, p.Partition, leader, brokers(p.Replicas...), brokers(p.ISR...))
	}
	return text.String()
}

func brokers(ids ...int32) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strconv.Itoa(int(id))
	}
	return strings.Join(names, ",")
}
