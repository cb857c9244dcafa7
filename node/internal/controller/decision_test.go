package controller

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"
	"pgregory.net/rapid"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// What a client can see of decisions is tested in scenarios/protocol, beside
// Apache Kafka. These tests cover what one node cannot show.

func load(t testing.TB, properties ...config.Property) *config.Server {
	t.Helper()
	settings, _, err := config.Load(config.Host{Cores: 1, Name: "host"}, properties)
	if err != nil {
		t.Fatal(err)
	}
	return settings
}

func threeBrokers(t *testing.T, properties ...config.Property) *Decision {
	t.Helper()
	d := Decide(metadata.Empty(load(t, properties...)), rand.NewPCG(1, 2))
	for id := range kafka.BrokerID(3) {
		d.Register(metadata.Broker{ID: id}, false)
		d.Unfence(id)
	}
	return d
}

func create(d *Decision, topics ...kmsg.CreateTopicsRequestTopic) (codes []kafka.Code) {
	for _, row := range d.CreateTopics(&kmsg.CreateTopicsRequest{Topics: topics}).Topics {
		codes = append(codes, kafka.Code(row.ErrorCode))
	}
	return codes
}

func TestReplicasAndLeadersAreSpreadEvenly(t *testing.T) {
	d := threeBrokers(t)
	create(d, kmsg.CreateTopicsRequestTopic{Topic: "t", NumPartitions: 6, ReplicationFactor: 2})
	var led, held [3]int
	for i, p := range d.Topic("t").Partitions {
		led[p.Leader]++
		for _, id := range d.Topic("t").Replicas[i] {
			held[id]++
		}
	}
	if led != [3]int{2, 2, 2} || held != [3]int{4, 4, 4} {
		t.Errorf("the brokers lead %v and hold %v", led, held)
	}
}

func TestReplicasAreInAsManyRacksAsThereAreAndOnLiveBrokersFirst(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		d := Decide(metadata.Empty(load(t)), rand.NewPCG(rapid.Uint64().Draw(rt, "seed"), 2))
		liveRacks, live := map[string]bool{}, 0
		for id, rack := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 9).Draw(rt, "racks") {
			if d.Register(metadata.Broker{ID: kafka.BrokerID(id), Rack: rack}, false); id == 0 || rapid.IntRange(0, 3).Draw(rt, "live") > 0 {
				d.Unfence(kafka.BrokerID(id))
				liveRacks[rack], live = true, live+1
			}
		}
		factor := rapid.IntRange(1, len(d.Brokers)).Draw(rt, "factor")
		placed, err := d.place(2*live, factor)
		if err != nil {
			rt.Fatal(err)
		}
		led := map[kafka.BrokerID]int{}
		for _, replicas := range placed {
			racks := map[string]bool{}
			for _, id := range filter(replicas, d.Live) {
				racks[d.Broker(id).Rack] = true
			}
			led[replicas[0]]++
			if len(slices.Compact(slices.Sorted(slices.Values(replicas)))) != factor || len(filter(replicas, d.Live)) != min(factor, live) ||
				len(racks) != min(factor, len(liveRacks)) || !d.Live(replicas[0]) || led[replicas[0]] > 2 {
				rt.Fatalf("%v is no good among %v", replicas, placed)
			}
		}
	})
}

func TestAnUnevenAssignmentIsRefused(t *testing.T) {
	got := create(threeBrokers(t), kmsg.CreateTopicsRequestTopic{Topic: "t", NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{
		{Partition: 0, Replicas: []int32{1, 0}}, {Partition: 1, Replicas: []int32{2}},
	}})
	if diff := cmp.Diff([]kafka.Code{kafka.InvalidReplicaAssignment}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOneRequestAddsABoundedNumberOfPartitions(t *testing.T) {
	d := threeBrokers(t)
	half := func(name string) kmsg.CreateTopicsRequestTopic {
		return kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: maxNewPartitions/2 + 1, ReplicationFactor: 1}
	}
	got := append(create(d, half("a"), half("b")), create(d, half("a"))...)
	grown := d.CreatePartitions(&kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: "a", Count: 1<<31 - 1}}})
	got = append(got, kafka.Code(grown.Topics[0].ErrorCode))
	if diff := cmp.Diff([]kafka.Code{kafka.PolicyViolation, kafka.PolicyViolation, kafka.None, kafka.PolicyViolation}, got); diff != "" {
		t.Error(diff)
	}
}

func TestDeletionCanBeSwitchedOff(t *testing.T) {
	d := threeBrokers(t, config.Property{Key: "delete.topic.enable", Value: "false"})
	create(d, kmsg.CreateTopicsRequestTopic{Topic: "t", NumPartitions: 1, ReplicationFactor: 1})
	for version, want := range map[int16]kafka.Code{2: kafka.InvalidRequest, 3: kafka.TopicDeletionDisabled} {
		resp := d.DeleteTopics(&kmsg.DeleteTopicsRequest{Version: version, TopicNames: []string{"t"}}, nil)
		if got := kafka.Code(resp.Topics[0].ErrorCode); got != want || d.Topic("t") == nil {
			t.Errorf("v%d: got %s, want %s", version, got, want)
		}
	}
}

func TestARepeatedDeletionSparesANewTopicOfTheSameName(t *testing.T) {
	d, spec := threeBrokers(t), kmsg.CreateTopicsRequestTopic{Topic: "t", NumPartitions: 1, ReplicationFactor: 1}
	create(d, spec)
	first := d.Topic("t").ID
	for _, want := range []kafka.Code{kafka.None, kafka.RequestTimedOut} {
		resp := d.DeleteTopics(&kmsg.DeleteTopicsRequest{TopicNames: []string{"t"}}, func(id kafka.UUID) bool { return id == first })
		if got := kafka.Code(resp.Topics[0].ErrorCode); got != want || (d.Topic("t") == nil) != (want == kafka.None) {
			t.Errorf("got %s, want %s", got, want)
		}
		create(d, spec)
	}
}

func TestBlocksOfProducerIDsDoNotOverlap(t *testing.T) {
	d := threeBrokers(t)
	if first, next := d.AllocateProducerIDs(), d.AllocateProducerIDs(); first.Next >= first.End || next.Next != first.End {
		t.Errorf("a block of %v, and the next of %v", first, next)
	}
}
