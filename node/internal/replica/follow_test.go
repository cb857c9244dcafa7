package replica

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io/fs"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"odradek/disksim"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
	"odradek/node/internal/wholefile"
)

// stamped is a batch of one record as a leader stores it. Its sequence is its offset.
func stamped(offset kafka.Offset, epoch kafka.LeaderEpoch) record.Batch {
	b := logtest.Batch(1, 0)
	b.SetProducer(1, 2, int32(offset))
	b.SetBaseOffset(offset)
	b.SetLeaderEpoch(epoch)
	return b
}

func (s *shard) replicate(batches int, epoch kafka.LeaderEpoch) {
	s.Follow(s.settings)
	for i, end := 0, s.EndOffset(); i < batches; i++ {
		ok(s.t, s.Replicate(stamped(end+kafka.Offset(i), epoch)))
	}
	ok(s.t, s.Write())
}

func (s *shard) reopen() {
	s.t.Helper()
	var err error
	s.Partition, err = open(s.world, s.settings)
	ok(s.t, err)
}

func (s *shard) send(id kafka.ProducerID, sequence int32) kafka.Code {
	b := logtest.Batch(1, 0)
	b.SetProducer(id, 2, sequence)
	_, err := s.Append(b)
	return codeOf(err)
}

// bytesRead counts from now on.
func (s *shard) bytesRead() *int {
	total := new(int)
	s.disk.Intercept = func(call disksim.Call) error {
		if call.Op == disksim.OpRead {
			*total += call.SizeBytes
		}
		return nil
	}
	return total
}

func TestAFollowerKeepsTheBatchesBeforeABadOne(t *testing.T) {
	with := func(position int, value byte) []byte {
		b := stamped(1, 3)
		b[position] = value
		return b
	}
	for name, test := range map[string]struct {
		second []byte
		code   kafka.Code
	}{
		"a partial header": {stamped(1, 3)[:20], kafka.None},
		"a partial batch":  {stamped(1, 3)[:65], kafka.None},
		"a negative size":  {with(8, 0xff), kafka.CorruptMessage},
		"another magic":    {with(16, 1), kafka.CorruptMessage},
		"a changed record": {with(66, 0xff), kafka.CorruptMessage},
		"a gap":            {stamped(2, 3), kafka.CorruptMessage},
		"a repeat":         {stamped(0, 3), kafka.CorruptMessage},
		"a lower epoch":    {stamped(1, 2), kafka.CorruptMessage},
	} {
		s := newShard(t, logtest.Settings())
		s.Follow(s.settings)
		if err := s.Replicate(append(stamped(0, 3), test.second...)); codeOf(err) != test.code {
			t.Errorf("%s: got %v", name, err)
		}
		ok(t, s.Replicate(stamped(1, 3)))
		if ok(t, s.Write()); !bytes.Equal(s.disk.Files()[firstSegment], append(stamped(0, 3), stamped(1, 3)...)) {
			t.Errorf("%s: the segment is wrong", name)
		}
	}
}

func TestACutSurvivesACrashAtAnyCall(t *testing.T) {
	const old, perSegment = 24, 10
	for _, cut := range []kafka.Offset{0, 5, perSegment, 22} {
		for syncs := range 3 { // of a checkpoint that have ended
			for calls, crashed := 0, true; crashed; calls++ {
				for seed := range uint64(6) {
					settings := logtest.Settings()
					settings.SegmentBytes, settings.IndexIntervalBytes = perSegment*stamped(0, 0).Size(), 100
					disk := disksim.New(rand.NewPCG(seed, uint64(calls)))
					s := newShardOn(t, disk, settings)
					s.replicate(old, 5)
					s.startSync()
					for range syncs {
						s.finishSync()
					}
					safe := min(cut, s.SyncedOffset())
					if crashed = disk.CrashAfter(calls, func() { ok(t, s.Reconcile(5, cut)) }); !crashed {
						safe = cut
					}
					if seed%2 == 0 {
						disk.PowerCut()
					} else {
						disk.Crash()
					}
					s.reopen()
					end := s.EndOffset()
					if end < safe || !crashed && end != cut {
						t.Fatalf("a cut to %d, after %d calls, left %d", cut, calls, end)
					}
					// What a restart has seen gone stays gone.
					s.replicate(1, 5)
					disk.PowerCut()
					if s.reopen(); s.EndOffset() > end+1 || !crashed && strings.Contains(s.world.Logged.String(), "damaged") {
						t.Fatalf("a cut to %d, after %d calls, left %d and then %d: %s", cut, calls, end, s.EndOffset(), &s.world.Logged)
					}
				}
			}
		}
	}
}

func TestASyncThatACutOvertookVouchesForNothing(t *testing.T) {
	for _, result := range []error{nil, fs.ErrNotExist, disksim.ErrFull} {
		s := newShard(t, flushing(1, math.MaxInt64))
		s.replicate(9, 1)
		s.startSync()
		ok(t, s.Reconcile(1, 2))
		s.replicate(9, 2)
		if s.startSync() != nil {
			t.Error("two syncs are in flight")
		}
		s.disk.Settle()
		if err := s.Synced(result); (err != nil) != errors.Is(result, disksim.ErrFull) || s.Flushed() != 2 || s.SyncedOffset() != 2 {
			t.Errorf("after %v: got %v, with %d flushed and %d synced", result, err, s.Flushed(), s.SyncedOffset())
		}
	}
}

