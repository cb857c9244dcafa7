package replica

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
)

// A pair is a leader and a follower. Either may be elected whatever it holds, so
// their logs diverge at any depth.
type pair struct {
	leader, follower *member
	epoch            kafka.LeaderEpoch
}

// A member borrows the model's fields and its checks of reads. Its readEnd is
// the high watermark that it must have.
type member struct {
	*model
	// excuses counts the reasons for a bad index: damage, and cuts that a crash broke, which
	// may bring back a recovery point whose indexes have been rewritten since.
	excuses int
}

func TestAFollowerBecomesItsLeadersCopyThroughElectionsCrashesAndPowerCuts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := &pair{leader: &member{model: newModel(t)}, follower: &member{model: newModel(t)}, epoch: 1}
		*p.follower.settings = *p.leader.settings
		p.elect()
		either := func(step func(*member, *rapid.T)) func(*rapid.T) {
			return func(t *rapid.T) {
				m := rapid.SampledFrom([]*member{p.leader, p.follower}).Draw(t, "member")
				p.risk(t, m, func() { step(m, t) })
			}
		}
		produce := func(t *rapid.T) { p.risk(t, p.leader, func() { p.produce(t) }) }
		fetch := func(t *rapid.T) {
			maxBytes := rapid.SampledFrom([]int64{0, 1000, 1 << 20}).Draw(t, "max bytes")
			p.risk(t, p.follower, func() { p.fetch(t, maxBytes) })
		}
		for range 3 {
			t.Repeat(map[string]func(*rapid.T){
				"produce": produce, "fetch": fetch, "fetch more": fetch,
				"transact": func(t *rapid.T) { p.risk(t, p.leader, func() { p.transact(t) }) },
				"fail over": func(*rapid.T) {
					p.leader, p.follower = p.follower, p.leader
					p.elect()
				},
				"commit":     either((*member).commitSome),
				"synced":     either((*member).synced),
				"checkpoint": either(func(m *member, t *rapid.T) { m.p.Checkpoint(); m.startSync(t) }),
				"damage":     either((*member).damageAborts),
				"stop":       either((*member).stop),
				"kill":       either(func(m *member, _ *rapid.T) { m.p.Abandon() }),
				"":           func(t *rapid.T) { p.leader.check(t); p.follower.check(t) },
			})
		}
		p.converge(t)
	})
}

func (p *pair) elect() {
	p.epoch++
	p.leader.p.Lead(p.epoch, p.leader.settings)
	p.follower.p.Follow(p.follower.settings)
}

// risk runs a step that may crash, and restarts the member if it is down.
func (p *pair) risk(t *rapid.T, m *member, step func()) {
	if !m.disk.CrashAfter(drawCrashPoint(t), step) && !m.p.closed {
		return
	}
	for crashed := true; crashed; {
		if rapid.Bool().Draw(t, "power cut") {
			m.disk.PowerCut()
		} else {
			m.disk.Crash()
		}
		crashed = m.disk.CrashAfter(drawCrashPoint(t), func() { m.restart(t) })
	}
	p.elect()
}

func (p *pair) produce(t *rapid.T) {
	m := p.leader
	for range rapid.IntRange(1, 12).Draw(t, "batches") {
		timestamps := rapid.SliceOfN(rapid.Int64Range(-1, 40+int64(m.end())), 1, 3).Draw(t, "timestamps")
		b := logtest.Batch(rapid.SampledFrom([]int{1, 150, 400}).Draw(t, "size"), timestamps...)
		if id := kafka.ProducerID(rapid.IntRange(-1, 1).Draw(t, "producer")); id >= 0 {
			epoch, sequence := kafka.ProducerEpoch(0), int32(0)
			if own := m.retriable()[id]; own != nil {
				epoch, sequence = own[len(own)-1].ProducerEpoch(), own[len(own)-1].LastSequence()+1
			}
			if rapid.IntRange(0, 15).Draw(t, "new epoch") == 15 {
				epoch, sequence = epoch+1, 0
			}
			b.SetProducer(id, epoch, sequence)
		}
		p.append(t, stored{b, timestamps}, m.p.Append)
	}
	ok(t, m.p.Write())
	m.startSync(t)
}

