package log

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
)

// layered returns a log with segments of ten batches, whose recovery point is at
// offset 15, which is synced up to 25 and written up to 45.
func layered(t testing.TB) *fixture {
	f := newFixture(t, func(s *config.Topic) { s.SegmentBytes, s.IndexIntervalBytes = 10*batchBytes, 150 })
	f.fill(15)
	f.ok(f.CheckpointNow(nil))
	f.fill(10)
	f.ok(f.SyncNow())
	f.fill(20)
	return f
}

type edits map[string]func([]byte) []byte

func (f *fixture) apply(changes edits) {
	for name, change := range changes {
		f.edit(name, change)
	}
}

func TestATornTailIsCut(t *testing.T) {
	const epochAt = 15
	tests := []struct {
		name    string
		edits   edits
		wantEnd kafka.Offset
		wantLog string
	}{
		{"nothing", nil, 45, ""},
		{"half a header", edits{name(40, DataSuffix): cutTo(430)}, 44, "40.log position=400 bytes=30 "},
		{"half a batch", edits{name(40, DataSuffix): cutTo(80)}, 40, "40.log position=0 bytes=80 "},
		{"zeros", edits{name(40, DataSuffix): func(b []byte) []byte { return append(b, make([]byte, 512)...) }}, 45, "40.log position=500 bytes=512 "},
		{"a wrong CRC, with later segments", edits{name(20, DataSuffix): flip(590)}, 25, "20.log position=500 bytes=2000 later_segments=2"},
		{"a wrong offset", edits{name(30, DataSuffix): flip(207)}, 32, "30.log position=200 "},
		{"an earlier epoch", edits{name(30, DataSuffix): flip(200 + epochAt)}, 32, "leader epoch 0 after 1"},
		{"a short segment", edits{name(30, DataSuffix): cutTo(300)}, 33, "30.log position=300 bytes=500 "},
		{"a lost segment", edits{name(30, DataSuffix): remove}, 30, "20.log position=1000 bytes=500 "},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := layered(t)
			f.apply(test.edits)
			f.ok(f.restart())
			if f.EndOffset() != test.wantEnd || f.replayed != int(test.wantEnd)-15 || !strings.Contains(f.world.Logged.String(), test.wantLog) {
				t.Errorf("the log ends at %d after %d batches, and says %q", f.EndOffset(), f.replayed, &f.world.Logged)
			}
			mustSync := test.wantLog != ""
			if synced := f.callsOf(disksim.OpSyncNow); (len(synced) > 0) != mustSync {
				t.Errorf("recovery synced %v", synced)
			}
			if next := f.BeginSync(); !slices.Contains(next, f.active().path) {
				t.Errorf("the next sync takes only %v", next)
			}
			for file := range f.disk.Files() {
				if base, _, ok := parseFileName(path.Base(file)); ok && base > f.active().Base {
					t.Errorf("%s is left", file)
				}
			}
		})
	}
}

func TestDamageInSyncedDataIsReportedAndLeftAlone(t *testing.T) {
	tests := []struct {
		name     string
		edits    edits
		base     kafka.Offset
		position int64
	}{
		{"a missing segment", edits{name(0, DataSuffix): remove}, 0, 0},
		{"a short segment", edits{name(10, DataSuffix): cutTo(499)}, 10, 499},
		{"a flipped bit that a rebuild meets", edits{name(0, DataSuffix): flip(390), name(0, TimeIndexSuffix): remove}, 0, 300},
		{"a flipped bit past the recovery point", edits{name(20, DataSuffix): flip(490)}, 20, 400},
		{"whole batches gone past the recovery point", edits{name(20, DataSuffix): cutTo(400)}, 20, 400},
		{"all gone past the recovery point", edits{name(20, DataSuffix): remove, name(30, DataSuffix): remove, name(40, DataSuffix): remove}, 10, 1000},
		{"any flaw if the recovery point is damaged", edits{checkpointName: flip(30), name(40, DataSuffix): cutTo(450)}, 40, 400},
		{"a missing first segment then", edits{checkpointName: cutTo(0), name(0, DataSuffix): remove}, 0, 0},
		{"any flaw in a directory of Kafka's", edits{checkpointName: remove, kafkaEpochsName: func([]byte) []byte { return []byte("0\n0\n") }, name(30, DataSuffix): flip(107)}, 30, 100},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			f := layered(t)
			f.apply(test.edits)
			before := f.disk.Files()
			for range 2 {
				err := f.restart()
				if damage, ok := errors.AsType[*DamageError](err); !ok || damage.Path != f.path(name(test.base, DataSuffix)) || damage.Position != test.position {
					t.Fatalf("got %v", err)
				}
				f.ok(f.Close(nil))
			}
			after := f.disk.Files()
			for file, content := range before {
				if !strings.HasSuffix(file, "index") && !bytes.Equal(content, after[file]) {
					t.Errorf("%s was changed", file)
				}
			}
		})
	}
}

