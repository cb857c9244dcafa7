package cleaner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"odradek/node/config"
	"odradek/node/internal/cleaner"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
	"odradek/node/internal/replica"
)

// A model is two replicas, and all that was ever appended to them. The leader syncs
// what it appends, and a follower is elected only when it has all of it.
type model struct {
	leader, follower *node
	epoch            kafka.LeaderEpoch

	history     []entry
	epochs      []kafka.LeaderEpoch // of each offset
	fates       []fate              // likewise
	transactors [2]transactor
	sent        [2][]record.Batch // by producer
	deleted     kafka.Offset      // the highest start that was asked for
}

func TestReplicasKeepTheTableThroughCleaningRetentionCrashesAndElections(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := compacted()
		settings.SegmentBytes = rapid.SampledFrom([]int64{200, 600, 2000}).Draw(t, "segment bytes")
		settings.IndexIntervalBytes = rapid.SampledFrom([]int{0, 200, 4096}).Draw(t, "index interval")
		cleanup := config.Cleanup{DedupeBytes: rapid.SampledFrom([]int64{0, 1000, 1 << 20}).Draw(t, "memory"), SliceBytes: rapid.SampledFrom([]int{0, 1 << 20}).Draw(t, "slice")}
		seed := rapid.Uint64().Draw(t, "seed")
		m := &model{leader: newNode(t, seed, settings, cleanup), follower: newNode(t, seed+1, settings, cleanup)}
		m.leader.collide = true
		m.elect()
		either := func(step func(*rapid.T, *node)) func(*rapid.T) {
			return func(t *rapid.T) {
				n := rapid.SampledFrom([]*node{m.leader, m.follower}).Draw(t, "node")
				m.risk(t, n, func() { step(t, n) })
			}
		}
		for range 2 {
			t.Repeat(map[string]func(*rapid.T){
				"produce": m.produce, "produce more": m.produce, "push markers": m.pushMarkers,
				"fetch":    func(t *rapid.T) { m.risk(t, m.follower, func() { m.fetch(500) }) },
				"catch up": func(t *rapid.T) { m.risk(t, m.follower, m.catchUp) },
				"fail over": func(*rapid.T) {
					m.catchUp()
					m.leader, m.follower = m.follower, m.leader
					m.elect()
				},
				"clean some": either(func(t *rapid.T, n *node) {
					n.beginPass()
					for range rapid.IntRange(0, 60).Draw(t, "steps") {
						m.ended(n, n.step())
					}
				}),
				"clean": either(func(_ *rapid.T, n *node) { m.ended(n, n.pass()) }),
				"clean twice": either(func(_ *rapid.T, n *node) {
					m.ended(n, n.pass())
					n.world.Elapsed += time.Second
					m.ended(n, n.pass())
				}),
				"delete": func(t *rapid.T) {
					before := m.leader.StartOffset() + kafka.Offset(rapid.SampledFrom([]int{0, 1, 7, 20, 1000}).Draw(t, "records"))
					m.deleted = max(m.deleted, min(before, m.leader.EndOffset()))
					m.risk(t, m.leader, func() { m.leader.ok(m.leader.DeleteBefore(before)); m.leader.settle() })
				},
				"stop": either(func(_ *rapid.T, n *node) { n.ok(n.Close()); n.disk.Crash(); n.start(); m.elect() }),
				"wipe": func(*rapid.T) { // the leader is not told
					m.follower.disk.Crash()
					m.follower.disk.Erase(dir)
					m.follower.start()
				},
				"": func(t *rapid.T) { m.check(t, m.leader); m.check(t, m.follower) },
			})
		}
		m.catchUp()
		m.checkEnd(t, m.leader)
		m.checkEnd(t, m.follower)
	})
}

func (m *model) elect() {
	m.epoch++
	m.leader.Lead(m.epoch, m.leader.settings)
	m.leader.ok(m.leader.Commit(m.leader.EndOffset()))
	m.follower.Follow(m.follower.settings)
	m.follower.ChangeLeader()
}

