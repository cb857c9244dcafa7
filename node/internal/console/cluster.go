package console

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/health"
	"odradek/node/internal/envoy"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

type overview struct {
	health.Report
	// Limited says that the user may not describe the cluster, so that sizes and traffic are missing.
	Limited    bool        `json:"limited"`
	BrokerList []brokerRow `json:"broker_list"`
	TopicList  []topicRow  `json:"topic_list"`
}

type brokerRow struct {
	ID        int32           `json:"id"`
	Address   string          `json:"address"`
	Rack      string          `json:"rack"`
	Up        bool            `json:"up"`
	Leaders   int             `json:"leaders"`
	Replicas  int             `json:"replicas"`
	SizeBytes int64           `json:"size"`
	FreeBytes int64           `json:"free"` // in its fullest directory, or -1
	Traffic   *health.Traffic `json:"traffic"`
}

type topicRow struct {
	Name       string `json:"name"`
	Internal   bool   `json:"internal"`
	Partitions int    `json:"partitions"`
	Factor     int    `json:"factor"`
	Lagging    int    `json:"lagging"`
	Leaderless int    `json:"leaderless"`
	SizeBytes  int64  `json:"size"`
}

// A survey is the metadata of some topics, and what each broker says of its disks.
type survey struct {
	*kmsg.MetadataResponse
	answers map[int32]health.Answer
	limited bool
	sizes   map[kafka.TopicPartition]int64 // of the largest replica
}

// survey takes nil for all topics.
func (j *job) survey(topics []kmsg.MetadataRequestTopic, done func(*survey)) {
	envoy.Ask(j.Mission, j.Nearest(), &kmsg.MetadataRequest{Version: 12, Topics: topics}, func(response *kmsg.MetadataResponse, err error) {
		if err != nil {
			j.fail(err)
			return
		}
		s := &survey{MetadataResponse: response, answers: map[int32]health.Answer{}, sizes: map[kafka.TopicPartition]int64{}}
		envoy.All(response.Brokers, func(b kmsg.MetadataResponseBroker, finish func(error)) {
			envoy.Ask(j.Mission, kafka.BrokerID(b.NodeID), health.Request(), func(dirs *kmsg.DescribeLogDirsResponse, err error) {
				if s.answers[b.NodeID] = (health.Answer{Response: dirs, Err: err}); err == nil {
					s.measure(dirs)
				}
				finish(nil)
			})
		}, func(error) { done(s) })
	})
}

func (s *survey) measure(dirs *kmsg.DescribeLogDirsResponse) {
	s.limited = s.limited || dirs.ErrorCode != 0
	for _, dir := range dirs.Dirs {
		for _, t := range dir.Topics {
			for _, p := range t.Partitions {
				name := kafka.TopicPartition{Topic: t.Topic, Partition: p.Partition}
				s.sizes[name] = max(s.sizes[name], p.Size)
			}
		}
	}
}

func (j *job) cluster() {
	j.survey(nil, func(s *survey) {
		o := overview{Report: health.Diagnose(s.MetadataResponse, s.answers), Limited: s.limited, TopicList: []topicRow{}}
		leaders, replicas := map[int32]int{}, map[int32]int{}
		for _, t := range s.Topics {
			row := topicRow{Name: *t.Topic, Internal: t.IsInternal || *t.Topic == metadata.SchemasTopic, Partitions: len(t.Partitions)}
			for _, p := range t.Partitions {
				row.Factor, row.SizeBytes = len(p.Replicas), row.SizeBytes+s.sizes[kafka.TopicPartition{Topic: row.Name, Partition: p.Partition}]
				if leaders[p.Leader]++; p.Leader < 0 {
					row.Leaderless++
				} else if len(p.ISR) < len(p.Replicas) {
					row.Lagging++
				}
				for _, id := range p.Replicas {
					replicas[id]++
				}
			}
			o.TopicList = append(o.TopicList, row)
		}
		slices.SortFunc(o.TopicList, func(a, b topicRow) int { return strings.Compare(a.Name, b.Name) })
		for _, b := range j.Image.Registered() {
			row := brokerRow{ID: int32(b.ID), Address: b.Address(), Rack: b.Rack, Leaders: leaders[int32(b.ID)], Replicas: replicas[int32(b.ID)], FreeBytes: -1}
			if dirs := s.answers[row.ID].Response; dirs != nil {
				row.take(dirs)
			}
			o.BrokerList = append(o.BrokerList, row)
		}
		if s.limited || o.Controller < 0 || j.Image.Local.ZooKeeper.Used() { // it would be refused, or hold up the page
			reply(j, o, nil)
			return
		}
		envoy.Ask(j.Mission, j.Nearest(), health.QuorumRequest(), func(quorum *kmsg.DescribeQuorumResponse, err error) {
			o.JudgeQuorum(quorum, err)
			reply(j, o, nil)
		})
	})
}

func (row *brokerRow) take(dirs *kmsg.DescribeLogDirsResponse) {
	row.Up, row.Traffic = true, health.Of(dirs).Traffic
	for _, dir := range dirs.Dirs {
		if row.FreeBytes < 0 || dir.UsableBytes >= 0 && dir.UsableBytes < row.FreeBytes {
			row.FreeBytes = dir.UsableBytes
		}
		for _, t := range dir.Topics {
			for _, p := range t.Partitions {
				row.SizeBytes += p.Size
			}
		}
	}
}
