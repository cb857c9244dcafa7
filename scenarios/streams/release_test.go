package streams

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/node/streams"
	"odradek/node/streams/serde"
	"odradek/realio/streaming"
	"odradek/scenarios/internal/rig"
)

func (s *site) staticConfig(id, address string) streams.Config {
	config := s.config(address)
	config.InstanceID, config.SessionTimeout = id, 10*time.Minute // which no test waits for
	return config
}

func TestAStaticInstanceReturnsAtOnceAndAtANewAddress(t *testing.T) {
	t.Parallel()
	s := newSite(t, rig.StartNode(t, quickGroups...).Address, "lines", "counts")
	d := dictation{s, map[string]int64{}}
	topology, table := wordCount(t)
	leader, stopLeader := s.start(topology, s.staticConfig("a", "a"), streaming.Options{})
	d.round()
	other, stop := s.start(topology, s.staticConfig("b", "old"), streaming.Options{})
	s.awaitTasks(other, 3)
	stop()
	_, stop = s.start(topology, s.staticConfig("b", "new"), streaming.Options{})
	d.round()
	rig.Must(t, rig.Await(func() error {
		for word := range d.counts {
			_, _, err := table.Get(leader, word)
			if elsewhere, ok := errors.AsType[*streams.NotHereError](err); ok && elsewhere.Address == "new" {
				return nil
			}
		}
		return errors.New("no word is said to be at the new address")
	}))
	stop()
	stopLeader()
}

func TestAReleaseThatRemovesAnOperatorRollsOut(t *testing.T) {
	t.Parallel()
	for name, configure := range map[string]func(s *site, id string) streams.Config{
		"dynamic": (*site).config, "static": func(s *site, id string) streams.Config { return s.staticConfig(id, id) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, rig.StartNode(t, quickGroups...).Address, "lines", "counts")
			b := streams.NewBuilder()
			lines := streams.From(b, text{Name: "lines"})
			words := streams.FlatMapValues(lines, func(_, line string) []string { return strings.Fields(line) })
			streams.Count(streams.GroupBy(words, func(_, word string) string { return word }), "count").Stream().To(streams.Topic[string, int64]{Name: "counts"})
			streams.Count(streams.GroupBy(lines, func(_, line string) string { return line[:1] }), "initials")
			d, old := dictation{s, map[string]int64{}}, build(t, b)
			released, _ := wordCount(t)

			_, stopA := s.start(old, configure(s, "a"), streaming.Options{})
			d.round()
			_, stopB := s.start(old, configure(s, "b"), streaming.Options{})
			d.round()
			stopB()
			_, stopB = s.start(released, configure(s, "b"), streaming.Options{})
			d.round()
			stopA()
			a, stopA := s.start(released, configure(s, "a"), streaming.Options{})
			d.round()
			s.awaitTasks(a, 3)
			stopA()
			stopB()
		})
	}
}

func TestNeitherAHugeBadRecordNorATimeToComeStopsAnApplication(t *testing.T) {
	t.Parallel()
	s, b := newSite(t, rig.StartNode(t, quickGroups...).Address, "numbers", "letters"), streams.NewBuilder()
	tomorrow := func(streams.Record[string, int]) int64 { return time.Now().Add(24 * time.Hour).UnixMilli() }
	numbers := streams.From(b, streams.Topic[string, int]{Name: "numbers", Value: serde.JSON[int](), EventTime: tomorrow})
	table := streams.Count(streams.GroupBy(numbers, func(string, int) string { return "all" }), "count")
	writer := rig.Client(t, s.address, kgo.ProducerBatchMaxBytes(1048588), kgo.ProducerBatchCompression(kgo.NoCompression()))
	rig.Must(t, writer.ProduceSync(t.Context(), &kgo.Record{Topic: "numbers", Value: make([]byte, 1_048_400)}).FirstErr())
	s.write("numbers", "1")

	config := s.config("")
	config.OnBadRecord, config.DeadLetterTopic = streams.DeadLetter, "letters"
	app, stop := s.start(build(t, b), config, streaming.Options{})
	missing := errors.New("no letter has come")
	s.follow("letters", func(r *kgo.Record) {
		if missing = nil; r.Value != nil || r.Headers[0].Key != "__streams.errors.omitted" {
			t.Errorf("the letter has %d bytes, and the headers %q", len(r.Value), r.Headers)
		}
	}, func() error { return missing })
	rig.Must(t, rig.Await(func() error {
		if count, _, err := table.Get(app, "all"); count != 1 {
			return errors.Join(fmt.Errorf("the count is %d", count), err)
		}
		return nil
	}))
	stop()
}