// risk runs a step that may crash, also in the recoveries that follow.
func (m *model) risk(t *rapid.T, n *node, step func()) {
	calls := rapid.OneOf(rapid.Just(1<<30), rapid.IntRange(0, 30), rapid.IntRange(0, 300))
	durable := n.DurableStart()
	if !n.disk.CrashAfter(calls.Draw(t, "calls"), step) {
		return
	}
	for crashed := true; crashed; crashed = n.disk.CrashAfter(calls.Draw(t, "calls"), n.start) {
		if rapid.Bool().Draw(t, "power cut") {
			n.disk.PowerCut()
		} else {
			n.disk.Crash()
		}
	}
	if n == m.leader && n.StartOffset() < durable {
		t.Fatalf("the start went from %d back to %d", durable, n.StartOffset())
	}
	m.elect()
}

func (m *model) ended(n *node, job *cleaner.Job) {
	if job != nil {
		n.ok(job.Err)
	}
}

func (m *model) produce(t *rapid.T) {
	n := m.leader
	for range rapid.IntRange(1, 8).Draw(t, "batches") {
		first, id := len(m.history), rapid.IntRange(0, 7).Draw(t, "producer")
		transactor := id - firstTransactor
		transacts := transactor >= 0 && transactor < len(m.transactors)
		if transacts && rapid.Bool().Draw(t, "end") {
			m.end(transactor, rapid.Bool().Draw(t, "commit"))
			continue
		}
		for range rapid.IntRange(1, 3).Draw(t, "records") {
			e := entry{kafka.Offset(len(m.history)), rapid.Int64Range(0, 50).Draw(t, "time"), strings.Repeat("k", rapid.IntRange(0, 9).Draw(t, "key")), ""}
			if rapid.IntRange(0, 3).Draw(t, "kind") > 0 {
				e.Value = fmt.Sprint("value ", e.Offset)
			}
			m.note(e, committed)
		}
		b := n.build(rapid.SampledFrom([]record.Codec{record.None, record.Snappy, record.LZ4}).Draw(t, "codec"), m.history[first:]...)
		if transacts {
			who := &m.transactors[transactor]
			b.SetTransaction(kafka.ProducerID(id), who.epoch, int32(len(who.open)))
			for _, e := range m.history[first:] {
				who.open, m.fates[e.Offset] = append(who.open, e.Offset), undecided
			}
		} else if id < len(m.sent) {
			var sequence int32
			if sent := m.sent[id]; sent != nil {
				sequence = sent[len(sent)-1].LastSequence() + 1
			}
			b.SetProducer(kafka.ProducerID(id), 0, sequence)
			m.sent[id] = append(m.sent[id], b)
		}
		_, err := n.Append(b)
		n.ok(err)
	}
	n.ok(n.Write())
	n.ok(n.Commit(n.EndOffset()))
	n.Checkpoint()
	n.settle()
}

func (m *model) note(e entry, f fate) {
	m.history, m.epochs, m.fates = append(m.history, e), append(m.epochs, m.epoch), append(m.fates, f)
}

// fetch is one round of the protocol. It says whether the follower had caught up.
func (m *model) fetch(maxBytes int64) bool {
	from, n := m.leader, m.follower
	defer n.startSync()
	end := n.EndOffset()
	if !from.Continues(end, n.Purged()) {
		n.ok(n.Restart(from.Origin()))
		return false
	}
	if epoch, epochEnd := from.EndOfEpoch(n.LastEpoch()); end > 0 && (epoch != n.LastEpoch() || epochEnd < end) {
		n.t.Fatalf("epoch %d ends at %d, but the follower has epoch %d at %d", epoch, epochEnd, n.LastEpoch(), end)
	}
	from.replicated = n.SyncedOffset()
	n.replicated = from.replicated
	n.ok(n.AllowGaps(from.Compacted().Sparse))
	n.ok(n.Replicate(from.fetch(end, maxBytes)))
	n.ok(n.Write())
	n.ok(n.Commit(from.HighWatermark()))
	n.ok(n.DeleteBefore(from.StartOffset()))
	return n.EndOffset() == end
}

func (m *model) catchUp() {
	for n := m.follower; !m.fetch(1<<20) || n.SyncedOffset() < n.EndOffset(); n.settle() {
		n.Checkpoint()
	}
}

