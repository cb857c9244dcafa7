package log

import (
	"encoding/binary"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
)

func TestSegmentsRoll(t *testing.T) {
	tests := []struct {
		name      string
		configure func(*config.Topic)
		want      []kafka.Offset
	}{
		{"not by default", nil, []kafka.Offset{0}},
		{"by size", func(s *config.Topic) { s.SegmentBytes = 4 * batchBytes }, []kafka.Offset{0, 4, 8}},
		{"by the records' time", func(s *config.Topic) { s.SegmentMs = 50 }, []kafka.Offset{0, 6}},
		{"when the time index is full", func(s *config.Topic) { s.IndexIntervalBytes, s.SegmentIndexBytes = 0, 48 }, []kafka.Offset{0, 4, 8}},
		{"but never while empty", func(s *config.Topic) { s.SegmentIndexBytes = 4 }, []kafka.Offset{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}},
	}
	for _, test := range tests {
		f := newFixture(t, test.configure)
		f.fill(10)
		if diff := cmp.Diff(test.want, f.bases()); diff != "" {
			t.Errorf("%s: %s", test.name, diff)
		}
	}
}

func TestJitterSpreadsRollsBelowSegmentMs(t *testing.T) {
	f := newFixture(t, func(s *config.Topic) { s.SegmentMs, s.SegmentJitterMs = 100, 50 })
	f.fill(1000)
	shortest, longest := kafka.Offset(math.MaxInt64), kafka.Offset(0)
	for _, s := range f.segments[:len(f.segments)-1] {
		shortest, longest = min(shortest, s.End-s.Base), max(longest, s.End-s.Base)
	}
	if shortest != 6 || longest < 10 || longest > 11 {
		t.Errorf("segments have %d to %d batches, 10 ms apart", shortest, longest)
	}
}

func TestASegmentWithoutTimestampsRollsByTheClock(t *testing.T) {
	f := newFixture(t, func(s *config.Topic) { s.SegmentMs = 1500 })
	for range 3 {
		f.ok(f.Append(logtest.Batch(1, kafka.NoTimestamp)))
		f.world.Elapsed += time.Second
	}
	if diff := cmp.Diff([]kafka.Offset{0, 2}, f.bases()); diff != "" {
		t.Error(diff)
	}
}

func TestASegmentRollsBeforeItsOffsetsOverflow(t *testing.T) {
	const lastOffsetDeltaAt = 23
	f := newFixture(t, nil)
	for range 3 {
		b := logtest.Batch(1, 0)
		binary.BigEndian.PutUint32(b[lastOffsetDeltaAt:], 1<<30-1)
		f.ok(f.Append(b))
	}
	if diff := cmp.Diff([]kafka.Offset{0, 1 << 31}, f.bases()); diff != "" {
		t.Error(diff)
	}
}

func TestIndexesAreKafkas(t *testing.T) {
	f := newFixture(t, func(s *config.Topic) { s.IndexIntervalBytes = 250 })
	for _, timestamp := range []int64{5, 9, 7, 8, 1, 2, 3, 20} {
		f.ok(f.Append(logtest.Batch(32, timestamp)))
	}
	f.ok(f.Close(nil))
	want := map[string]string{
		name(0, OffsetIndexSuffix): "\x00\x00\x00\x03\x00\x00\x01\x2c" + "\x00\x00\x00\x06\x00\x00\x02\x58",
		name(0, TimeIndexSuffix):   "\x00\x00\x00\x00\x00\x00\x00\x09\x00\x00\x00\x01" + "\x00\x00\x00\x00\x00\x00\x00\x14\x00\x00\x00\x07",
		metadataName:               "version: 0\ntopic_id: AQIDAAAAAAAAAAAAAAAAAA",
	}
	for name, content := range want {
		if got := string(f.file(name)); got != content {
			t.Errorf("%s is %q, not %q", name, got, content)
		}
	}
}

func TestWhatEachStepAsksOfTheDisk(t *testing.T) {
	f := newFixture(t, nil)
	expect := func(step string, want []string, ops ...disksim.Op) {
		t.Helper()
		if diff := cmp.Diff(want, f.callsOf(ops...)); diff != "" {
			t.Errorf("%s: %s", step, diff)
		}
		f.calls = nil
	}
	read := func(offset kafka.Offset) {
		t.Helper()
		if base, err := f.readBase(offset); base != offset || err != nil {
			t.Fatalf("offset %d: got %d and %v", offset, base, err)
		}
	}
	f.ok(f.Close(nil))
	expect("an untouched log", []string{metadataName}, disksim.OpCreate, disksim.OpSyncNow)

	f.ok(f.restart())
	f.fill(5000)
	expect("many appends", []string{".log"}, disksim.OpWrite)
	read(4990)
	expect("a fetch at the tail", nil, disksim.OpRead)

	f.fill(25_000)
	for range 300 {
		f.ok(f.Append(logtest.Batch(20_000, 0)))
	}
	f.ok(f.Close(nil))
	f.ok(f.restart())
	expect("a restart", []string{checkpointName, metadataName, syncedEndName, ".index", ".timeindex"}, disksim.OpRead, disksim.OpWrite, disksim.OpSyncNow)

	read(1000) // loads the fences
	f.calls = nil
	read(17_123)
	expect("a cold fetch of small batches", []string{".index", ".log"}, disksim.OpRead)
	read(30_100)
	expect("a cold fetch of large batches", []string{".index", ".log"}, disksim.OpRead)

	f.ok(f.Close(nil))
	expect("a second stop", nil, disksim.OpCreate, disksim.OpWrite, disksim.OpSyncNow)
}

