package group

import (
	"cmp"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/record"
)

// TestTranscripts plays the files in testdata to the coordinator of one group. Each
// line is a call by a member, who remembers its id and generation. Sessions last
// 10 s and rebalances 20 s. The topic t has 4 partitions. Rewrite them with -rewrite.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) { datadriven.RunTest(t, path, newTable(t).play) })
}

// A table is a coordinator with its log and its callers.
type table struct {
	env      *env.Env
	settings *config.Server
	image    *metadata.Image
	now      env.Time

	coordinator *Coordinator
	log         []entry // compacted
	actors      map[string]*actor
}

// An entry is a record with its batch, or a marker.
type entry struct {
	record.Batch
	record.Record
}

type actor struct {
	id      string
	epoch   int32
	looking bool // at one offset
}

func (s *table) Now() env.Time { return s.now }
func (s *table) WallMs() int64 { return time.Duration(s.now).Milliseconds() }

func newTable(t *testing.T) *table {
	properties, _ := config.ParseProperties("f", []byte(
		"group.consumer.session.timeout.ms=10000\ngroup.consumer.assignment.interval.ms=0\noffsets.retention.minutes=1\noffsets.retention.check.interval.ms=10000"))
	settings, _, err := config.Load(config.Host{Cores: 1}, properties)
	if err != nil {
		t.Fatal(err)
	}
	s := &table{settings: settings, image: metadata.Empty(settings), actors: map[string]*actor{}}
	s.env = &env.Env{Clock: s, Random: rand.NewPCG(1, 2), Log: slog.New(slog.DiscardHandler)}
	s.setTopic(t, "t", 4)
	s.failOver(t)
	return s
}

func (s *table) setTopic(t *testing.T, name string, partitions int) {
	d := s.image.Draft()
	if err := d.Apply(metadata.Record{Topic: &metadata.TopicRecord{Name: name, ID: kafka.UUID{name[0]}, Replicas: make([][]kafka.BrokerID, partitions)}}); err != nil {
		t.Fatal(err)
	}
	s.image = d.Finish(s.image.Position + 1)
}

func (s *table) failOver(t *testing.T) {
	s.coordinator = New(s.env, &s.settings.Groups)
	for _, e := range s.log {
		if marker, ok := e.Marker(); ok {
			s.coordinator.End(marker)
		} else if err := s.coordinator.Replay(e.Batch, e.Record); err != nil {
			t.Fatal(err)
		}
	}
	s.coordinator.Activate(s.image)
}

func (s *table) play(t *testing.T, line *datadriven.TestData) string {
	var out strings.Builder
	for command := range strings.Lines(line.Input) {
		words := strings.Fields(command)
		switch args := arguments(words[1:]); words[0] {
		case "wait":
			d, _ := time.ParseDuration(words[1])
			for until := s.now.Add(d); s.now < until; s.drain(t, &out) {
				s.now = max(s.now, min(until, s.coordinator.Deadline()))
				s.coordinator.Expire(s.image)
			}
		case "failover":
			s.failOver(t)
		case "marker":
			marker := record.Marker{Producer: kafka.ProducerID(args.numbers("producer")[0]), Commit: words[1] == "commit"}
			s.log = append(s.log, entry{Batch: marker.Batch(0)})
			s.coordinator.End(marker)
		case "topic":
			s.setTopic(t, words[1], int(args.numbers("partitions")[0]))
		default:
			s.actors[words[0]] = cmp.Or(s.actors[words[0]], &actor{})
			call := &Call{Group: "g", ClientID: words[0], Request: s.request(t, words[0], words[1], args)}
			if connection := args.numbers("connection"); connection != nil {
				call.Connected = env.Time(connection[0])
			}
			s.coordinator.Serve(s.image, call)
		}
		s.drain(t, &out)
	}
	return out.String()
}

type arguments []string

func (a arguments) text(key string) *string {
	for _, word := range a {
		if value, ok := strings.CutPrefix(word, key+"="); ok {
			return &value
		}
	}
	return nil
}

