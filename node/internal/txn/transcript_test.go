package txn

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/record"
)

// TestTranscripts plays the files in testdata to the coordinator of one transactional
// id. A line is a call by a producer, who remembers its id and epoch, or an event.
// Transactions time out after 10 s and ids expire after a minute. The topics t and u
// have a partition each. Rewrite the files with -rewrite.
func TestTranscripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) { datadriven.RunTest(t, path, newTable(t).play) })
}

// A table is a coordinator with its log, its producers, and the marks that it has sent.
type table struct {
	*testing.T
	strings.Builder
	env      *env.Env
	settings *config.Server
	image    *metadata.Image
	now      env.Time

	coordinator *Coordinator
	epoch       kafka.LeaderEpoch
	log         record.Record // compacted
	producers   map[string]Producer
	callers     map[*Call]string
	marks       map[string]*Note
	nextID      kafka.ProducerID
}

func (s *table) Now() env.Time { return s.now }
func (s *table) WallMs() int64 { return time.Duration(s.now).Milliseconds() }

func newTable(t *testing.T) *table {
	properties, _ := config.ParseProperties("f", []byte("transactional.id.expiration.ms=60000\ntransaction.remove.expired.transaction.cleanup.interval.ms=10000"))
	settings, _, err := config.Load(config.Host{Cores: 1}, properties)
	if err != nil {
		t.Fatal(err)
	}
	s := &table{T: t, settings: settings, producers: map[string]Producer{}, callers: map[*Call]string{}, marks: map[string]*Note{}, nextID: 1}
	s.env = &env.Env{Clock: s, Log: slog.New(slog.DiscardHandler)}
	s.setTopics("t", "u")
	s.failOver()
	return s
}

func (s *table) must(err error) {
	if err != nil {
		s.Fatal(err)
	}
}

func (s *table) setTopics(names ...string) {
	d := metadata.Empty(s.settings).Draft()
	for _, name := range names {
		s.must(d.Apply(metadata.Record{Topic: &metadata.TopicRecord{Name: name, ID: kafka.UUID{name[0]}, Replicas: make([][]kafka.BrokerID, 1)}}))
	}
	s.image = d.Finish(1)
}

func (s *table) failOver() {
	s.epoch++
	s.coordinator = New(s.env, &s.settings.Transactions, s.epoch)
	s.must(s.coordinator.Replay(nil, s.log))
	s.coordinator.Activate(s.image)
}

func (s *table) play(_ *testing.T, line *datadriven.TestData) string {
	s.Reset()
	for command := range strings.Lines(line.Input) {
		switch words := strings.Fields(command); words[0] {
		case "wait":
			d, _ := time.ParseDuration(words[1])
			for until := s.now.Add(d); s.now < until; s.drain() {
				s.now = max(s.now, min(until, s.coordinator.Deadline()))
				s.coordinator.Expire(s.image)
			}
		case "failover":
			s.failOver()
		case "topics":
			s.setTopics(words[1:]...)
		case "marked", "unmarked":
			answer := *s.marks[words[1]]
			if answer.Answered = true; words[0] == "unmarked" {
				answer.Code = kafka.NotLeaderOrFollower
			}
			s.coordinator.Serve(s.image, &answer)
		case "age": // the producer is in its last epoch
			t, _ := s.coordinator.ids.Get("x")
			t.producer.Epoch = lastEpoch
			s.producers[words[1]] = t.producer
		case "clone":
			s.producers[words[2]] = s.producers[words[1]]
		default:
			s.act(words[0], words[1], words[2:])
		}
		s.drain()
	}
	return s.String()
}

