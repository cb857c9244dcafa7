package workload

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
)

// A setting is one that the janitor may change without any effect on a run.
type setting struct {
	kind          kmsg.ConfigResourceType
	resource, key string
	least         int
}

// changeSetting replaces the settings of a group or a broker, and asks the broker that acknowledged it.
func (j *janitor) changeSetting() {
	broker := oneOf(j, j.plan.Brokers())
	s := oneOf(j, []setting{
		{kmsg.ConfigResourceTypeGroupConfig, "unused", "consumer.assignment.interval.ms", 0},
		{kmsg.ConfigResourceTypeBroker, strconv.Itoa(int(broker)), "max.connections", 1_000_000},
	})
	value := strconv.Itoa(s.least + j.turn%1000)
	j.settings[s] = cmp.Or(j.settings[s], &cell{})
	settle := j.settings[s].write(value)
	alter := &kmsg.AlterConfigsRequest{Resources: []kmsg.AlterConfigsRequestResource{{
		ResourceType: s.kind, ResourceName: s.resource, Configs: []kmsg.AlterConfigsRequestResourceConfig{{Name: s.key, Value: &value}},
	}}}
	describe := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: s.kind, ResourceName: s.resource, ConfigNames: []string{s.key}}}}
	ask(j, broker, alter, func(r *kmsg.AlterConfigsResponse) {
		if !j.served("set "+s.key, r.Resources[0].ErrorCode) {
			return
		}
		settle(true) // a broker that gives up may have passed the request on, so an error settles nothing
		ask(j, broker, describe, func(r *kmsg.DescribeConfigsResponse) {
			if shown := r.Resources[0].Configs; len(shown) != 1 || !j.settings[s].mayBe(*shown[0].Value) {
				j.fail("stale-answer", "node %d has acknowledged %s=%s, but does not show it", broker, s.key, value)
			}
		})
	})
}

// listMoves holds the controller's list to the metadata, for each partition that has not changed meanwhile.
func (j *janitor) listMoves() {
	before := j.oracle.Decided()
	ask(j, oneOf(j, j.plan.Brokers()), &kmsg.ListPartitionReassignmentsRequest{TimeoutMillis: j.patienceMs()}, func(r *kmsg.ListPartitionReassignmentsResponse) {
		if !j.served("list moves", r.ErrorCode) {
			return
		}
		for _, was := range before {
			is, _ := j.oracle.State(client.Partition{Topic: was.Topic, Index: was.Index, TopicID: was.TopicID})
			// A move begins in the topic's record, and so leaves the partition's epoch as it is.
			if is.PartitionID != was.PartitionID || is.Epoch != was.Epoch || !slices.Equal(is.Adding, was.Adding) || !slices.Equal(is.Removing, was.Removing) {
				continue
			}
			var listed kmsg.ListPartitionReassignmentsResponseTopicPartition
			for _, t := range r.Topics {
				for _, row := range t.Partitions {
					if t.Topic == is.Topic && row.Partition == is.Index {
						listed = row
					}
				}
			}
			if !slices.Equal(listed.AddingReplicas, is.Adding) || !slices.Equal(listed.RemovingReplicas, is.Removing) {
				j.fail(wrongDescription, "%s-%d is adding %v and removing %v, but is listed with %v and %v",
					is.Topic, is.Index, is.Adding, is.Removing, listed.AddingReplicas, listed.RemovingReplicas)
			}
		}
	})
}

func (j *janitor) patienceMs() int32 { return int32(j.options.RequestTimeout.Milliseconds()) }

// askAmiss makes a mistake. It may time out, but nothing else may come of it than its refusal.
func (j *janitor) askAmiss() {
	const nobody = 99
	broker, topic, ms := oneOf(j, j.plan.Brokers()), oneOf(j, j.steady).Topic, j.patienceMs()
	expect := func(what string, got int16, want *kerr.Error) {
		if got != want.Code && got != kerr.RequestTimedOut.Code && got != kerr.NotController.Code {
			j.fail("wrong-refusal", "node %d answered %s with %v, and not %s", broker, what, kerr.ErrorForCode(got), want.Message)
		}
	}
	switch j.random.IntN(5) {
	case 0:
		ask(j, broker, &kmsg.CreateTopicsRequest{TimeoutMillis: ms, Topics: []kmsg.CreateTopicsRequestTopic{
			{Topic: "not a name", NumPartitions: 1, ReplicationFactor: 1},
			{Topic: "misplaced", NumPartitions: -1, ReplicationFactor: -1, ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: []int32{broker, broker}}}},
		}}, func(r *kmsg.CreateTopicsResponse) {
			expect("a bad name", r.Topics[0].ErrorCode, kerr.InvalidTopicException)
			expect("two replicas on one broker", r.Topics[1].ErrorCode, kerr.InvalidReplicaAssignment)
		})
	case 1:
		ask(j, broker, &kmsg.CreatePartitionsRequest{TimeoutMillis: ms, Topics: []kmsg.CreatePartitionsRequestTopic{
			{Topic: topic, Count: 5000, Assignment: []kmsg.CreatePartitionsRequestTopicAssignment{{Replicas: []int32{broker}}}},
		}}, func(r *kmsg.CreatePartitionsResponse) {
			expect("too short an assignment", r.Topics[0].ErrorCode, kerr.InvalidReplicaAssignment)
		})
	case 2:
		ask(j, broker, &kmsg.DeleteTopicsRequest{TimeoutMillis: ms, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &topic, TopicID: client.TopicID{nobody}}}},
			func(r *kmsg.DeleteTopicsResponse) {
				expect("a deletion by both name and id", r.Topics[0].ErrorCode, kerr.InvalidRequest)
			})
	case 3:
		update := kmsg.UpdateFeaturesRequestFeatureUpdate{Feature: "transaction.version", MaxVersionLevel: nobody, UpgradeType: 1}
		ask(j, broker, &kmsg.UpdateFeaturesRequest{TimeoutMillis: ms, FeatureUpdates: []kmsg.UpdateFeaturesRequestFeatureUpdate{update}},
			func(r *kmsg.UpdateFeaturesResponse) {
				expect("an unknown level", r.ErrorCode, kerr.InvalidUpdateVersion)
			})
	default:
		ask(j, broker, &kmsg.UnregisterBrokerRequest{BrokerID: nobody}, func(r *kmsg.UnregisterBrokerResponse) {
			expect("the removal of an unknown broker", r.ErrorCode, kerr.BrokerIDNotRegistered)
		})
	}
}