func (m *model) check(t *rapid.T, n *node) {
	start, end := n.StartOffset(), n.EndOffset()
	if start > m.deleted || start > n.HighWatermark() || n == m.leader && int(end) != len(m.history) {
		t.Fatalf("the log runs from %d to %d of %d, and only %d were deleted", start, end, len(m.history), m.deleted)
	}
	entries := n.entries(start)
	held := map[string]bool{} // keys that have a record so far
	for _, e := range m.history[start:end] {
		_, present := slices.BinarySearchFunc(entries, e.Offset, func(e entry, offset kafka.Offset) int { return int(e.Offset - offset) })
		replaced := slices.ContainsFunc(m.history[e.Offset+1:], func(later entry) bool { return later.Key == e.Key && m.fates[later.Offset] == committed })
		if m.fates[e.Offset] == undecided && !present || m.fates[e.Offset] == committed && !present && !replaced && (e.Value != "" || held[e.Key]) {
			t.Fatalf("%v is missing from %v", e, entries)
		}
		held[e.Key] = held[e.Key] || present && m.fates[e.Offset] == committed
		if got := n.EpochAt(e.Offset); got != m.epochs[e.Offset] {
			t.Fatalf("offset %d has epoch %d, want %d", e.Offset, got, m.epochs[e.Offset])
		}
	}
	for _, e := range entries {
		if e != m.history[e.Offset] {
			t.Fatalf("got %v, want %v", e, m.history[e.Offset])
		}
	}
	m.checkTransactions(t, n, entries)
	for _, offset := range n.markers() {
		entries = append(entries, entry{Offset: offset, Timestamp: record.Batch(n.fetch(offset, 0)).MaxTimestamp()})
	}
	slices.SortFunc(entries, func(a, b entry) int { return int(a.Offset - b.Offset) })
	checkTimes(t, n, slices.DeleteFunc(entries, func(e entry) bool { return e.Offset < start || e.Offset >= n.HighWatermark() }))
	if int(end) == len(m.history) {
		m.checkRetries(t, n)
	}
}

func checkTimes(t *rapid.T, n *node, entries []entry) {
	first := func(ms int64) kafka.Offset {
		if i := slices.IndexFunc(entries, func(e entry) bool { return e.Timestamp >= ms }); i >= 0 {
			return entries[i].Offset
		}
		return kafka.NoOffset
	}
	var largest int64
	for _, e := range entries {
		largest = max(largest, e.Timestamp)
	}
	for _, ms := range []int64{0, 10, 30, 48} {
		if found, err := n.OffsetForTime(ms); err != nil || found.Offset != first(ms) {
			t.Fatalf("time %d is at %d (%v), want %d", ms, found.Offset, err, first(ms))
		}
	}
	if found, err := n.OffsetOfMaxTimestamp(); err != nil || found.Offset != first(largest) {
		t.Fatalf("the largest time is at %d (%v), want %d", found.Offset, err, first(largest))
	}
}

func (m *model) checkRetries(t *rapid.T, n *node) {
	for _, sent := range m.sent {
		for _, b := range sent[max(len(sent)-5, 0):] {
			want := replica.Appended{BaseOffset: b.BaseOffset(), EndOffset: b.LastOffset() + 1, LogAppendTime: kafka.NoTimestamp}
			if got, err := n.Append(slices.Clone(b)); got != want || err != nil {
				t.Fatalf("a retry gets %v and %v, want %v", got, err, want)
			}
		}
	}
}

// checkEnd requires that the cleaner does its work, and leaves nothing behind.
func (m *model) checkEnd(t *rapid.T, n *node) {
	n.replicated = n.EndOffset()
	for range 3 {
		n.world.Elapsed += time.Second
		m.ended(n, n.pass())
	}
	m.check(t, n)
	seen := map[string]bool{}
	for _, e := range n.entries(n.BaseOffset()) {
		if e.Offset < n.Compacted().Clean && (seen[e.Key] || e.Value == "" || m.fates[e.Offset] == aborted) {
			t.Fatalf("%v is still there", e)
		}
		seen[e.Key] = true
	}
	n.checkNothingLeft()
}

func (n *node) checkNothingLeft() {
	for _, path := range slices.Concat(n.disk.Paths(dir), n.disk.Paths("/data/__odradek_cleaner"), n.disk.Pinned()) {
		if slices.Contains([]string{".swap", ".cleaned", ".deleted", ".runs"}, path[max(strings.LastIndex(path, "."), 0):]) || len(n.disk.Pinned()) > 0 {
			n.t.Fatalf("%s is left, or pinned", path)
		}
	}
}
