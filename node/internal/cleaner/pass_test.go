package cleaner_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/disksim"
	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
)

// filled returns a leader that has, synced, a batch for each word such as "key=value".
// Then comes one that fills a segment, so that all of them can be cleaned.
func filled(t *testing.T, seed uint64, codec record.Codec, words string) *node {
	n := newNode(t, seed, compacted(), config.Cleanup{DedupeBytes: 400, SliceBytes: 256})
	n.Lead(1, n.settings)
	n.write(codec, words)
	return n
}

func (n *node) write(codec record.Codec, words string) {
	for word := range strings.FieldsSeq(words) {
		var entries []entry
		for pair := range strings.SplitSeq(word, ",") {
			key, value, _ := strings.Cut(pair, "=")
			entries = append(entries, entry{Timestamp: n.world.WallMs(), Key: key, Value: value})
		}
		_, err := n.Append(n.build(codec, entries...))
		n.ok(err)
	}
	_, err := n.Append(n.build(record.None, entry{Timestamp: n.world.WallMs(), Key: "end", Value: strings.Repeat(".", 600)}))
	n.ok(errors.Join(err, n.Write(), n.Commit(n.EndOffset())))
	n.Checkpoint()
	n.settle()
	n.replicated = n.EndOffset()
}

func (n *node) expect(want string) {
	n.t.Helper()
	var got []string
	for _, e := range n.entries(n.StartOffset()) {
		if e.Key != "end" {
			got = append(got, fmt.Sprintf("%d:%s=%s", e.Offset, e.Key, e.Value))
		}
	}
	if diff := cmp.Diff(want, strings.Join(got, " ")); diff != "" {
		n.t.Fatal(diff)
	}
}

func (n *node) segments() (count int) {
	for _, path := range n.disk.Paths(dir) {
		if strings.HasSuffix(path, log.DataSuffix) {
			count++
		}
	}
	return count
}

func (n *node) due() bool {
	due, _, err := n.CleaningDue(n.replicated)
	n.ok(err)
	return due
}

func TestEveryCodecSurvivesCleaningWhenAllKeysHaveOneHash(t *testing.T) {
	for codec := record.None; codec <= record.Zstd; codec++ {
		n := filled(t, 1, codec, "a=1,b=1,c=1 ab=1,a=2 d=1,e=1,f=1,g=1,h=1,i=1,j=1 b=,c=2,c=3 h=2")
		n.collide = true
		n.ok(n.pass().Err)
		n.expect("3:ab=1 4:a=2 5:d=1 6:e=1 7:f=1 8:g=1 10:i=1 11:j=1 12:b= 14:c=3 15:h=2")
		if got := record.Batch(n.fetch(12, 0)).Codec(); got != codec {
			t.Errorf("%s has become %s", codec, got)
		}
	}
}

func TestATombstoneWaitsForItsHorizonAndForEveryReplica(t *testing.T) {
	n := filled(t, 1, record.None, "a=1 b=1 a=")
	n.world.Elapsed = time.Hour // the horizon counts from the first cleaning, not from the record
	n.pass()
	n.expect("1:b=1 2:a=")
	if horizon, set := record.Batch(n.fetch(2, 0)).DeleteHorizon(); !set || horizon != n.world.WallMs()+100 {
		t.Errorf("the horizon is %d", horizon)
	}
	for _, step := range []struct {
		wait       time.Duration
		replicated kafka.Offset
		goes       bool
	}{{99 * time.Millisecond, 4, false}, {time.Millisecond, 2, false}, {0, 3, true}} {
		n.world.Elapsed, n.replicated = n.world.Elapsed+step.wait, step.replicated
		due := n.due()
		n.pass()
		if gone := len(n.entries(0)) == 2; due != step.goes || gone != step.goes {
			t.Fatalf("%+v: due is %v and gone %v", step, due, gone)
		}
	}
	if n.due() {
		t.Error("a clean log is due")
	}
}

