package topics

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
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

func (f Filter) shows(p partition, minISR int) bool {
	if !f.onlyPartitions() {
		return !f.WithOverrides
	}
	return f.UnderReplicated && len(p.isr) < p.replicationFactor() ||
		f.Unavailable && p.leader < 0 ||
		f.UnderMinISR && (p.leader < 0 || len(p.isr) < minISR) ||
		f.AtMinISR && len(p.isr) == minISR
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
	partitions, err := a.partitionsOf(ctx, found)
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
		fmt.Fprint(a.Out, describe(topic, partitions[topic.Topic], configs[topic.Topic].Configs, filter))
	}
	return nil
}

func describe(topic kadm.TopicDetail, partitions []partition, configs []kadm.Config, filter Filter) string {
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
	if len(partitions) > 0 && !filter.onlyPartitions() && (!filter.WithOverrides || len(overrides) > 0) {
		fmt.Fprintf(&text, "Topic: %s\tTopicId: %s\tPartitionCount: %d\tReplicationFactor: %d\tConfigs: %s\n",
			topic.Topic, topicID(topic), len(partitions), partitions[0].replicationFactor(), strings.Join(overrides, ","))
	}
	for _, p := range partitions {
		if filter.shows(p, minISR) {
			fmt.Fprintln(&text, p.line())
		}
	}
	return text.String()
}

func (p partition) line() string {
	brokers, leader := client.JoinBrokers, "none"
	if p.leader >= 0 {
		leader = brokers(p.leader)
	}
	line := fmt.Sprintf("\tTopic: %s\tPartition: %d\tLeader: %s\tReplicas: %s\tIsr: %s", p.Topic, p.Index, leader, brokers(p.replicas...), brokers(p.isr...))
	if p.moving() {
		line += fmt.Sprintf("\tAdding Replicas: %s\tRemoving Replicas: %s", brokers(p.move.Adding...), brokers(p.move.Removing...))
	}
	if p.elr == nil {
		return line + "\tElr: N/A\tLastKnownElr: N/A"
	}
	return line + fmt.Sprintf("\tElr: %s\tLastKnownElr: %s", brokers(p.elr...), brokers(p.lastKnownELR...))
}
