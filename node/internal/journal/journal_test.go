package journal

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/disksim"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
	"odradek/node/internal/replica"
)

// A fixture is a journal on a leader whose followers the test plays.
type fixture struct {
	*testing.T
	*Journal
	world *logtest.World
	read  []string
}

// A reply is its name.
type reply string

func (reply) Refuse(*kafka.Error) {}
func (reply) Writes() bool        { return false }

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, world: logtest.NewWorld(disksim.New(rand.NewPCG(1, 2)))}
	settings := logtest.Settings()
	r, err := replica.Open(replica.Options{Env: &f.world.Env, Dir: "/data/t-0", TopicID: kafka.UUID{1}, Settings: settings})
	f.must(err)
	_, err = r.Recover()
	f.must(err)
	r.Lead(0, settings)
	f.Journal = New(&f.world.Env, r, time.Second)
	return f
}

func (f *fixture) must(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) Replay(_ record.Batch, r record.Record) error {
	f.read = append(f.read, string(r.Value))
	return nil
}

func (f *fixture) End(record.Marker) []string {
	f.read = append(f.read, "marker")
	return nil
}

// decide records an outcome whose reply is named as its value, which a read does not write.
func (f *fixture) decide(key, value string, writes bool) {
	o := &Outcome{Key: key, Replies: []Reply{reply(value)}}
	if writes {
		o.Records.Add(record.Record{Key: []byte(key), Value: []byte(value)})
	}
	_, err := f.Record([]*Outcome{o})
	f.must(err)
	f.must(f.replica.Write())
}

func (f *fixture) expectReleased(stalled bool, want map[Reply]bool) {
	f.Helper()
	got := map[Reply]bool{}
	f.Release(stalled, func(r Reply, safe bool) { got[r] = safe })
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("whether each reply is safe (-want +got):\n%s", diff)
	}
}

func TestAReplyWaitsForAllThatItsKeyRestsOn(t *testing.T) {
	f := newFixture(t)
	f.decide("a", "write a", true)
	f.decide("b", "write b", true)
	f.decide("a", "read a", false)
	f.decide("c", "read c", false)
	f.decide(Everything, "list", false)
	f.expectReleased(false, map[Reply]bool{reply("read c"): true})
	f.must(f.replica.Commit(1))
	f.expectReleased(false, map[Reply]bool{reply("write a"): true, reply("read a"): true})
	f.must(f.replica.Commit(2))
	f.expectReleased(false, map[Reply]bool{reply("write b"): true, reply("list"): true})
}

func TestAConfirmedReplyWaitsForABatchThatNoReaderSees(t *testing.T) {
	f := newFixture(t)
	f.decide("a", "write", true)
	_, err := f.Record([]*Outcome{{Key: "a", Replies: []Reply{reply("confirmed")}, Confirm: true}})
	f.must(err)
	f.must(f.replica.Write())
	f.must(f.replica.Commit(1))
	f.expectReleased(false, map[Reply]bool{reply("write"): true})
	f.must(f.replica.Commit(2))
	f.expectReleased(false, map[Reply]bool{reply("confirmed"): true})
	next := New(&f.world.Env, f.replica, time.Second)
	f.must(next.Load(1<<20, f))
	if diff := cmp.Diff([]string{"write"}, f.read); diff != "" || !next.Ready() {
		t.Errorf("a successor is ready: %v\n%s", next.Ready(), diff)
	}
}

func TestAReplyThatCannotBecomeSafeIsGivenUp(t *testing.T) {
	f := newFixture(t)
	f.decide("a", "stalled", true)
	f.expectReleased(true, map[Reply]bool{reply("stalled"): false})
	f.decide("a", "late", false)
	f.world.Elapsed = time.Duration(f.Journal.Deadline())
	f.decide("a", "held", false)
	f.expectReleased(false, map[Reply]bool{reply("late"): false})
	if diff := cmp.Diff([]Reply{reply("held"), reply("new")}, f.Close([]*Outcome{{Replies: []Reply{reply("new")}}})); diff != "" {
		t.Error(diff)
	}
}

func TestASuccessorLoadsToTheEndAndWaitsUntilThatIsCommitted(t *testing.T) {
	f := newFixture(t)
	f.decide("a", "first", true)
	_, err := f.replica.Mark(record.Marker{Producer: 1}, false)
	f.must(err)
	f.decide("a", "second", true)
	next, slices := New(&f.world.Env, f.replica, time.Second), 0
	for ; next.Loading(); slices++ {
		f.must(next.Load(1, f))
	}
	if diff := cmp.Diff([]string{"first", "marker", "second"}, f.read); diff != "" || slices != 3 || next.Ready() {
		t.Errorf("ready %v after %d slices:\n%s", next.Ready(), slices, diff)
	}
	if f.must(f.replica.Commit(3)); !next.Ready() {
		t.Error("it is not ready")
	}
}

func TestATimerKeepsItsEarliestTime(t *testing.T) {
	var timers Timers[string]
	for _, set := range []struct {
		key string
		at  env.Time
	}{{"a", 5}, {"a", 9}, {"b", 7}, {"b", 2}, {"c", 1}, {"d", 6}, {"e", env.Never}} {
		timers.Set(set.key, set.key, set.at)
	}
	timers.Cancel("c")
	var due []string
	for key := range timers.Due(5) {
		due = append(due, key)
	}
	if diff := cmp.Diff([]string{"b", "a"}, due); diff != "" || timers.Deadline() != 6 {
		t.Errorf("the next is at %v:\n%s", timers.Deadline(), diff)
	}
}

func TestAKeysPartitionIsKafkas(t *testing.T) {
	// The second has the hash that has no absolute value, and the third a surrogate pair.
	for key, want := range map[string]int32{"my-group": 12, "polygenelubricants": 0, "\U0001F600": 1772899 % 50} {
		if got := PartitionFor(key, 50); got != want {
			t.Errorf("%s: got %d, want %d", key, got, want)
		}
	}
}