func TestACopyStartsAfreshWhenItsNextLeaderHasDroppedATombstoneThatItNeeds(t *testing.T) {
	const words = "a=1 b=1 a="
	dirty, clean := filled(t, 1, record.None, words), filled(t, 2, record.None, words)
	clean.pass()
	clean.world.Elapsed += time.Second
	clean.pass()
	m := &model{leader: dirty, follower: newNode(t, 3, compacted(), config.Cleanup{})}
	m.fetch(0)
	m.follower.expect("0:a=1")
	m.leader = clean
	m.catchUp()
	m.follower.expect("1:b=1")
}

func TestCleaningIsDueByRatioAndLags(t *testing.T) {
	n := filled(t, 1, record.None, "a=1 a=2")
	n.settings.MinDirtyMillionths, n.settings.MinCompactionLagMs, n.settings.MaxCompactionLagMs = 1_000_000, 50, 1000
	if due, nextMs, _ := n.CleaningDue(0); due || nextMs != 50 {
		t.Errorf("due is %v, and the next look at %d", due, nextMs)
	}
	n.pass()
	n.expect("0:a=1 1:a=2")
	if n.world.Elapsed = 999 * time.Millisecond; n.due() {
		t.Error("it is due although nothing is more than all dirty")
	}
	if n.settings.MinDirtyMillionths = 999_999; !n.due() {
		t.Error("it is not due by ratio")
	}
	if n.settings.MinDirtyMillionths, n.world.Elapsed = 1_000_000, time.Second; !n.due() || n.pass().End != n.EndOffset() {
		t.Error("max.compaction.lag.ms does not bring the active segment to the cleaner")
	}
}

func manyUpdates() (words string) {
	for i := range 40 {
		words += fmt.Sprintf(" k%d=%d", i%9, i)
	}
	return words
}

const afterManyUpdates = "31:k4=31 32:k5=32 33:k6=33 34:k7=34 35:k8=35 36:k0=36 37:k1=37 38:k2=38 39:k3=39"

func TestSmallSegmentsAreMergedAndFullOnesLeftAlone(t *testing.T) {
	n := filled(t, 1, record.None, manyUpdates())
	before := n.segments()
	n.pass()
	n.pass()
	n.expect(afterManyUpdates)
	if job := n.pass(); before < 6 || n.segments() != 3 || job.RewrittenBytes > 0 {
		t.Errorf("%d segments have become %d, and %d bytes are rewritten for nothing", before, n.segments(), job.RewrittenBytes)
	}
}

func TestACrashAtAnyCallOfAPassLosesNothing(t *testing.T) {
	for calls, crashed := 0, true; crashed; calls++ {
		for seed := range uint64(4) {
			n := filled(t, seed, record.None, manyUpdates())
			crashed = n.disk.CrashAfter(calls, func() { n.pass() })
			if seed%2 == 0 { // the power fails only after a recovery from the page cache
				n.disk.Crash()
				n.start()
			}
			n.disk.PowerCut()
			n.start()
			if got := n.entries(31); len(got) != 10 || n.EndOffset() != 41 {
				t.Fatalf("a crash after %d calls leaves %v", calls, got)
			}
			n.ok(n.pass().Err)
			n.expect(afterManyUpdates)
			n.checkNothingLeft()
		}
	}
}

func TestAFetchInFlightOutlivesItsSegment(t *testing.T) {
	for name, remove := range map[string]func(*node){
		"swap":      func(n *node) { n.pass() },
		"retention": func(n *node) { n.ok(n.DeleteBefore(n.EndOffset())); n.settle() },
	} {
		n := filled(t, 1, record.None, manyUpdates())
		want := n.fetch(0, math.MaxInt32)
		slice, err := n.ReadAll(0, math.MaxInt32)
		n.ok(err)
		before := n.segments()
		if remove(n); n.segments() >= before || !bytes.Equal(n.drain(slice), want) {
			t.Errorf("%s: the segment is still there, or the fetch has changed", name)
		}
	}
}

