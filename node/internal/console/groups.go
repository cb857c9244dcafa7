package console

import (
	"cmp"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/envoy"
	"odradek/node/internal/http1"
	"odradek/node/internal/kafka"
)

type groupList struct {
	Groups []groupRow `json:"groups"`
	// Missing says why some may be.
	Missing string `json:"missing,omitempty"`
}

type groupRow struct {
	ID      string `json:"id"`
	State   string `json:"state"`
	Type    string `json:"type"`
	Members int    `json:"members"`
	Lag     int64  `json:"lag"`
}

func (j *job) groups() {
	j.Groups(j.Brokers(), j.call.SeesGroup, func(groups []*envoy.Group, err error) {
		list := groupList{Groups: []groupRow{}}
		if err != nil {
			list.Missing = err.Error()
		}
		for _, g := range groups {
			row := groupRow{ID: g.ID, State: g.State, Type: g.Type, Members: len(g.Members)}
			for _, p := range g.Positions {
				row.Lag += max(p.Lag, 0)
			}
			list.Groups = append(list.Groups, row)
		}
		reply(j, list, nil)
	})
}

func (j *job) group(id string, found func(*envoy.Group)) {
	j.Groups([]kafka.BrokerID{j.Coordinator(id)}, func(other string) bool { return other == id && j.call.SeesGroup(id) }, func(groups []*envoy.Group, err error) {
		if len(groups) > 0 {
			found(groups[0])
		} else {
			j.fail(cmp.Or[error](err, http1.Errorf(404, "There is no such group, or you may not see it.")))
		}
	})
}

type reset struct {
	Group string `json:"group"`
	Topic string `json:"topic"`
	// TimeMs may be that of a log's start or end.
	TimeMs int64 `json:"time"`
}

// reset moves all partitions of a topic, or none.
func (j *job) reset(r reset) {
	j.group(r.Group, func(g *envoy.Group) {
		var partitions []kafka.TopicPartition
		for index := int32(0); j.Image.Topic(r.Topic) != nil && j.Image.Topic(r.Topic).Has(index); index++ {
			partitions = append(partitions, kafka.TopicPartition{Topic: r.Topic, Partition: index})
		}
		if len(g.Members) > 0 {
			j.fail(http1.Errorf(409, "The group has %d members. Stop them first.", len(g.Members)))
			return
		}
		j.seek(partitions, max(r.TimeMs, envoy.Earliest), func(offsets map[kafka.TopicPartition]int64) {
			topic := kmsg.OffsetCommitRequestTopic{Topic: r.Topic}
			for _, p := range partitions {
				topic.Partitions = append(topic.Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: p.Partition, Offset: offsets[p], LeaderEpoch: -1})
			}
			request := &kmsg.OffsetCommitRequest{Version: 8, Group: r.Group, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{topic}}
			envoy.Ask(j.Mission, j.Coordinator(r.Group), request, func(response *kmsg.OffsetCommitResponse, err error) {
				for i := 0; err == nil && i < len(response.Topics[0].Partitions); i++ {
					err = envoy.Refusal(response.Topics[0].Partitions[i].ErrorCode, nil)
				}
				reply(j, r, err)
			})
		})
	})
}

// seek finds an offset in each of some partitions, which is the end where no record is that late. Otherwise it fails the job.
func (j *job) seek(partitions []kafka.TopicPartition, timeMs int64, found func(map[kafka.TopicPartition]int64)) {
	j.Offsets(partitions, envoy.Latest, func(ends map[kafka.TopicPartition]int64, endErr error) {
		j.Offsets(partitions, timeMs, func(offsets map[kafka.TopicPartition]int64, err error) {
			if len(partitions) == 0 || min(len(ends), len(offsets)) < len(partitions) {
				j.fail(cmp.Or[error](endErr, err, errUnreadable()))
				return
			}
			for _, p := range partitions {
				if offsets[p] < 0 {
					offsets[p] = ends[p]
				}
			}
			found(offsets)
		})
	})
}

func errUnreadable() error {
	return http1.Errorf(404, "There is no such topic or partition, it has no leader, or you may not see it.")
}
