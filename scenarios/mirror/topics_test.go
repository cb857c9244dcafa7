package mirror

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

func TestAFileOfMirrorMakersCopiesBothWaysAndFollowsChanges(t *testing.T) {
	t.Parallel()
	east, west := newSite(t), newSite(t)
	east.create("orders", 1, "retention.ms=123456789", "message.timestamp.type=LogAppendTime")
	east.create("secrets", 1)
	west.create("orders", 2)
	east.write("orders", 1, 0, 10)
	west.write("orders", 2, 100, 120)
	job := rig.StartJob(t, append([]string{"mirror", file(t,
		"clusters = east, west", "east.bootstrap.servers = "+east.address, "west.bootstrap.servers = "+west.address,
		"east->west.enabled = true", "west->east.enabled = true", "east->west.topics.exclude = secrets",
		"sync.group.offsets.enabled = true", "tasks.max = 4",
	)}, eager...)...)
	job.Await(`mm2.properties:8: tasks.max has no effect`)
	sameRecords(t, east.read("orders", 10), west.read("east.orders", 10), withoutOffsets)
	sameRecords(t, west.read("orders", 20), east.read("west.orders", 20), withoutOffsets)
	west.awaitSetting("east.orders", "retention.ms", "123456789")

	// The copy has a marker behind those ten.
	east.write("orders", 1, 10, 20)
	copied := west.read("east.orders", 20)
	for _, read := range []int64{15, 20, 3} {
		east.commit("billing", "orders", 0, read)
		west.awaitOffset("billing", "east.orders", func(at int64) bool { return at == copied[read-1].Offset+1 })
	}

	east.set("orders", "retention.ms", "987654321")
	_, err := east.admin.UpdatePartitions(east.bounded(), 2, "orders")
	rig.Must(t, err)
	east.write("orders", 2, 20, 30)
	east.create("refunds", 1)
	east.write("refunds", 1, 0, 5)
	west.awaitSetting("east.orders", "retention.ms", "987654321")
	sameRecords(t, east.read("orders", 30), west.read("east.orders", 30), withoutOffsets)
	sameRecords(t, east.read("refunds", 5), west.read("east.refunds", 5), withoutOffsets)

	job.Interrupt()
	job.Wait(0)
	want := []string{"mm2-state.west.internal orders refunds secrets west.orders", "east.orders east.refunds mm2-state.east.internal orders"}
	if diff := cmp.Diff(want, []string{east.topics(), west.topics()}); diff != "" {
		t.Error(diff)
	}
}

func (s site) topics() string {
	listed, err := s.admin.ListTopics(s.bounded())
	rig.Must(s, err)
	return strings.Join(listed.Names(), " ")
}

func TestWhatCannotBeCopiedIsNamedAndHoldsUpNothingElse(t *testing.T) {
	t.Parallel()
	source, target := newSite(t), newSite(t)
	for _, topic := range []string{"taken", "reborn", "healthy"} {
		source.create(topic, 1)
		source.write(topic, 1, 0, 5)
	}
	target.create("taken", 1)
	target.write("taken", 1, 0, 1)
	source.create("large", 1)
	target.create("large", 1, "max.message.bytes=2000")
	source.write("large", 1, 0, 5)
	large := &kgo.Record{Topic: "large", Value: make([]byte, 3000)}
	_, _ = rand.Read(large.Value) // it never fails
	rig.Must(t, source.producer().ProduceSync(source.bounded(), large).FirstErr())
	source.write("large", 1, 5, 10)

	args := between(source, target, "--override", `config.properties.exclude=max\.message\.bytes`)
	job := rig.StartJob(t, args...)
	target.read("reborn", 5)
	_, err := source.admin.DeleteTopic(source.bounded(), "reborn")
	rig.Must(t, err)
	source.create("reborn", 1)
	source.write("reborn", 1, 0, 20)
	job.Await(`what=taken why="taken at target has records that this mirror did not write`)
	job.Await(`what=reborn why="the topic has been deleted and created again at source`)
	job.Await(`what=large-0 why="target refuses the record at offset 5, of 3000 bytes`)
	var states []string
	for _, p := range status(t, args).Partitions {
		states = append(states, p.Topic+" "+p.State)
	}
	if want := []string{"healthy copying", "large halted", "reborn halted", "taken halted"}; !slices.Equal(states, want) {
		t.Errorf("the states are %q", states)
	}

	source.write("healthy", 1, 5, 10)
	sameRecords(t, source.read("healthy", 10), target.read("healthy", 10), withoutOffsets)
	target.set("large", "max.message.bytes", "4000")
	sameRecords(t, source.read("large", 11), target.read("large", 11), withoutOffsets)

	finish := rig.StartJob(t, append(args, "--finish")...)
	finish.Await(`it cannot finish because of reborn`)
	finish.Wait(1)
}
