package metadata

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"odradek/node/config"
	"odradek/node/internal/kafka"
)

func emptyImage(t testing.TB) *Image {
	t.Helper()
	settings, _, err := config.Load(config.Host{Cores: 1, Name: "host"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return Empty(settings)
}

func id(n int) (id kafka.UUID) {
	binary.BigEndian.PutUint64(id[:], uint64(n)+1)
	return id
}

// A model is each topic's id and leader epochs, by name.
type model map[string]modelTopic

type modelTopic struct {
	ID     kafka.UUID
	Epochs []kafka.LeaderEpoch
}

func modelOf(img *Image) model {
	m := model{}
	for t := range img.Topics() {
		topic := modelTopic{ID: img.TopicByID(t.ID).ID}
		for _, p := range t.Partitions {
			topic.Epochs = append(topic.Epochs, p.LeaderEpoch)
		}
		m[t.Name] = topic
	}
	return m
}

// drawChange changes the model, and returns the record that does the same.
func (m model) drawChange(t *rapid.T, name string, serial int) Record {
	topic, exists := m[name]
	switch {
	case exists && rapid.Bool().Draw(t, "elect"):
		index := rapid.IntRange(0, len(topic.Epochs)-1).Draw(t, "partition")
		topic.Epochs = slices.Clone(topic.Epochs)
		topic.Epochs[index]++
		m[name] = topic
		return Record{Partition: &PartitionRecord{topic.ID, int32(index), Partition{LeaderEpoch: topic.Epochs[index]}}}
	case exists && rapid.Bool().Draw(t, "delete"):
		delete(m, name)
		return Record{RemoveTopic: &topic.ID}
	case !exists:
		topic.ID = id(serial)
	}
	topic.Epochs = append(slices.Clone(topic.Epochs), kafka.NoLeaderEpoch)
	m[name] = topic
	return Record{Topic: &TopicRecord{Name: name, ID: topic.ID, Replicas: make([][]kafka.BrokerID, len(topic.Epochs))}}
}

func TestImagesNeverChangeAndKnowTheirDifferences(t *testing.T) {
	empty := emptyImage(t)
	rapid.Check(t, func(t *rapid.T) {
		images, models, touched := []*Image{empty}, []model{{}}, [][]string{nil}
		for step := range rapid.IntRange(1, 20).Draw(t, "decisions") {
			next := maps.Clone(models[step])
			names := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 1, 4).Draw(t, "topics")
			var records []Record
			for i, name := range names {
				records = append(records, next.drawChange(t, name, 10*step+i))
			}
			data, err := Encode(records)
			if err != nil {
				t.Fatal(err)
			}
			image, err := images[step].Replay(Position(step+1), data)
			if err != nil {
				t.Fatal(err)
			}
			images, models, touched = append(images, image), append(models, next), append(touched, names)
		}
		last := images[len(images)-1]
		for i, image := range images {
			if diff := cmp.Diff(models[i], modelOf(image)); diff != "" {
				t.Fatalf("image %d: %s", i, diff)
			}
			want := slices.Compact(slices.Sorted(slices.Values(slices.Concat(touched[i+1:]...))))
			if diff := cmp.Diff(want, last.ChangedSince(image), cmpopts.EquateEmpty()); diff != "" {
				t.Fatalf("since image %d: %s", i, diff)
			}
			checkRestore(t, image, last)
		}
	})
}

// checkRestore brings an image up to date by a snapshot instead of by records.
func checkRestore(t *rapid.T, old, last *Image) {
	before := modelOf(old)
	snapshot, err := last.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	restored, err := old.Restore(snapshot)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(last.View(), restored.View()) + cmp.Diff(before, modelOf(old)); diff != "" {
		t.Fatal(diff)
	}
	for name, topic := range before {
		if !cmp.Equal(topic, modelOf(last)[name]) && !slices.Contains(restored.ChangedSince(old), name) {
			t.Fatalf("the change of %s is not among %v", name, restored.ChangedSince(old))
		}
	}
	for _, r := range last.removals {
		if !restored.Deleted(r.id) {
			t.Fatalf("the deletion of %s is forgotten", r.name)
		}
	}
}

func TestADeletionThatIsForgottenIsStillADifference(t *testing.T) {
	created := emptyImage(t).Draft()
	for i := range MaxRemovals + 1 {
		if err := created.Apply(Record{Topic: &TopicRecord{Name: fmt.Sprint("t", i), ID: id(i)}}); err != nil {
			t.Fatal(err)
		}
	}
	old := created.Finish(1)
	deleted := old.Draft()
	for i := range MaxRemovals + 1 {
		if err := deleted.Apply(Record{RemoveTopic: new(id(i))}); err != nil {
			t.Fatal(err)
		}
	}
	image := deleted.Finish(2)
	if image.Deleted(id(0)) || !image.Deleted(id(1)) {
		t.Error("exactly the oldest deletion should be forgotten")
	}
	if got := len(image.ChangedSince(old)); got != MaxRemovals+1 {
		t.Errorf("%d topics changed", got)
	}
}

// The text is a stored format: it must be read like this for good.
const storedRecords = "\x01" + `[{"cluster":{"id":"c","features":[{"name":"f","level":2}]}},` +
	`{"broker":{"id":1,"epoch":3,"rack":"r","endpoints":[{"listener":"L","host":"h","port":9}],"log_dirs":[{"id":"AAAAAAAAAAIAAAAAAAAAAA","path":"d"}]}},` +
	`{"topic":{"name":"a.b","id":"AAAAAAAAAAEAAAAAAAAAAA","replicas":[[1]],"overrides":[{"name":"flush.messages","value":"1"}]}},` +
	`{"partition":{"topic":"AAAAAAAAAAEAAAAAAAAAAA","index":0,"leader":1,"leader_epoch":4,"isr":[1]}},` +
	`{"next_producer_id":1000}]`

func TestTheStoredFormatIsStable(t *testing.T) {
	records, err := decode[[]Record]([]byte(storedRecords))
	if err != nil {
		t.Fatal(err)
	}
	if again, err := Encode(records); err != nil || string(again) != storedRecords {
		t.Errorf("wrote %s, %v", again, err)
	}
	image, err := emptyImage(t).Replay(1, []byte(storedRecords))
	if err != nil {
		t.Fatal(err)
	}
	topic := image.Colliding("a_b")
	if topic.Settings.FlushMessages != 1 || topic.Partitions[0].LeaderEpoch != 4 || image.Broker(1).Epoch != 3 || image.NextProducerID != 1000 {
		t.Errorf("read %+v with %+v", image, topic)
	}
}

// So is this, which has every field.
const storedSnapshot = "\x01" + `{"position":7,"cluster":{"id":"c","features":[]},` +
	`"brokers":[{"id":1,"epoch":3,"incarnation":"AAAAAAAAAAQAAAAAAAAAAA","protocol":1,"endpoints":[{"listener":"L","host":"::1","port":9}],` +
	`"inter_broker":"L","min_isr":2,"fenced":true,"stopping":true}],` +
	`"settings":[{"broker":-1,"overrides":[{"name":"message.max.bytes","value":"5"}]},{"broker":1,"overrides":[{"name":"log.roll.ms","value":"6"}]}],` +
	`"next_producer_id":1000,"topics":[{"name":"t","id":"AAAAAAAAAAEAAAAAAAAAAA","replicas":[[2,1]],"moves":[{"index":0,"from":[1],"to":[2]}],` +
	`"partitions":[{"leader":-1,"leader_epoch":4,"epoch":5,"min_isr":1,"isr":[],"elr":[1],"last_known":[2],"offline":[2],"logs":[{"broker":2,"epoch":3,"offset":8}]}]}],` +
	`"deleted":["AAAAAAAAAAIAAAAAAAAAAA"]}`

func TestTheSnapshotFormatIsStable(t *testing.T) {
	image, err := emptyImage(t).Restore([]byte(storedSnapshot))
	if err != nil {
		t.Fatal(err)
	}
	if again, err := image.Snapshot(); err != nil || string(again) != storedSnapshot {
		t.Errorf("wrote %s, %v", again, err)
	}
	if settings := image.Topic("t").Settings; settings.MaxMessageBytes != 5 || settings.SegmentMs != 6 || image.Broker(1).Address() != "[::1]:9" {
		t.Errorf("read %+v with %+v", image, settings)
	}
}

func TestASnapshotThatLacksAPartitionsStateIsRefused(t *testing.T) {
	for partitions, want := range map[string]string{
		`[{},null]`: "partition 1 of topic t has no state",
		`[{}]`:      "topic t has replicas for 2 of 1 partitions",
	} {
		data := "\x01" + `{"topics":[{"name":"t","id":"AAAAAAAAAAEAAAAAAAAAAA","replicas":[[1],[1]],"partitions":` + partitions + `}]}`
		if _, err := emptyImage(t).Restore([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", partitions, err, want)
		}
	}
}

func TestABrokerIsDialedAtTheCallersListenerIfItHasThat(t *testing.T) {
	b := Broker{InterBroker: "OLD", Endpoints: []Endpoint{{Listener: "OLD", Host: "h", Port: 1}, {Listener: "NEW", Host: "h", Port: 2}}}
	for listener, want := range map[string]string{"OLD": "h:1", "NEW": "h:2", "OTHER": "h:1"} {
		if got := b.AddressFor(listener); got != want {
			t.Errorf("a caller with %s dials %s, want %s", listener, got, want)
		}
	}
}

func TestRecordsThatDoNotFitAreRefused(t *testing.T) {
	image, err := emptyImage(t).Replay(1, []byte(storedRecords))
	if err != nil {
		t.Fatal(err)
	}
	for data, want := range map[string]string{
		"\x02[]":                  "version 2",
		"\x01[{":                  "unexpected end",
		"\x01" + `[{"spell":{}}]`: "does not know",
		"\x01" + `[{"topic":{"name":"../x","id":"AAAAAAAAAAIAAAAAAAAAAA"}}]`:    "name is invalid",
		"\x01" + `[{"topic":{"name":"a_b","id":"AAAAAAAAAAIAAAAAAAAAAA"}}]`:     "of another",
		"\x01" + `[{"topic":{"name":"a.b","id":"AAAAAAAAAAEAAAAAAAAAAA"}}]`:     "loses partitions",
		"\x01" + `[{"partition":{"topic":"AAAAAAAAAAEAAAAAAAAAAA","index":1}}]`: "no partition 1",
		"\x01" + `[{"remove_topic":"AAAAAAAAAAIAAAAAAAAAAA"}]`:                  "no topic",
	} {
		if _, err := image.Replay(2, []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", data, err, want)
		}
	}
}
