package cleaner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
	"odradek/node/internal/replica"
)

// A fate is what has become of an offset's record.
type fate uint8

const (
	committed fate = iota // or never in a transaction
	undecided
	aborted
	marker
)

// A transactor is a producer of transactions, each in an epoch of its own.
type transactor struct {
	epoch kafka.ProducerEpoch
	open  []kafka.Offset
}

// firstTransactor is the producer id of the model's first.
const firstTransactor = 2

func (m *model) end(index int, commit bool) {
	who := &m.transactors[index]
	who.epoch++
	_, err := m.leader.Mark(record.Marker{Producer: kafka.ProducerID(firstTransactor + index), Epoch: who.epoch, Commit: commit}, true)
	m.leader.ok(err)
	for _, offset := range who.open {
		if m.fates[offset] = aborted; commit {
			m.fates[offset] = committed
		}
	}
	who.open = nil
	m.note(entry{Offset: kafka.Offset(len(m.history))}, marker)
}

// pushMarkers writes enough markers that the producer's state names none before them.
func (m *model) pushMarkers(t *rapid.T) {
	index, commit := rapid.IntRange(0, len(m.transactors)-1).Draw(t, "producer"), rapid.Bool().Draw(t, "commit")
	for range 4 {
		m.end(index, commit)
	}
	m.produce(t)
}

// committedEntries reads the log as a consumer with read_committed does.
func (n *node) committedEntries() (entries []entry) {
	for offset := n.StartOffset(); ; {
		var aborts []replica.Abort
		slice, err := n.ReadStable(offset, 300, func(a replica.Abort) { aborts = append(aborts, a) })
		if n.ok(err); slice.Range.Size == 0 {
			return entries
		}
		for b := range record.Batches(n.drain(slice)) {
			i := slices.IndexFunc(aborts, func(a replica.Abort) bool { return a.Producer == b.ProducerID() && a.First <= b.LastOffset() })
			if end, isMarker := b.Marker(); i >= 0 && isMarker && !end.Commit {
				aborts = slices.Delete(aborts, i, i+1)
			} else if i < 0 {
				entries = n.appendEntries(entries, b, offset)
			}
			offset = b.LastOffset() + 1
		}
	}
}

func (m *model) checkTransactions(t *rapid.T, n *node, entries []entry) {
	stable := n.LastStableOffset()
	want := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return e.Offset >= stable || m.fates[e.Offset] != committed })
	if got := n.committedEntries(); !slices.Equal(got, want) {
		t.Fatalf("read_committed gets %v, want %v", got, want)
	}
	if int(n.HighWatermark()) < len(m.history) {
		return
	}
	oldest := kafka.Offset(slices.Index(append(slices.Clip(m.fates), undecided), undecided))
	if stable != max(oldest, n.StartOffset()) {
		t.Fatalf("the last stable offset is %d, and the oldest open transaction began at %d", stable, oldest)
	}
	for _, p := range n.DescribeProducers() {
		if p.ID >= firstTransactor && p.Epoch != m.transactors[p.ID-firstTransactor].epoch {
			t.Fatalf("got %+v, want %+v", p, m.transactors)
		}
	}
}

// transact writes steps such as "1:a=x" and "1:abort", of the producers 1 to 9, and then words.
func (n *node) transact(steps, words string) {
	for step := range strings.FieldsSeq(steps) {
		id, what := kafka.ProducerID(step[0]-'0'), step[2:]
		key, value, isRecord := strings.Cut(what, "=")
		var err error
		if isRecord {
			b := n.build(record.None, entry{Key: key, Value: value})
			b.SetTransaction(id, 0, -1)
			_, err = n.Append(b)
		} else {
			_, err = n.Mark(record.Marker{Producer: id, Commit: what == "commit"}, false)
		}
		n.ok(err)
	}
	n.write(record.None, words)
}

func (n *node) markers() (offsets []kafka.Offset) {
	for offset := n.BaseOffset(); offset < n.EndOffset(); {
		b := record.Batch(n.fetch(offset, 0))
		if _, isMarker := b.Marker(); isMarker {
			offsets = append(offsets, b.BaseOffset())
		}
		offset = b.LastOffset() + 1
	}
	return offsets
}

func transacted(t *testing.T, seed uint64, steps, words string) *node {
	n := newNode(t, seed, compacted(), config.Cleanup{})
	n.Lead(1, n.settings)
	n.transact(steps, words)
	n.world.Elapsed += 2 * time.Hour // the producers expire
	return n
}