func TestACutSpoilsThePinsOfItsBytes(t *testing.T) {
	s := newShard(t, logtest.Settings())
	s.replicate(3, 1)
	slice, err := s.ReadAll(2, 0)
	ok(t, err)
	ok(t, s.Reconcile(1, 2))
	s.replicate(1, 2)
	if _, err := slice.Range.Pin.ReadAt(make([]byte, 1), slice.Range.Position); !errors.Is(err, env.ErrTruncated) {
		t.Errorf("got %v", err)
	}
}

func TestAnEndThatIsNoOffsetCutsNothing(t *testing.T) {
	s := newShard(t, logtest.Settings())
	s.replicate(3, 1)
	if err := s.Reconcile(-1, -1); codeOf(err) != kafka.OffsetOutOfRange || s.EndOffset() != 3 {
		t.Errorf("got %v and the end %d", err, s.EndOffset())
	}
}

func TestACutReadsOnlyAsFarBackAsItMust(t *testing.T) {
	for _, test := range []struct{ cut, between, maxBytes int }{{5, 5000, 20_000}, {40, 0, 50_000}, {40, 500, 150_000}} {
		s := newShard(t, logtest.Settings())
		s.produce(5000)
		sequence := int32(0)
		sendMany := func(batches int) {
			for range batches {
				s.send(1, sequence)
				sequence++
			}
		}
		sendMany(20)
		s.produce(test.between)
		end := s.EndOffset()
		sendMany(test.cut)
		ok(t, s.Close())
		s.reopen()
		read := s.bytesRead()
		ok(t, s.Reconcile(0, end))
		got := []kafka.Code{s.send(1, 14), s.send(1, 15), s.send(1, 21), s.send(1, 20)}
		refused := kafka.OutOfOrderSequenceNumber
		if ok(t, s.Write()); !slices.Equal(got, []kafka.Code{refused, kafka.None, refused, kafka.None}) || s.EndOffset() != end+1 || *read > test.maxBytes {
			t.Errorf("%v: got %v and the end %d, after reading %d bytes", test, got, s.EndOffset(), *read)
		}
	}
}

func TestAHighWatermarkThatLagsCostsNoReadAndNoAllocation(t *testing.T) {
	const lag = 700
	p := start(t, logtest.NewWorld(quietDisk{disksim.New(rand.NewPCG(1, 2))}), logtest.Settings(), 0)
	p.Follow(p.settings)
	b := logtest.Batch(1, 0, 0)
	b.SetLeaderEpoch(1)
	round := func() { // a read of this disk would fail
		end := p.EndOffset()
		b.SetBaseOffset(end)
		err := errors.Join(p.Replicate(b), p.Write(), p.Commit(end-2*lag+1))
		_, errAll := p.ReadAll(p.HighWatermark(), 1<<20)
		_, errRead := p.Read(max(p.HighWatermark()-1, 0), 1<<20)
		if err := errors.Join(err, errAll, errRead); err != nil || p.HighWatermark() != max(end-2*lag, 0) {
			t.Fatalf("got %v and the high watermark %d of %d", err, p.HighWatermark(), end)
		}
	}
	if allocations := testing.AllocsPerRun(10_000, round); allocations != 0 {
		t.Errorf("a round allocates %v times", allocations)
	}
}

func TestAStopSavesAHighWatermarkThatMovedAlone(t *testing.T) {
	s := newShard(t, logtest.Settings())
	s.replicate(5, 1)
	for _, offset := range []kafka.Offset{0, 2, 5} {
		ok(t, s.Commit(offset))
		ok(t, s.Close())
		s.disk.PowerCut()
		if s.reopen(); s.HighWatermark() != offset {
			t.Errorf("got %d, want %d", s.HighWatermark(), offset)
		}
	}
}

func TestARecoveryPointOfVersion1StillOpens(t *testing.T) {
	// Seven batches of producer 1 in leader epoch 0, and an epoch 3 that wrote nothing.
	data, err := hex.DecodeString("" +
		"4f44525000010100000000000000000000000000000000000001000000020000000000000000000000000000000700000000" +
		"000001e30000000000000000000000000000000000000000000000000000000000000000ffffffffffffffff000000000000" +
		"0000000000000000000000000001000000000000000000000000000000002b60b55d00000000000000000000000000000003" +
		"0000000000000007000000000000000100020000000000000000050000000200000002000000000000000200000000000000" +
		"03ffffffffffffffff000000030000000300000000000000030000000000000004ffffffffffffffff000000040000000400" +
		"000000000000040000000000000005ffffffffffffffff000000050000000500000000000000050000000000000006ffffff" +
		"ffffffffff000000060000000600000000000000060000000000000007ffffffffffffffff97699fd8")
	ok(t, err)
	s := newShard(t, logtest.Settings())
	s.replicate(7, 0)
	ok(t, s.Close())
	ok(t, wholefile.Write(s.disk, dir+"/recovery-point", data))
	s.reopen()
	if first, err := s.Append(stamped(2, 0)); first.BaseOffset != 2 || err != nil || s.HighWatermark() != 7 || s.world.Logged.Len() > 0 {
		t.Errorf("got %v, %v and the high watermark %d: %s", first, err, s.HighWatermark(), &s.world.Logged)
	}
	ok(t, s.Replicate(stamped(7, 1)))
	ok(t, s.Reconcile(0, 3))
	if first, err := s.Append(stamped(0, 0)); first.BaseOffset != 0 || err != nil {
		t.Errorf("after a cut, got %v and %v", first, err)
	}
}

