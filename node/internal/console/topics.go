package console

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/envoy"
	"odradek/node/internal/kafka"
)

// A partitionRow has -1 for the offsets that its leader has not told.
type partitionRow struct {
	Index     int32   `json:"index"`
	Leader    int32   `json:"leader"`
	Replicas  []int32 `json:"replicas"`
	ISR       []int32 `json:"isr"`
	Start     int64   `json:"start"`
	End       int64   `json:"end"`
	SizeBytes int64   `json:"size"`
}

func (j *job) topic(name string) {
	if j.tooLong(name) {
		return
	}
	j.survey([]kmsg.MetadataRequestTopic{{Topic: &name}}, func(s *survey) {
		if err := envoy.Refusal(s.Topics[0].ErrorCode, nil); err != nil {
			j.fail(err)
			return
		}
		var names []kafka.TopicPartition
		for _, p := range s.Topics[0].Partitions {
			names = append(names, kafka.TopicPartition{Topic: name, Partition: p.Partition})
		}
		j.bounds(names, func(starts, ends map[kafka.TopicPartition]int64, _ error) {
			var rows []partitionRow
			for i, p := range s.Topics[0].Partitions {
				rows = append(rows, partitionRow{p.Partition, p.Leader, p.Replicas, append([]int32{}, p.ISR...), known(starts, names[i]), known(ends, names[i]), s.sizes[names[i]]})
			}
			reply(j, rows, nil)
		})
	})
}

func known(offsets map[kafka.TopicPartition]int64, p kafka.TopicPartition) int64 {
	if offset, ok := offsets[p]; ok {
		return offset
	}
	return -1
}

func (j *job) bounds(partitions []kafka.TopicPartition, done func(starts, ends map[kafka.TopicPartition]int64, _ error)) {
	found := map[int64]map[kafka.TopicPartition]int64{}
	envoy.All([]int64{envoy.Earliest, envoy.Latest}, func(which int64, finish func(error)) {
		j.Offsets(partitions, which, func(offsets map[kafka.TopicPartition]int64, err error) {
			found[which] = offsets
			finish(err)
		})
	}, func(err error) { done(found[envoy.Earliest], found[envoy.Latest], err) })
}

// A newTopic has 0 for the cluster's defaults.
type newTopic struct {
	Name       string `json:"name"`
	Partitions int32  `json:"partitions"`
	Factor     int16  `json:"factor"`
	Compact    bool   `json:"compact"`
}

func (j *job) createTopic(t newTopic) {
	if j.tooLong(t.Name) {
		return
	}
	wanted := kmsg.CreateTopicsRequestTopic{Topic: t.Name, NumPartitions: cmp.Or(t.Partitions, -1), ReplicationFactor: cmp.Or(t.Factor, -1)}
	if t.Compact {
		wanted.Configs = []kmsg.CreateTopicsRequestTopicConfig{{Name: "cleanup.policy", Value: new("compact")}}
	}
	request := &kmsg.CreateTopicsRequest{Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{wanted}, TimeoutMillis: int32(envoy.Patience.Milliseconds())}
	envoy.Ask(j.Mission, j.Nearest(), request, func(response *kmsg.CreateTopicsResponse, err error) {
		if err == nil {
			err = envoy.Refusal(response.Topics[0].ErrorCode, response.Topics[0].ErrorMessage)
		}
		reply(j, t, err)
	})
}