func TestAbortedAndOpenRecordsReplaceNothing(t *testing.T) {
	n := transacted(t, 1, "1:a=1 1:b=1 1:commit 2:a=2 2:b= 2:abort", "")
	n.transact("3:a=3", "c=1 c=2")
	n.pass()
	n.expect("0:a=1 1:b=1 7:a=3 8:c=1 9:c=2")
	if paths := fmt.Sprint(n.disk.Paths(dir)); strings.Contains(paths, ".txnindex") {
		t.Errorf("no aborted record is left, but there are %s", paths)
	}
	n.transact("3:commit", "")
	n.pass()
	n.expect("1:b=1 7:a=3 9:c=2")
}

func TestAMarkerWaitsForItsRecordsItsHorizonAndEveryReplica(t *testing.T) {
	n := transacted(t, 1, "1:a=1 1:commit 2:b=1 2:abort 3:c=1 3:commit", "a=2")
	for i, step := range []struct {
		wait       time.Duration
		replicated kafka.Offset
		want       []kafka.Offset
	}{
		{0, 8, []kafka.Offset{1, 3, 5}},         // the records go
		{time.Hour, 8, []kafka.Offset{1, 3, 5}}, // the markers are stamped
		{99 * time.Millisecond, 8, []kafka.Offset{1, 3, 5}},
		{time.Millisecond, 3, []kafka.Offset{3, 5}},
		{0, 4, []kafka.Offset{5}},
	} {
		n.world.Elapsed, n.replicated = n.world.Elapsed+step.wait, step.replicated
		if n.ok(n.pass().Err); !slices.Equal(n.markers(), step.want) {
			t.Fatalf("step %d leaves the markers %v", i, n.markers())
		}
	}
}

func TestAMarkersHorizonFromALeaderDoesNotCount(t *testing.T) {
	m := &model{leader: transacted(t, 1, "1:a=1 1:abort", ""), follower: newNode(t, 2, compacted(), config.Cleanup{})}
	m.fetch(0)
	m.leader.pass()
	m.leader.pass()
	m.catchUp()
	n := m.follower
	n.world.Elapsed += 5 * time.Hour
	n.pass()
	if n.pass(); len(n.markers()) != 1 {
		t.Error("the marker has gone right after its record")
	}
}

func TestACopyStartsAfreshWhenItsNextLeaderHasDroppedAMarkerThatItNeeds(t *testing.T) {
	// Both drop the tombstone, but only one knows that a=1 has been replaced.
	first, second := transacted(t, 1, "1:a=1 1:commit", "b="), transacted(t, 2, "1:a=1 1:commit", "b=")
	second.write(record.None, "a=2")
	for range 3 {
		for _, n := range []*node{first, second} {
			n.world.Elapsed += time.Second
			n.pass()
		}
	}
	if first.Purged() != second.Purged() || len(first.markers()) != 1 || len(second.markers()) != 0 {
		t.Fatalf("they are purged to %d and %d", first.Purged(), second.Purged())
	}
	m := &model{leader: first, follower: newNode(t, 3, compacted(), config.Cleanup{})}
	m.fetch(0) // the origin
	m.fetch(0)
	m.follower.expect("0:a=1")
	m.leader = second
	m.follower.ChangeLeader()
	m.catchUp()
	if m.follower.expect("4:a=2"); m.follower.LastStableOffset() != second.EndOffset() {
		t.Errorf("the last stable offset sticks at %d", m.follower.LastStableOffset())
	}
}

func TestAHeaderThatOutlivesItsMarkerOpensNoTransaction(t *testing.T) {
	n := transacted(t, 1, "", "")
	b := n.build(record.None, entry{Key: "a", Value: "1"})
	b.SetTransaction(1, 0, -1)
	_, err := n.Append(b) // the last of its leader epoch
	n.ok(err)
	n.Lead(2, n.settings)
	n.transact("1:abort", "")
	for range 3 {
		n.world.Elapsed += 2 * time.Hour
		n.pass()
	}
	m := &model{leader: n, follower: newNode(t, 2, compacted(), config.Cleanup{})}
	m.catchUp()
	header := record.Batch(m.follower.fetch(b.BaseOffset(), 0))
	if !header.Transactional() || len(n.markers()) > 0 || m.follower.LastStableOffset() != n.EndOffset() {
		t.Errorf("with the markers %v, the copy is stable to %d of %d", n.markers(), m.follower.LastStableOffset(), n.EndOffset())
	}
}
