package replica

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
)

// A model is a partition beside a plain list of what was appended to it. Any
// step may be cut short by a crash or a power cut at any call to the disk.
type model struct {
	disk     *disksim.Disk
	world    *logtest.World
	settings *config.Topic
	p        *Partition
	epoch    kafka.LeaderEpoch
	staged   []record.Batch

	batches []stored
	readEnd kafka.Offset // the high watermark, which survives a crash
	safeEnd kafka.Offset // what survives a power cut
}

type stored struct {
	record.Batch
	timestamps []int64
}

func TestAPartitionKeepsItsPromisesThroughCrashesAndPowerCuts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 3 {
			m := newModel(t)
			t.Repeat(map[string]func(*rapid.T){
				"produce":      m.risky(m.produce),
				"produce more": m.risky(m.produce),
				"flush":        m.risky(m.flush),
				"synced":       m.risky(m.synced),
				"checkpoint":   m.risky(m.checkpoint),
				"stop":         m.risky(m.stop),
				"kill":         m.kill,
				"":             m.check,
			})
		}
	})
}

func newModel(t *rapid.T) *model {
	m := &model{disk: disksim.New(rand.NewPCG(rapid.Uint64().Draw(t, "disk"), 0)), settings: logtest.Settings()}
	m.world = logtest.NewWorld(m.disk)
	m.settings.FlushMessages = rapid.SampledFrom([]int64{1, 5, math.MaxInt64}).Draw(t, "flush.messages")
	m.settings.FlushMs = rapid.SampledFrom([]int64{math.MaxInt64, 2}).Draw(t, "flush.ms")
	m.settings.SegmentBytes = rapid.SampledFrom([]int64{1500, 20_000, 1 << 30}).Draw(t, "segment.bytes")
	m.settings.IndexIntervalBytes = rapid.SampledFrom([]int{0, 300, 4096}).Draw(t, "index.interval.bytes")
	ok(t, m.disk.MkdirAll("/data"))
	ok(t, m.disk.SyncNow("/"))
	m.restart(t)
	return m
}

// risky makes a step one that may crash.
func (m *model) risky(step func(*rapid.T)) func(*rapid.T) {
	return func(t *rapid.T) {
		m.world.Elapsed += time.Millisecond
		if m.disk.CrashAfter(drawCrashPoint(t), func() { step(t) }) || m.p.closed {
			m.kill(t)
		}
	}
}

func drawCrashPoint(t *rapid.T) int {
	if rapid.IntRange(0, 3).Draw(t, "luck") < 3 {
		return math.MaxInt
	}
	return rapid.IntRange(0, 30).Draw(t, "calls")
}

func (m *model) kill(t *rapid.T) {
	for crashed := true; crashed; {
		if rapid.Bool().Draw(t, "power cut") {
			m.disk.PowerCut()
			m.readEnd = m.safeEnd
		} else {
			m.disk.Crash()
		}
		crashed = m.disk.CrashAfter(drawCrashPoint(t), func() { m.restart(t) })
	}
}

func (m *model) restart(t *rapid.T) {
	if _, known, err := log.ReadTopicID(m.disk, dir); err != nil || !known && m.readEnd > 0 {
		t.Fatalf("a log with %d promised records has no topic id: %v", m.readEnd, err)
	}
	m.epoch++
	m.p, m.staged = start(t, m.world, m.settings, m.epoch), nil
	end := m.p.HighWatermark()
	if end > m.end() {
		t.Fatalf("the log ends at %d, but only %d were appended", end, m.end())
	}
	m.batches = slices.DeleteFunc(m.batches, func(b stored) bool { return b.BaseOffset() >= end })
	m.observe(t)
}

func (m *model) end() kafka.Offset {
	if len(m.batches) == 0 {
		return 0
	}
	return m.batches[len(m.batches)-1].LastOffset() + 1
}

// observe takes the high watermark as a promise.
func (m *model) observe(t *rapid.T) {
	mark := m.p.HighWatermark()
	if mark < m.readEnd {
		t.Fatalf("the high watermark fell from %d to %d", m.readEnd, mark)
	}
	m.readEnd = mark
	m.safeEnd = max(m.safeEnd, mark-kafka.Offset(m.settings.FlushMessages-1))
	if m.p.UncheckedBytes() == 0 {
		m.safeEnd = m.end()
	}
}

// produce sends new batches, and retries of old ones.
func (m *model) produce(t *rapid.T) {
	for range rapid.IntRange(1, 6).Draw(t, "batches") {
		id := kafka.ProducerID(rapid.IntRange(-1, 1).Draw(t, "producer"))
		own := slices.DeleteFunc(slices.Clone(m.batches), func(b stored) bool { return id < 0 || b.ProducerID() != id })
		if back := rapid.IntRange(-8, 6).Draw(t, "retry"); back > 0 && back <= len(own) {
			m.retry(t, own[len(own)-back], back)
			continue
		}
		timestamps := rapid.SliceOfN(rapid.Int64Range(-1, 40+int64(m.end())), 1, 3).Draw(t, "timestamps")
		b := logtest.Batch(rapid.SampledFrom([]int{1, 150, 400, 4000}).Draw(t, "size"), timestamps...)
		if len(own) > 0 {
			b.SetProducer(id, 0, own[len(own)-1].LastSequence()+1)
		} else if id >= 0 {
			b.SetProducer(id, 0, 0)
		}
		want := Appended{m.end(), m.end() + kafka.Offset(len(timestamps)), -1}
		expected := slices.Clone(b)
		expected.SetBaseOffset(want.BaseOffset)
		expected.SetLeaderEpoch(m.epoch)
		m.batches, m.staged = append(m.batches, stored{expected, timestamps}), append(m.staged, b)
		if got, err := m.p.Append(b); got != want || err != nil {
			t.Fatalf("got %v and %v, want %v", got, err, want)
		}
	}
	if rapid.Bool().Draw(t, "flush") {
		m.flush(t)
	}
}