func TestALookupReportsDamageBelowTheRecoveryPoint(t *testing.T) {
	f := layered(t)
	f.edit(name(0, DataSuffix), flip(307)) // the offset of batch 3
	f.edit(name(0, DataSuffix), flip(742)) // the timestamp of batch 7
	f.ok(f.restart())
	_, byOffset := f.readBase(3)
	_, byTime := f.OffsetForTime(70, f.Written())
	for position, err := range map[int64]error{300: byOffset, 700: byTime} {
		if damage, ok := errors.AsType[*DamageError](err); !ok || damage.Position != position {
			t.Errorf("at %d: got %v", position, err)
		}
	}
}

func TestBadIndexesAreRebuilt(t *testing.T) {
	faults := edits{
		"missing":            remove,
		"empty":              cutTo(0),
		"short":              cutTo(13),
		"garbage":            func(b []byte) []byte { return bytes.Repeat([]byte{0x9c}, len(b)) },
		"preallocated":       func(b []byte) []byte { return append(b, make([]byte, 240)...) },
		"with a flipped bit": flip(7),
	}
	for fault, change := range faults {
		for _, file := range []string{name(0, OffsetIndexSuffix), name(0, TimeIndexSuffix), name(10, OffsetIndexSuffix), name(10, TimeIndexSuffix), name(30, OffsetIndexSuffix)} {
			t.Run(file+" "+fault, func(t *testing.T) {
				intact, f := layered(t), layered(t)
				f.edit(file, change)
				f.ok(f.restart())
				for offset := range f.EndOffset() {
					base, err := f.readBase(offset)
					f.ok(err)
					found, err := f.OffsetForTime(10*int64(offset)-5, f.Written())
					f.ok(err)
					if base != offset || found.Offset != offset {
						t.Errorf("offset %d: a fetch starts at %d and its time gives %d", offset, base, found.Offset)
					}
				}
				f.ok(f.Close(nil))
				f.ok(intact.Close(nil))
				if diff := cmp.Diff(intact.file(file), f.file(file)); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

func TestADamagedRecoveryPointCostsOnlyAScan(t *testing.T) {
	f := layered(t)
	f.edit(checkpointName, flip(40))
	f.ok(f.restart())
	if f.EndOffset() != 45 || f.replayed != 45 || !f.CheckpointDue() {
		t.Errorf("the log ends at %d after %d batches, checkpoint due: %t", f.EndOffset(), f.replayed, f.CheckpointDue())
	}
}

func TestAFailedReadCutsNothing(t *testing.T) {
	errDisk := errors.New("input/output error")
	f := layered(t)
	f.disk.Intercept = func(call disksim.Call) error {
		if call.Op == disksim.OpRead && call.Path == f.path(name(40, DataSuffix)) {
			return errDisk
		}
		return nil
	}
	if err := f.restart(); !errors.Is(err, errDisk) || len(f.file(name(40, DataSuffix))) != 500 {
		t.Errorf("got %v and %d bytes", err, len(f.file(name(40, DataSuffix))))
	}
}

func TestALaterReleasesFilesAreRefused(t *testing.T) {
	for _, file := range []string{checkpointName, syncedEndName} {
		f := layered(t)
		f.edit(file, func(b []byte) []byte {
			b[envelopeHeadBytes-1] = 9
			return endEnvelope(b[:len(b)-envelopeTailBytes])
		})
		if err := f.restart(); err == nil || !strings.Contains(err.Error(), file+" has format version 9") {
			t.Errorf("got %v", err)
		}
	}
}

func TestTheTopicIDSurvivesTheLossOfEitherFile(t *testing.T) {
	tests := []struct {
		name  string
		edits edits
		known bool
	}{
		{"no recovery point", edits{checkpointName: remove}, true},
		{"torn metadata", edits{metadataName: cutTo(30)}, true},
		{"metadata that names another id", edits{metadataName: flip(30)}, true},
		{"neither", edits{metadataName: cutTo(0), checkpointName: flip(9)}, false},
	}
	for _, test := range tests {
		f := layered(t)
		f.apply(test.edits)
		if id, known, err := ReadTopicID(f.disk, dir); err != nil || known != test.known || known && id != topicID() {
			t.Errorf("%s: got %s, %t and %v", test.name, id, known, err)
		}
		if _, _, err := Open(Options{Env: &f.world.Env, Dir: dir, TopicID: kafka.UUID{9}, Settings: f.topic}); (err != nil) != test.known {
			t.Errorf("%s: opening it for another topic gave %v", test.name, err)
		}
	}
}

func TestRecoveryWorksInSlices(t *testing.T) {
	f := newFixture(t, nil)
	for range 30 {
		f.ok(f.Append(logtest.Batch(500_000, 0)))
	}
	f.ok(f.Write())
	f.disk.Crash()
	l, _, err := Open(Options{Env: &f.world.Env, Dir: dir, TopicID: topicID(), Settings: f.topic})
	f.ok(err)
	var perSlice []int
	for done := false; !done; {
		batches := 0
		done, err = l.Recover(func(record.Batch) { batches++ })
		f.ok(err)
		perSlice = append(perSlice, batches)
	}
	if diff := cmp.Diff([]int{9, 9, 9, 3}, perSlice); diff != "" {
		t.Error(diff)
	}
}

// FuzzRecover overwrites a part of any file. Recovery and lookups must then
// report damage or be right.
func FuzzRecover(f *testing.F) {
	for i := range uint8(18) {
		f.Add(i, uint16(8), []byte{0xff, 0xff, 0xff, 0xff}, false)
		f.Add(i, uint16(111), []byte{}, true)
	}
	f.Fuzz(func(t *testing.T, pick uint8, position uint16, junk []byte, cut bool) {
		x := layered(t)
		entries, err := x.disk.List(dir)
		x.ok(err)
		x.edit(entries[int(pick)%len(entries)].Name, func(data []byte) []byte {
			at := int(position) % (len(data) + 1)
			rest := data[min(at+len(junk), len(data)):]
			if cut {
				rest = nil
			}
			return bytes.Join([][]byte{data[:at], junk, rest}, nil)
		})
		reported := func(err error) bool {
			if _, damage := errors.AsType[*DamageError](err); !damage {
				x.ok(err)
			}
			return err != nil
		}
		if reported(x.restart()) {
			return
		}
		if x.EndOffset() < 25 {
			t.Fatalf("synced batches from %d on were cut", x.EndOffset())
		}
		for offset := range min(x.EndOffset(), 45) {
			if base, err := x.readBase(offset); !reported(err) && base > offset {
				t.Errorf("a fetch of %d skips to %d", offset, base)
			}
			if found, err := x.OffsetForTime(10*int64(offset), x.Written()); !reported(err) && found.Offset != offset {
				t.Errorf("the time of %d gives %d", offset, found.Offset)
			}
		}
	})
}

func BenchmarkRecover(b *testing.B) {
	for label, valueBytes := range map[string]int{"100B": 100, "16KiB": 16 << 10} {
		b.Run(label, func(b *testing.B) {
			f := newFixture(b, nil)
			for f.sizeBytes < 64<<20 {
				f.ok(f.Append(logtest.Batch(valueBytes, int64(f.EndOffset()))))
			}
			f.ok(f.Write())
			b.SetBytes(f.sizeBytes)
			for b.Loop() {
				f.ok(f.restart())
			}
		})
	}
}

func TestACutThatACrashLeftUnsyncedIsSyncedByALaterLife(t *testing.T) {
	for _, restartsAfterTheRoll := range []int{0, 1} {
		f := newFixture(t, func(s *config.Topic) { s.SegmentBytes = 10 * batchBytes })
		f.fill(10)
		f.ok(f.CheckpointNow(nil))
		// All that a life can see of such a cut is a file of the right size.
		f.ok(f.restart())
		f.fill(1)
		for range restartsAfterTheRoll {
			f.ok(f.restart())
		}
		f.ok(f.SyncNow())
		if synced := f.callsOf(disksim.OpSyncNow); !slices.Contains(synced, DataSuffix) {
			t.Errorf("with %d restarts after the roll, only %v were synced", restartsAfterTheRoll, synced)
		}
	}
}