func TestAColdLookupAllocatesNothing(t *testing.T) {
	f := newFixture(t, nil)
	f.fill(30_000)
	f.disk.Intercept = nil
	allocations := testing.AllocsPerRun(100, func() {
		if p, err := f.locate(f.active(), 5000, f.sizeBytes); p.position != 5000*batchBytes || err != nil {
			t.Fatalf("got %v and %v", p, err)
		}
	})
	if allocations != 0 {
		t.Errorf("a lookup allocates %v times", allocations)
	}
}

func TestAnIndexFindsWhatAListWould(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		f := newFixture(t, nil)
		x := newIndex(rapid.SampledFrom([]Format{OffsetIndex, TimeIndex}).Draw(rt, "format"))
		x.path = dir + "/index"
		f.ok(x.create(f.disk))
		var list []Entry
		rt.Repeat(map[string]func(*rapid.T){
			"add": func(rt *rapid.T) {
				for range rapid.IntRange(1, 300).Draw(rt, "entries") {
					list = append(list, Entry{Key: 2 * int64(len(list)), Value: 7 * int64(len(list))})
					x.add(list[len(list)-1])
				}
				f.ok(x.flush(pageEntries))
			},
			"cut": func(rt *rapid.T) {
				list = list[:len(list)-rapid.IntRange(0, len(list)).Draw(rt, "entries")]
				b, err := x.split(func(e Entry) bool { return e.Value >= 7*int64(len(list)) }, f.world)
				f.ok(err)
				f.ok(x.forget(b))
				f.ok(x.trimFile())
			},
			"reopen": func(*rapid.T) {
				f.ok(x.settle())
				saved := x.written
				x = newIndex(x.format)
				x.path = dir + "/index"
				f.ok(x.open(f.disk, saved))
			},
			"": func(rt *rapid.T) {
				key := rapid.Int64Range(0, 2*int64(len(list))).Draw(rt, "key")
				want := bracket{below: Entry{Key: beforeFirst}}
				for _, e := range list {
					if e.Key < key {
						want.below = e
						want.countBelow++
					} else if !want.hasAbove {
						want.above, want.hasAbove = e, true
					}
				}
				if got, err := x.around(key, f.world); got != want || err != nil {
					rt.Fatalf("got %v and %v, want %v", got, err, want)
				}
			},
		})
	})
}

func TestEndOfEpoch(t *testing.T) {
	f := newFixture(t, nil)
	for _, epoch := range []kafka.LeaderEpoch{2, 5, 3} { // the last one is not taken
		f.BeginEpoch(epoch)
		f.fill(10)
	}
	f.BeginEpoch(6)
	f.BeginEpoch(8)
	want := map[kafka.LeaderEpoch]epochStart{-1: {-1, -1}, 1: {1, 0}, 2: {2, 10}, 4: {2, 10}, 5: {5, 30}, 6: {5, 30}, 8: {8, 30}, 9: {-1, -1}}
	got := map[kafka.LeaderEpoch]epochStart{}
	for asked := range want {
		epoch, end := f.EndOfEpoch(asked)
		got[asked] = epochStart{epoch, end}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestNoCheckpointFollowsAFailure(t *testing.T) {
	errDisk := errors.New("input/output error")
	failures := map[string]func(*fixture) error{
		"write": func(f *fixture) error {
			f.ok(f.Append(logtest.Batch(1, 0)))
			f.disk.Intercept = func(disksim.Call) error { return errDisk }
			defer func() { f.disk.Intercept = nil }()
			return f.Write()
		},
		"sync": func(f *fixture) error {
			f.ok(f.DraftCheckpoint(nil))
			f.BeginSync()
			_, err := f.EndSync(errDisk)
			return err
		},
	}
	for step, fail := range failures {
		f := newFixture(t, nil)
		f.fill(3)
		for _, err := range []error{fail(f), f.Append(logtest.Batch(1, 0)), f.Close(nil)} {
			if !errors.Is(err, errDisk) || f.file(checkpointName) != nil {
				t.Errorf("after a failed %s: got %v and the recovery point %q", step, err, f.file(checkpointName))
			}
		}
	}
}
