package controller

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/call"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// TestTranscripts plays the files in testdata, in which each command is answered by
// the state of the partition t-0. Rewrite them with -rewrite.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		s := &stage{image: metadata.Empty(load(t))}
		datadriven.RunTest(t, path, func(t *testing.T, line *datadriven.TestData) string {
			s.T, s.line, s.Decision = t, line, Decide(s.image, rand.NewPCG(1, 2))
			refusal := s.play()
			s.image = s.replayed()
			return refusal + s.describe()
		})
	})
}

type stage struct {
	*testing.T
	*Decision
	image *metadata.Image
	line  *datadriven.TestData
}

func (s *stage) number(key string, otherwise int) int {
	s.line.MaybeScanArgs(s.T, key, &otherwise)
	return otherwise
}

func (s *stage) brokers(key string) (ids []kafka.BrokerID) {
	arg, _ := s.line.Arg(key)
	for _, value := range arg.Vals {
		id, err := strconv.Atoi(value)
		if err != nil {
			s.Fatal(err)
		}
		ids = append(ids, kafka.BrokerID(id))
	}
	return ids
}

func (s *stage) play() (refusal string) {
	switch s.line.Cmd {
	case "register", "start":
		for _, id := range s.brokers("broker") {
			disk := []metadata.LogDir{{ID: kafka.UUID{byte(id), byte(s.number("disk", 0))}}}
			if s.Register(metadata.Broker{ID: id, LogDirs: disk, MinISR: s.number("min-isr", 1)}, s.line.HasArg("clean")); s.line.Cmd == "start" {
				s.Unfence(id)
			}
		}
	case "unfence", "fence", "stop":
		for _, id := range s.brokers("broker") {
			map[string]func(kafka.BrokerID){"unfence": s.Unfence, "fence": s.Fence, "stop": s.Stop}[s.line.Cmd](id)
		}
	case "isr", "log", "offline", "short":
		s.report()
	case "rebalance":
		s.Rebalance()
	default:
		if code := kafka.Code(s.administer()); code != kafka.None {
			return code.String() + "\n"
		}
	}
	return ""
}

func (s *stage) report() {
	t := s.Topic("t")
	state, name := t.Partitions[0], call.Partition{Topic: t.ID}
	from, report := kafka.BrokerID(s.number("broker", int(state.Leader))), &call.Report{}
	switch s.line.Cmd {
	case "isr":
		change := call.ISRChange{Partition: name, Epoch: int32(s.number("epoch", int(state.Epoch))), Remove: s.brokers("remove")}
		for _, id := range s.brokers("add") {
			change.Add = append(change.Add, call.Life{Broker: id, Epoch: kafka.BrokerEpoch(s.number("life", int(s.Broker(id).Epoch)))})
		}
		report.ISRs = append(report.ISRs, change)
	case "log":
		end := metadata.LogEnd{Broker: from, Epoch: kafka.LeaderEpoch(s.number("epoch", -1)), Offset: kafka.Offset(s.number("end", 0))}
		report.Logs = append(report.Logs, call.LogReport{Partition: name, LeaderEpoch: state.LeaderEpoch, End: end})
	case "short":
		report.Short = append(report.Short, name)
	default:
		report.Offline = append(report.Offline, name)
	}
	s.Report(from, report)
}

func (s *stage) administer() (code int16) {
	switch s.line.Cmd {
	case "create":
		return int16(create(s.Decision, kmsg.CreateTopicsRequestTopic{
			Topic: "t", NumPartitions: -1, ReplicationFactor: -1,
			ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: kafka.Numbers(s.brokers("replicas"))}},
		})[0])
	case "set":
		r := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: "t"}
		if s.line.HasArg("cluster") {
			r.ResourceType, r.ResourceName = kmsg.ConfigResourceTypeBroker, ""
		}
		last := s.line.CmdArgs[len(s.line.CmdArgs)-1]
		r.Configs = []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: last.Key, Value: &last.Vals[0]}}
		return s.IncrementalAlterConfigs(&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{r}}).Resources[0].ErrorCode
	case "elect":
		req := &kmsg.ElectLeadersRequest{Topics: []kmsg.ElectLeadersRequestTopic{{Topic: "t", Partitions: []int32{0}}}}
		if s.line.HasArg("unclean") {
			req.ElectionType = uncleanElection
		}
		return s.ElectLeaders(req).Topics[0].Partitions[0].ErrorCode
	case "reassign", "cancel":
		var p kmsg.AlterPartitionAssignmentsRequestTopicPartition
		if s.line.Cmd == "reassign" {
			p.Replicas = kafka.Numbers(s.brokers("to"))
		}
		return s.Reassign(&kmsg.AlterPartitionAssignmentsRequest{Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{
			{Topic: "t", Partitions: []kmsg.AlterPartitionAssignmentsRequestTopicPartition{p}},
		}}).Topics[0].Partitions[0].ErrorCode
	}
	s.Fatalf("there is no command %q", s.line.Cmd)
	return 0
}

// replayed returns the image as a broker gets it: through the encoding.
func (s *stage) replayed() *metadata.Image {
	data, err := metadata.Encode(s.Records)
	if err != nil {
		s.Fatal(err)
	}
	image, err := s.image.Replay(s.image.Position+1, data)
	if err != nil {
		s.Fatal(err)
	}
	return image
}

func (s *stage) describe() string {
	t := s.image.Topic("t")
	if t == nil {
		return "ok"
	}
	p := t.Partitions[0]
	words := []string{fmt.Sprintf("leader=%d leader-epoch=%d epoch=%d min=%d replicas=%v isr=%v", p.Leader, p.LeaderEpoch, p.Epoch, p.MinISR, t.Replicas[0], p.ISR)}
	adding, removing := t.Moving(0)
	for i, list := range [][]kafka.BrokerID{p.ELR, p.LastKnown, p.Offline, adding, removing} {
		if len(list) > 0 {
			words = append(words, fmt.Sprintf("%s=%v", []string{"elr", "last-known", "offline", "adding", "removing"}[i], list))
		}
	}
	return strings.Join(words, " ")
}