func (s *table) act(name, verb string, args []string) {
	p, known := s.producers[name]
	if !known {
		p = nobody
	}
	id, epoch, call := int64(p.ID), int16(p.Epoch), &Call{ID: "x"}
	switch verb {
	case "init":
		call.Request = &kmsg.InitProducerIDRequest{Version: 5, TransactionTimeoutMillis: 10_000, ProducerID: id, ProducerEpoch: epoch}
	case "add":
		call = Split(&kmsg.AddPartitionsToTxnRequest{
			Version: 3, TransactionalID: "x", ProducerID: id, ProducerEpoch: epoch, Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: args[0], Partitions: []int32{0}}},
		})[0]
	case "commit", "abort":
		call.Request = &kmsg.EndTxnRequest{Version: 5, ProducerID: id, ProducerEpoch: epoch, Commit: verb == "commit"}
		if slices.Contains(args, "old") {
			call.Request.SetVersion(4)
		}
	case "write":
		s.coordinator.Serve(s.image, &Note{
			Kind: Claim, ID: "x", Producer: p, Partition: kafka.TopicPartition{Topic: args[0]}, TopicID: kafka.UUID{args[0][0]}, Version2: !slices.Contains(args, "old"),
		})
		return
	default:
		s.Fatalf("there is no verb %q", verb)
	}
	s.callers[call] = name
	s.coordinator.Serve(s.image, call)
}

func (s *table) say(format string, args ...any) {
	fmt.Fprintf(s, "%-7v %s\n", time.Duration(s.now), fmt.Sprintf(format, args...))
}

func (s *table) drain() {
	for _, outcome := range s.coordinator.Outcomes() {
		if batch, _ := outcome.Records.Build(nil, record.None); outcome.Records.Count() > 0 {
			for r, err := range new(record.Codecs).Records(batch) {
				s.must(err)
				s.store(r)
			}
		}
		for _, reply := range outcome.Replies {
			switch reply := reply.(type) {
			case *Call:
				s.hear(reply)
			case *Note:
				s.carry(reply)
			}
		}
	}
}

func (s *table) store(r record.Record) {
	if s.log = r; r.Value == nil {
		s.say("log: a tombstone")
		return
	}
	stored, _ := decode(r.Value)
	t, _ := s.coordinator.ids.Get("x")
	if diff := cmp.Diff(t.stored, stored, cmp.AllowUnexported(stored), cmpopts.EquateEmpty()); diff != "" {
		s.Errorf("the record does not say all (-memory +log):\n%s", diff)
	}
	s.say("log: %v of %v %v", stored.state, stored.producer, stored.partitions)
}

func (s *table) carry(sent *Note) {
	notes, err := ReadNotes(sent.AppendTo(nil))
	s.must(err)
	switch n := notes[0]; {
	case *n != *sent:
		s.Errorf("%+v arrives as %+v", sent, n)
	case n.Kind == Mark:
		s.marks[n.Partition.Topic] = n
		s.say("mark %s: commit=%v of %v, stamp %v", n.Partition, n.Commit, n.Producer, n.Stamp)
	case n.Code == kafka.None:
		s.say("claim %s: granted, stamp %v", n.Partition, n.Stamp)
	default:
		s.say("claim %s: %v", n.Partition, n.Code)
	}
}

func (s *table) hear(call *Call) {
	name, code, p := s.callers[call], int16(0), nobody
	switch resp := call.Response.(type) {
	case nil:
		call.Spare, s.nextID = new(s.nextID), s.nextID+1
		s.coordinator.Serve(s.image, call)
		s.drain()
		return
	case *kmsg.InitProducerIDResponse:
		code, p = resp.ErrorCode, producerOf(resp.ProducerID, resp.ProducerEpoch)
	case *kmsg.EndTxnResponse:
		code, p = resp.ErrorCode, producerOf(resp.ProducerID, resp.ProducerEpoch)
	case *kmsg.AddPartitionsToTxnResponse:
		code, p = resp.Topics[0].Partitions[0].ErrorCode, s.producers[name]
	}
	if code != 0 {
		s.say("%s: %v", name, kafka.Code(code))
		return
	}
	s.producers[name] = p
	s.say("%s: ok, is %v", name, p)
}

func TestNotesThatAreCutShortAreRefused(t *testing.T) {
	whole := (&Note{Kind: Mark, ID: "x"}).AppendTo(nil)
	for size := 1; size < len(whole); size++ {
		if _, err := ReadNotes(whole[:size]); err == nil {
			t.Errorf("%d of %d bytes pass for a note", size, len(whole))
		}
	}
}