func TestARecoveryPointOfVersion2StillOpens(t *testing.T) {
	checkOpens(t, ""+
		"4f44525000020100000000000000000000000000000000000001000000010000000000000000000000000000000700000000"+
		"000001e30000000000000000000000000000000000000000000000000000000000000000ffffffffffffffff000000000000"+
		"0000000000000000000000000001000000000000000000000000000000002b60b55d00000000000000000000000000000000"+
		"0000000400000000000000000000000000000114000000000000000100000000000000000000000000000000070002000000"+
		"000000000000000000000000000000000000000001ffffffffffffffff000200000001000000010000000000000001000000"+
		"0000000002ffffffffffffffff0002000000020000000200000000000000020000000000000003ffffffffffffffff000200"+
		"0000030000000300000000000000030000000000000004ffffffffffffffff00020000000400000004000000000000000400"+
		"00000000000005ffffffffffffffff0002000000050000000500000000000000050000000000000006ffffffffffffffff00"+
		"02000000060000000600000000000000060000000000000007ffffffffffffffff37145a20")
}

func TestARecoveryPointOfVersion3StillOpens(t *testing.T) {
	checkOpens(t, ""+
		"4f44525000030100000000000000000000000000000000000001000000010000000000000000000000000000000700000000"+
		"000001e30000000000000000000000000000000000000000000000000000000000000000ffffffffffffffff000000000000"+
		"0000000000000000000000000001000000000000000000000000000000002b60b55d00000000000000000000000000000000"+
		"0000000400000000000000000000000000000114000000000000000000000000000000000000000000000000000000000000"+
		"0000000000000000000000000000000000000000000000000000ffffffffffffffff00000000000000000000000000000001"+
		"00000000000000000000000000000000070002000000000000000000000000000000000000000000000001ffffffffffffff"+
		"ff0002000000010000000100000000000000010000000000000002ffffffffffffffff000200000002000000020000000000"+
		"0000020000000000000003ffffffffffffffff0002000000030000000300000000000000030000000000000004ffffffffff"+
		"ffffff0002000000040000000400000000000000040000000000000005ffffffffffffffff00020000000500000005000000"+
		"00000000050000000000000006ffffffffffffffff0002000000060000000600000000000000060000000000000007ffffff"+
		"ffffffffff2e2e3e53")
}

// checkOpens takes a recovery point of the same seven batches, four of them committed.
func checkOpens(t *testing.T, recoveryPoint string) {
	data, err := hex.DecodeString(recoveryPoint)
	ok(t, err)
	s := newShard(t, logtest.Settings())
	s.replicate(7, 0)
	ok(t, s.Close())
	ok(t, wholefile.Write(s.disk, dir+"/recovery-point", data))
	s.reopen()
	ok(t, s.DeleteBefore(7))
	if first, err := s.Append(stamped(2, 0)); first.BaseOffset != 2 || err != nil || s.StartOffset() != 4 || s.LastStableOffset() != 4 || strings.Contains(s.world.Logged.String(), "WARN") {
		t.Errorf("got %v, %v and the start %d: %s", first, err, s.StartOffset(), &s.world.Logged)
	}
}

func TestAProducerThatWasTurnedAwayCannotOvertakeItself(t *testing.T) {
	s := newShard(t, logtest.Settings())
	s.produce(1)
	turnAway := func(id kafka.ProducerID, sequence int32) {
		b := logtest.Batch(1, 0)
		b.SetProducer(id, 2, sequence)
		s.TurnAway(b)
	}
	for id := range kafka.ProducerID(maxTurnedAway + 1) {
		turnAway(id, 0)
	}
	turnAway(1000, 4)
	turnAway(1000, 5)
	s.replicate(1, 0)
	const refused = kafka.OutOfOrderSequenceNumber
	got := []kafka.Code{s.send(0, 1), s.send(1000, 5), s.send(1000, 4), s.send(2, 1), s.send(2, 0), s.send(2, 1)}
	if want := []kafka.Code{kafka.None, refused, kafka.None, refused, kafka.None, kafka.None}; !slices.Equal(got, want) || s.turnedAway.index(1) >= 0 {
		t.Errorf("got %v, want %v", got, want)
	}
}