func (p *pair) append(t *rapid.T, b stored, write func(record.Batch) (Appended, error)) {
	m := p.leader
	b.SetBaseOffset(m.end())
	b.SetLeaderEpoch(p.epoch)
	m.batches = append(m.batches, b)
	if got, err := write(slices.Clone(b.Batch)); got != resultOf(b.Batch) || err != nil {
		t.Fatalf("got %v and %v, want %v", got, err, resultOf(b.Batch))
	}
}

// fetch is one round of the protocol. It says whether the follower had caught up.
func (p *pair) fetch(t *rapid.T, maxBytes int64) (caughtUp bool) {
	from, m := p.leader, p.follower
	offset, last := m.p.EndOffset(), m.p.LastEpoch()
	if epoch, end := from.p.EndOfEpoch(last); last >= 0 && (epoch < last || end < offset) {
		m.reconcile(t, epoch, end)
		return false
	}
	slice, err := from.p.ReadAll(offset, maxBytes)
	ok(t, err)
	data := drain(t, slice)
	for range record.Batches(data) {
		m.batches = append(m.batches, from.batches[len(m.batches)])
	}
	ok(t, m.p.Replicate(data))
	ok(t, m.p.Write())
	clear(data)
	m.commit(t, from.p.HighWatermark())
	m.startSync(t)
	return len(data) == 0
}

func drain(t rapid.TB, slice Slice) []byte {
	defer slice.Range.Release()
	data := make([]byte, slice.Range.Size)
	if len(data) > 0 {
		_, err := slice.Range.Pin.ReadAt(data, slice.Range.Position)
		ok(t, err)
	}
	return data
}

func (p *pair) converge(t *rapid.T) {
	for rounds := len(p.leader.batches) + len(p.follower.batches); !p.fetch(t, 1<<20); rounds-- {
		if rounds == 0 {
			t.Fatal("the follower makes no progress")
		}
	}
	if !bytes.Equal(p.leader.segments(), p.follower.segments()) {
		t.Fatal("the segments differ")
	}
}

func (m *member) segments() (data []byte) {
	files := m.disk.Files()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, log.DataSuffix) {
			data = append(data, files[name]...)
		}
	}
	return data
}

func (m *member) reconcile(t *rapid.T, epoch kafka.LeaderEpoch, end kafka.Offset) {
	kept := slices.IndexFunc(m.batches, func(b stored) bool { return b.LeaderEpoch() > epoch || b.LastOffset() >= end })
	cut := m.batches[kept].BaseOffset()
	m.safeEnd = min(m.safeEnd, cut)
	m.excuses++
	ok(t, m.p.Reconcile(epoch, end))
	m.excuses--
	m.batches, m.readEnd = m.batches[:kept], min(m.readEnd, cut)
	if m.p.Flushed() != cut || m.p.SyncedOffset() != cut {
		t.Fatalf("%d are flushed and %d synced after a cut to %d", m.p.Flushed(), m.p.SyncedOffset(), cut)
	}
	m.startSync(t)
}

func (m *member) commitSome(t *rapid.T) {
	m.commit(t, kafka.Offset(rapid.Int64Range(-1, int64(m.end())+1).Draw(t, "offset")))
}

func (m *member) commit(t *rapid.T, offset kafka.Offset) {
	ok(t, m.p.Commit(offset))
	for _, b := range m.batches {
		if b.LastOffset() < min(offset, m.p.Flushed()) {
			m.readEnd = max(m.readEnd, b.LastOffset()+1)
		}
	}
}

func (m *member) startSync(t *rapid.T) {
	paths, err := m.p.NextSync()
	ok(t, err)
	if paths != nil {
		if len(m.disk.Settle()) > 0 { // what else is pending are deletions
			t.Fatal("two syncs are in flight")
		}
		m.disk.Sync(0, paths...)
	}
}

func (m *member) synced(t *rapid.T) {
	for _, event := range m.disk.Settle() {
		ok(t, m.p.Synced(event.Err))
		m.startSync(t)
	}
}