func TestAPassThatFailsLeavesTheLogInService(t *testing.T) {
	for _, suffix := range []string{".runs", ".log.cleaned", ".timeindex.cleaned"} {
		for _, op := range []disksim.Op{disksim.OpCreate, disksim.OpWrite} {
			n := filled(t, 1, record.None, manyUpdates())
			var failure error
			n.disk.Intercept = func(call disksim.Call) error {
				if call.Op == op && strings.HasSuffix(call.Path, suffix) && failure == nil {
					failure = disksim.ErrFull
					return failure
				}
				return nil
			}
			if job := n.pass(); !errors.Is(job.Err, failure) || failure == nil {
				t.Errorf("%v of %s: got %v, want %v", op, suffix, job.Err, failure)
			}
			n.checkNothingLeft()
			n.ok(n.pass().Err)
			n.expect(afterManyUpdates)
		}
	}
}

func TestAFailedSyncOfAPassIsTheLogs(t *testing.T) {
	n := filled(t, 1, record.None, manyUpdates())
	n.disk.Intercept = func(call disksim.Call) error {
		if call.Op == disksim.OpSync && call.Path == dir {
			return disksim.ErrFull
		}
		return nil
	}
	for n.beginPass(); !n.here || !n.job.Done; {
		n.step()
	}
	if _, err := n.job.Deliver(n.replicated); !errors.Is(err, disksim.ErrFull) {
		t.Errorf("got %v", err)
	}
}

func TestADamagedBatchStopsThePassBeforeAnythingGoes(t *testing.T) {
	n := filled(t, 1, record.None, manyUpdates())
	before := n.SizeBytes()
	n.ok(n.disk.FlipBit(dir+"/00000000000000000000.log", 8*record.HeaderBytes+50))
	if _, damaged := errors.AsType[*log.DamageError](n.pass().Err); !damaged || n.SizeBytes() != before {
		t.Error("the damage goes unnoticed")
	}
}

func TestRetentionTakesWholeCommittedSegmentsOldestFirst(t *testing.T) {
	n := filled(t, 1, record.None, "a=1")
	n.world.Elapsed = time.Second
	n.write(record.None, "b=1") // so there are four segments of one batch
	s, size := n.settings, n.SizeBytes()
	for _, c := range []struct {
		policy    bool
		ms, bytes int64
		end       kafka.Offset
		nextMs    int64
	}{
		{false, 0, 0, 0, math.MaxInt64},
		{true, -1, -1, 0, math.MaxInt64},
		{true, math.MaxInt64, size, 0, math.MaxInt64},
		{true, 1000, -1, 0, 1001},
		{true, 999, -1, 2, 2000},
		{true, -1, size / 2, 2, math.MaxInt64},
		{true, -1, size/2 + 1, 1, math.MaxInt64},
		{true, -1, 0, 4, math.MaxInt64},
	} {
		s.Delete, s.RetentionMs, s.RetentionBytes = c.policy, c.ms, c.bytes
		if end, nextMs := n.Expired(); end != c.end || nextMs != c.nextMs {
			t.Errorf("%+v: got %d and %d", c, end, nextMs)
		}
	}
	_, err := n.Append(n.build(record.None, entry{Key: "uncommitted"}))
	n.ok(errors.Join(err, n.Write()))
	if end, _ := n.Expired(); end != 4 {
		t.Errorf("%d have expired, with the high watermark at 4", end)
	}
	n.ok(errors.Join(n.Commit(5), n.DeleteBefore(5)))
	n.settle()
	n.disk.PowerCut()
	if n.start(); n.StartOffset() != 5 || n.EndOffset() != 5 || n.SizeBytes() != 0 || n.LastEpoch() != 1 || n.segments() != 1 {
		t.Errorf("an expired log runs from %d to %d in epoch %d: %v", n.StartOffset(), n.EndOffset(), n.LastEpoch(), n.disk.Paths(dir))
	}
}

func TestAThinnedLogOpensWithoutItsRecoveryPoint(t *testing.T) {
	n := filled(t, 1, record.None, manyUpdates())
	n.ok(n.DeleteBefore(10))
	n.pass()
	n.ok(n.Close())
	n.disk.Crash()
	n.disk.Erase(dir + "/recovery-point")
	n.disk.Erase(dir + "/synced-end")
	n.start()
	n.expect(afterManyUpdates)
	if slices.Contains(n.disk.Paths(dir), dir+"/00000000000000000000.log") {
		t.Error("the first segment is still there")
	}
}
