package replica

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
	"odradek/node/internal/wholefile"
)

// The producers of transactions. The last has no sequences, as a group coordinator.
const (
	firstTransactor = 2
	lastTransactor  = 4
)

// A ledger is what follows from a list of batches, worked out from its start.
type ledger struct {
	producers map[kafka.ProducerID]Producer
	aborts    []Abort
	stable    kafka.Offset
}

func (m *model) ledger() ledger {
	l := ledger{producers: map[kafka.ProducerID]Producer{}, stable: m.readEnd}
	for _, b := range m.batches {
		id := b.ProducerID()
		if id < 0 {
			continue
		}
		p := l.producer(id)
		if p.Epoch != b.ProducerEpoch() {
			p.Epoch, p.LastSequence = b.ProducerEpoch(), -1
		}
		marker, isMarker := b.Marker()
		if !isMarker {
			if p.LastSequence = b.LastSequence(); b.Transactional() && p.OpenSince < 0 {
				p.OpenSince = b.BaseOffset()
			}
			l.producers[id] = p
			continue
		}
		first := p.OpenSince
		p.CoordinatorEpoch, p.OpenSince = marker.CoordinatorEpoch, kafka.NoOffset
		if l.producers[id] = p; first >= 0 && b.BaseOffset() >= m.readEnd {
			l.stable = min(l.stable, first)
		}
		if first >= 0 && !marker.Commit {
			l.aborts = append(l.aborts, Abort{Transaction: log.Transaction{Producer: id, First: first}, Marker: b.BaseOffset(), LastStable: l.oldest(b.BaseOffset() + 1)})
		}
	}
	l.stable = l.oldest(l.stable)
	return l
}

func (l ledger) producer(id kafka.ProducerID) Producer {
	if p, known := l.producers[id]; known {
		return p
	}
	return Producer{ID: id, LastSequence: -1, CoordinatorEpoch: -1, OpenSince: -1}
}

func (l ledger) oldest(offset kafka.Offset) kafka.Offset {
	for _, p := range l.producers {
		if p.OpenSince >= 0 {
			offset = min(offset, p.OpenSince)
		}
	}
	return offset
}

// transact writes batches of transactions and markers, in either protocol.
func (p *pair) transact(t *rapid.T) {
	m := p.leader
	for range rapid.IntRange(1, 12).Draw(t, "batches") {
		known := m.ledger().producer(kafka.ProducerID(rapid.IntRange(firstTransactor, lastTransactor).Draw(t, "producer")))
		b, write := logtest.Batch(rapid.SampledFrom([]int{1, 400}).Draw(t, "size"), 3, 4), m.p.Append
		timestamps, sequence := []int64{3, 4}, known.LastSequence+1
		if known.ID == lastTransactor {
			sequence = -1
		}
		if b.SetTransaction(known.ID, known.Epoch, sequence); rapid.Bool().Draw(t, "marker") {
			bump := rapid.IntRange(0, 1).Draw(t, "bump")
			marker := record.Marker{Producer: known.ID, Epoch: known.Epoch + kafka.ProducerEpoch(bump), Commit: rapid.Bool().Draw(t, "commit"), CoordinatorEpoch: known.CoordinatorEpoch + 1}
			b, timestamps = marker.Batch(m.world.WallMs()), []int64{m.world.WallMs()}
			write = func(record.Batch) (Appended, error) { return m.p.Mark(marker, bump == 1) }
		}
		p.append(t, stored{b, timestamps}, write)
	}
	ok(t, m.p.Write())
	m.startSync(t)
}

// damageAborts flips a bit of a .txnindex, or removes it, while the member is down.
func (m *member) damageAborts(t *rapid.T) {
	m.p.Abandon()
	files := m.disk.Files()
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(path string) bool {
		return !strings.HasSuffix(path, log.AbortIndexSuffix) || len(files[path]) == 0
	})
	if len(paths) == 0 {
		return
	}
	m.excuses++
	path := rapid.SampledFrom(paths).Draw(t, "file")
	if data := slices.Clone(files[path]); rapid.Bool().Draw(t, "flip") {
		data[rapid.IntRange(0, len(data)-1).Draw(t, "position")] ^= 1
		ok(t, wholefile.Write(m.disk, path, data))
	} else {
		ok(t, m.disk.Remove(path))
	}
}

func (m *member) checkTransactions(t *rapid.T) {
	want, got := m.ledger(), map[kafka.ProducerID]Producer{}
	for _, p := range m.p.DescribeProducers() {
		p.LastSeenMs = 0
		got[p.ID] = p
	}
	if !maps.Equal(got, want.producers) || m.p.LastStableOffset() != want.stable {
		t.Fatalf("the last stable offset is %d, want %d\n%s", m.p.LastStableOffset(), want.stable, cmp.Diff(want.producers, got))
	}
	var all []Abort
	ok(t, m.p.log.Aborts(0, math.MaxInt64, func(a Abort) { all = append(all, a) }))
	if !slices.Equal(all, want.aborts) {
		t.Fatal(cmp.Diff(want.aborts, all, cmpopts.EquateEmpty()))
	}

	from := kafka.Offset(rapid.Int64Range(0, int64(m.end())).Draw(t, "offset"))
	var told []Abort
	slice, err := m.p.ReadStable(from, rapid.SampledFrom([]int64{0, 700, 1 << 20}).Draw(t, "max bytes"), func(a Abort) { told = append(told, a) })
	ok(t, err)
	to := from
	for b := range record.Batches(drain(t, slice)) {
		to = b.LastOffset() + 1
	}
	if (to > from) != (from < want.stable) || to > max(from, want.stable) {
		t.Fatalf("a fetch at %d reads to %d, and the last stable offset is %d", from, to, want.stable)
	}
	for _, a := range want.aborts {
		if needed := to > from && a.First < to && a.Marker >= from; needed != slices.Contains(told, a) && (needed || a.Marker < from) {
			t.Fatalf("a fetch from %d to %d is told of %v, which is wrong for %v", from, to, told, a)
		}
	}
}