func (a arguments) numbers(key string) (numbers []int32) {
	for _, digit := range value(a.text(key)) {
		if digit != ',' {
			numbers = append(numbers, digit-'0')
		}
	}
	return numbers
}

func (s *table) request(t *testing.T, name, verb string, args arguments) kmsg.Request {
	a, instance, topic := s.actors[name], args.text("instance"), *cmp.Or(args.text("topic"), new("t"))
	switch a.looking = verb == "look"; verb {
	case "join":
		subscription := kmsg.ConsumerMemberMetadata{Version: 1, Topics: []string{topic}, OwnedPartitions: []kmsg.ConsumerMemberMetadataOwnedPartition{{Topic: topic, Partitions: args.numbers("owns")}}}
		return &kmsg.JoinGroupRequest{
			Version: 3, Group: "g", MemberID: a.id, InstanceID: instance, SessionTimeoutMillis: 10_000, RebalanceTimeoutMillis: 20_000,
			ProtocolType: consumerType, Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "p", Metadata: subscription.AppendTo(nil)}},
		}
	case "knock": // the first join of a client that must come back with an id
		req := s.request(t, name, "join", args)
		req.SetVersion(4)
		return req
	case "sync":
		req := &kmsg.SyncGroupRequest{MemberID: a.id, InstanceID: instance, Generation: a.epoch}
		for other, to := range s.actors {
			share := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: args.numbers(other)}}}
			req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: to.id, MemberAssignment: share.AppendTo(nil)})
		}
		return req
	case "heartbeat":
		return &kmsg.HeartbeatRequest{MemberID: a.id, InstanceID: instance, Generation: a.epoch}
	case "leave":
		return &kmsg.LeaveGroupRequest{MemberID: a.id}
	case "beat", "quit", "pause":
		req := &kmsg.ConsumerGroupHeartbeatRequest{
			Version: 1, Group: "g", MemberID: name, MemberEpoch: a.epoch, RebalanceTimeoutMillis: 20_000, SubscribedTopicNames: []string{topic},
			SubscribedTopicRegex: args.text("pattern"), InstanceID: instance, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		}
		if owns := args.numbers("owns"); owns != nil {
			req.Topics = append(req.Topics, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: kafka.UUID{topic[0]}, Partitions: owns})
		}
		if a.id = name; verb == "quit" {
			req.MemberEpoch = leaveEpoch
		} else if verb == "pause" {
			req.MemberEpoch = awayEpoch
		}
		return req
	case "commit":
		return &kmsg.OffsetCommitRequest{Version: 9, Group: "g", MemberID: a.id, Generation: cmp.Or(a.epoch, -1), RetentionTimeMillis: -1, Topics: []kmsg.OffsetCommitRequestTopic{
			{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Partition: args.numbers("partition")[0], Offset: 7}}},
		}}
	case "pledge":
		return &kmsg.TxnOffsetCommitRequest{Version: 5, Group: "g", MemberID: a.id, Generation: cmp.Or(a.epoch, -1), ProducerID: int64(args.numbers("producer")[0]), Topics: []kmsg.TxnOffsetCommitRequestTopic{
			{Topic: topic, Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: int64(args.numbers("offset")[0])}}},
		}}
	case "look":
		return &kmsg.OffsetFetchRequest{Version: 8, RequireStable: slices.Contains(args, "stable"), Groups: []kmsg.OffsetFetchRequestGroup{
			{MemberEpoch: -1, Topics: []kmsg.OffsetFetchRequestGroupTopic{{Topic: topic, Partitions: []int32{0}}}},
		}}
	case "fetch":
		return &kmsg.OffsetFetchRequest{Version: 8, Groups: []kmsg.OffsetFetchRequestGroup{{MemberEpoch: -1}}}
	case "list":
		return &kmsg.ListGroupsRequest{}
	}
	t.Fatalf("there is no verb %q", verb)
	return nil
}