func (m *member) stop(t *rapid.T) {
	ok(t, m.p.Close())
	m.safeEnd = m.end()
	m.disk.Crash()
	want := m.readEnd
	if m.restart(t); m.readEnd != want {
		t.Fatalf("a clean stop took the high watermark from %d to %d", want, m.readEnd)
	}
	m.p.Abandon()
}

func (m *member) restart(t *rapid.T) {
	p, err := open(m.world, m.settings)
	ok(t, err)
	if p.EndOffset() < m.safeEnd || p.EndOffset() > m.end() || p.HighWatermark() > m.readEnd {
		t.Fatalf("the log ends at %d, not from %d to %d, or its high watermark %d is above %d", p.EndOffset(), m.safeEnd, m.end(), p.HighWatermark(), m.readEnd)
	}
	m.batches = slices.DeleteFunc(m.batches, func(b stored) bool { return b.BaseOffset() >= p.EndOffset() })
	m.p, m.readEnd = p, p.HighWatermark()
}

// retriable is the last five batches of each producer's last epoch.
func (m *member) retriable() map[kafka.ProducerID][]record.Batch {
	last := map[kafka.ProducerID][]record.Batch{}
	for _, b := range m.batches {
		if b.Control() {
			continue
		}
		if id := b.ProducerID(); id >= 0 && b.BaseSequence() <= 0 {
			last[id] = []record.Batch{b.Batch}
		} else if id >= 0 {
			last[id] = append(last[id][max(0, len(last[id])-4):], b.Batch)
		}
	}
	return last
}

func (m *member) check(t *rapid.T) {
	p, lastEpoch := m.p, kafka.NoLeaderEpoch
	var all, got []byte
	for _, b := range m.batches {
		all, lastEpoch = append(all, b.Batch...), b.LeaderEpoch()
	}
	for offset := kafka.Offset(0); offset < p.EndOffset(); {
		slice, err := p.ReadAll(offset, math.MaxInt32)
		ok(t, err)
		for b := range record.Batches(drain(t, slice)) {
			got, offset = append(got, b...), b.LastOffset()+1
		}
	}
	if !bytes.Equal(got, all) || p.SizeBytes() != int64(len(all)) || p.LastEpoch() != lastEpoch || p.HighWatermark() != m.readEnd {
		t.Fatalf("got %d of %d bytes, epoch %d and high watermark %d, want %d, %d and %d", len(got), p.SizeBytes(), p.LastEpoch(), p.HighWatermark(), len(all), lastEpoch, m.readEnd)
	}
	if p.HighWatermark() > p.Flushed() || p.Flushed() > p.EndOffset() || int64(p.Flushed()-p.SyncedOffset()) >= m.settings.FlushMessages {
		t.Fatalf("%d are committed, %d flushed and %d synced of %d", p.HighWatermark(), p.Flushed(), p.SyncedOffset(), p.EndOffset())
	}
	m.safeEnd = max(m.safeEnd, p.SyncedOffset())
	readable := slices.DeleteFunc(slices.Clone(m.batches), func(b stored) bool { return b.BaseOffset() >= m.readEnd })
	m.checkReads(t, readable)
	m.checkTimes(t, readable)
	m.checkProducers(t)
	m.checkTransactions(t)
	if m.world.HeldBuffers != 0 || m.excuses == 0 && bytes.Contains(m.world.Logged.Bytes(), []byte("damaged")) {
		t.Fatalf("%d buffers are held, and the log says %s", m.world.HeldBuffers, &m.world.Logged)
	}
}

func (m *member) checkProducers(t *rapid.T) {
	got, want := map[kafka.ProducerID][]sentBatch{}, map[kafka.ProducerID][]sentBatch{}
	for id, batches := range m.retriable() {
		for _, b := range batches {
			want[id] = append(want[id], sentBatch{b.ProducerEpoch(), b.BaseSequence(), b.LastSequence(), resultOf(b)})
		}
	}
	for id, p := range m.p.producers {
		if len(p.batches) > 0 {
			got[id] = p.remembered()
		}
	}
	if !maps.EqualFunc(got, want, slices.Equal) {
		t.Fatal(cmp.Diff(want, got, cmp.AllowUnexported(sentBatch{})))
	}
}