func (m *model) retry(t *rapid.T, original stored, back int) {
	got, err := m.p.Append(slices.Clone(original.Batch))
	if back > rememberedBatches {
		if codeOf(err) != kafka.OutOfOrderSequenceNumber {
			t.Fatalf("a retry from %d back gave %v and %v", back, got, err)
		}
	} else if want := (Appended{original.BaseOffset(), original.LastOffset() + 1, -1}); got != want || err != nil {
		t.Fatalf("a retry gave %v and %v, want %v", got, err, want)
	}
}

func (m *model) flush(t *rapid.T) {
	ok(t, m.p.Write())
	for _, b := range m.staged {
		clear(b)
	}
	m.staged = nil
	m.startSync(t)
	if len(m.disk.Pending()) == 0 && m.p.HighWatermark() != m.end() {
		t.Fatalf("the high watermark is stuck at %d of %d", m.p.HighWatermark(), m.end())
	}
}

func (m *model) startSync(t *rapid.T) {
	ok(t, m.p.Commit(m.p.Flushed()))
	paths, err := m.p.NextSync()
	ok(t, err)
	if paths != nil {
		m.disk.Sync(0, paths...)
	}
	if len(m.disk.Pending()) > 1 {
		t.Fatal("two syncs are in flight")
	}
}

func (m *model) synced(t *rapid.T) {
	for _, event := range m.disk.Settle() {
		ok(t, m.p.Synced(event.Err))
		m.startSync(t)
	}
}

func (m *model) checkpoint(t *rapid.T) {
	m.p.Checkpoint()
	m.startSync(t)
	if !rapid.Bool().Draw(t, "finish") {
		return
	}
	for len(m.disk.Pending()) > 0 {
		m.synced(t)
	}
	if m.p.UncheckedBytes() != 0 {
		t.Fatalf("%d bytes are unchecked after a checkpoint", m.p.UncheckedBytes())
	}
}

func (m *model) stop(t *rapid.T) {
	ok(t, m.p.Close())
	m.readEnd, m.safeEnd = m.end(), m.end()
}

func (m *model) check(t *rapid.T) {
	m.observe(t)
	readable := slices.DeleteFunc(slices.Clone(m.batches), func(b stored) bool { return b.BaseOffset() >= m.readEnd })
	m.checkReads(t, readable)
	m.checkTimes(t, readable)
	if slice, err := m.p.Read(m.end(), 1); slice != (Slice{}) || err != nil {
		t.Fatalf("a fetch at the end gave %v and %v", slice, err)
	}
	if _, err := m.p.Read(m.end()+1, 1); codeOf(err) != kafka.OffsetOutOfRange {
		t.Fatalf("a fetch past the end gave %v", err)
	}
	if m.world.HeldBuffers != 0 || bytes.Contains(m.world.Logged.Bytes(), []byte("damaged")) {
		t.Fatalf("%d buffers are held, and the log says %s", m.world.HeldBuffers, &m.world.Logged)
	}
}

func (m *model) checkReads(t *rapid.T, readable []stored) {
	var rest []byte
	for _, b := range readable {
		rest = append(rest, b.Batch...)
	}
	maxBytes := rapid.SampledFrom([]int64{0, 700, math.MaxInt32}).Draw(t, "max bytes")
	for _, b := range readable {
		slice, err := m.p.Read(b.LastOffset()-kafka.Offset(maxBytes)%kafka.Offset(b.Count()), maxBytes)
		ok(t, err)
		got := make([]byte, slice.Range.Size)
		_, err = slice.Range.Pin.ReadAt(got, slice.Range.Position)
		ok(t, err)
		slice.Range.Release()
		size := int64(len(got))
		if !bytes.HasPrefix(rest, got) || slice.FirstBatchBytes != b.Size() || size < b.Size() || size > max(maxBytes, b.Size()) {
			t.Fatalf("a fetch of %d gave %d wrong bytes", b.BaseOffset(), size)
		}
		if epoch := m.p.EpochAt(b.BaseOffset()); epoch != b.LeaderEpoch() {
			t.Fatalf("offset %d has epoch %d, not %d", b.BaseOffset(), epoch, b.LeaderEpoch())
		}
		rest, maxBytes = rest[b.Size():], min(maxBytes, 5000)
	}
}

func (m *model) checkTimes(t *rapid.T, readable []stored) {
	target := rapid.Int64Range(0, 45+int64(m.end())).Draw(t, "time")
	wantFirst := Found{Offset: -1, Timestamp: -1, Epoch: -1}
	wantMax := wantFirst
	for _, b := range readable {
		for i, timestamp := range b.timestamps {
			this := Found{Offset: b.BaseOffset() + kafka.Offset(i), Timestamp: timestamp, Epoch: b.LeaderEpoch()}
			if timestamp >= target && wantFirst.Offset < 0 {
				wantFirst = this
			}
			if timestamp > wantMax.Timestamp {
				wantMax = this
			}
		}
	}
	if got, err := m.p.OffsetForTime(target); got != wantFirst || err != nil {
		t.Fatalf("time %d gave %v and %v, want %v", target, got, err, wantFirst)
	}
	if got, err := m.p.OffsetOfMaxTimestamp(); got != wantMax || err != nil {
		t.Fatalf("the largest timestamp gave %v and %v, want %v", got, err, wantMax)
	}
}