func (s *table) drain(t *testing.T, out *strings.Builder) {
	for _, outcome := range s.coordinator.Outcomes() {
		if outcome.Records.Count() > 0 {
			batch, _ := outcome.Records.Build(nil, record.None)
			if outcome.Pending != nil {
				batch.SetTransaction(outcome.Pending.ID, 0, -1)
			}
			for r, err := range new(record.Codecs).Records(batch) {
				if err != nil {
					t.Fatal(err)
				}
				if outcome.Pending == nil {
					s.log = slices.DeleteFunc(s.log, func(old entry) bool { return string(old.Key) == string(r.Key) })
				}
				if r.Value != nil {
					s.log = append(s.log, entry{batch, r})
				}
			}
		}
		// Members' ids are random, and so is the order of their replies.
		slices.SortStableFunc(outcome.Replies, func(a, b journal.Reply) int { return cmp.Compare(a.(*Call).ClientID, b.(*Call).ClientID) })
		for _, reply := range outcome.Replies {
			call := reply.(*Call)
			fmt.Fprintf(out, "%-5v %s: %s\n", time.Duration(s.now), call.ClientID, s.hear(s.actors[call.ClientID], call.Response))
		}
	}
}

func (s *table) hear(a *actor, response kmsg.Response) string {
	unless := func(code int16, format string, args ...any) string {
		if code != 0 {
			return kafka.Code(code).String()
		}
		return fmt.Sprintf(format, args...)
	}
	switch resp := response.(type) {
	case *kmsg.JoinGroupResponse:
		if resp.ErrorCode == 0 {
			a.id, a.epoch = resp.MemberID, resp.Generation
		}
		leader, _, _ := strings.Cut(resp.LeaderID, "-")
		return unless(resp.ErrorCode, "generation %d, led by %s", resp.Generation, cmp.Or(leader, "the coordinator"))
	case *kmsg.SyncGroupResponse:
		var share kmsg.ConsumerMemberAssignment
		_ = share.ReadFrom(resp.MemberAssignment) // it is empty after an error
		return unless(resp.ErrorCode, "has %v", append(share.Topics, kmsg.ConsumerMemberAssignmentTopic{})[0].Partitions)
	case *kmsg.HeartbeatResponse:
		return unless(resp.ErrorCode, "ok")
	case *kmsg.LeaveGroupResponse:
		return unless(resp.ErrorCode, "left")
	case *kmsg.ConsumerGroupHeartbeatResponse:
		var shares []string
		if a.epoch = max(resp.MemberEpoch, 0); resp.Assignment != nil {
			for _, t := range resp.Assignment.Topics {
				shares = append(shares, fmt.Sprintf("%c%v", t.TopicID[0], t.Partitions))
			}
		}
		return unless(resp.ErrorCode, "epoch %d, has %s", resp.MemberEpoch, cmp.Or(strings.Join(shares, " "), "nothing"))
	case *kmsg.OffsetCommitResponse:
		return unless(resp.Topics[0].Partitions[0].ErrorCode, "committed")
	case *kmsg.TxnOffsetCommitResponse:
		return unless(resp.Topics[0].Partitions[0].ErrorCode, "pending")
	case *kmsg.OffsetFetchResponse:
		if a.looking {
			row := resp.Groups[0].Topics[0].Partitions[0]
			return unless(row.ErrorCode, "offset %d", row.Offset)
		}
		var topics []string
		for _, t := range resp.Groups[0].Topics {
			topics = append(topics, t.Topic)
		}
		return fmt.Sprintf("offsets of %v", topics)
	case *kmsg.ListGroupsResponse:
		row := append(resp.Groups, kmsg.ListGroupsResponseGroup{GroupType: "no", GroupState: "group"})[0]
		return fmt.Sprintf("%s %s, %d keys in the log", row.GroupType, row.GroupState, len(s.log))
	}
	return fmt.Sprint(response)
}
