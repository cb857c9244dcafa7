package quorum

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"odradek/node/internal/kafka"
	"odradek/node/internal/wholefile"
)

func TestWhatCommittedSurvivesACrashAtAnyCall(t *testing.T) {
	for _, snapshotBytes := range []int64{1, 0} {
		for calls := 1; calls < 80; calls++ {
			w := newWorld(t, uint64(calls), 1, func(o *Options) { o.SnapshotBytes = snapshotBytes })
			v := w.voters[0]
			for range 3 {
				v.doom = calls
				for v.start(); v.life != nil; w.run(w.upTo(2 * w.syncTime)) {
					if w.leader() != nil {
						v.propose()
					}
				}
			}
			w.startAll().settle(time.Second)
		}
	}
}

func TestSnapshotsBoundTheLogAndServeALaggard(t *testing.T) {
	w := newWorld(t, 0, 3, func(o *Options) { o.SnapshotBytes = 500 }).startAll()
	leader := w.settle(time.Second)
	laggard := w.followers()[0]
	w.cut[[2]string{leader.name, laggard.name}] = true
	for range 100 {
		w.commit()
	}
	w.run(100 * time.Millisecond)
	state, _ := leader.life.Snapshot()
	first, _ := leader.life.store.memory.FirstIndex()
	if size, kept := len(leader.disk.Files()[walPath]), leader.life.View().Last-first; size > len(state)+1500 || kept > 25 {
		t.Errorf("%d bytes for a state of %d, and %d entries in memory", size, len(state), kept)
	}
	clear(w.cut)
	if w.settle(3 * time.Second); laggard.life.restores != 1 {
		t.Errorf("%d snapshots were restored", laggard.life.restores)
	}
}

// holding returns a lone voter that is down and has this log.
func holding(t *testing.T, log []byte, adjust ...func(*Options)) *voter {
	t.Helper()
	v := newWorld(t, 0, 1, adjust...).voters[0]
	if v.disk.MkdirAll(metadataDir) != nil || wholefile.Write(v.disk, walPath, log) != nil {
		t.Fatal("an empty disk failed")
	}
	return v
}

func TestAFlippedBitInSyncedDataIsReportedAndNeverCut(t *testing.T) {
	w := newWorld(t, 0, 1).startAll()
	log := w.settle(time.Second).disk.Files()[walPath]
	for position := range len(log) - frameHeaderBytes { // the last frame is empty and unsynced
		damaged := slices.Clone(log)
		damaged[position] ^= 1 << (position % 8)
		v := holding(t, damaged)
		if v.mustHalt(walPath); !slices.Equal(v.disk.Files()[walPath], damaged) {
			t.Fatalf("byte %d: the file was changed", position)
		}
	}
}

func TestAVersion1LogOpensBesideItsOwnDirectory(t *testing.T) {
	log, err := os.ReadFile("testdata/version1.wal")
	if err != nil || !strings.HasPrefix(string(log), walMagic+"\x01") {
		t.Fatal(err)
	}
	beside := func(directory kafka.UUID) *voter {
		return holding(t, log, func(o *Options) { o.Node, o.Voters, o.ClusterID, o.Directory = 1, nil, otherCluster, directory })
	}
	beside(kafka.UUID{2}).mustHalt("another voter")

	v := beside(kafka.UUID{1})
	v.proposals["a topic"] = 3
	for range 2 {
		v.startAll().settle(time.Second)
		v.cutPower()
	}
	if v.cluster != otherCluster || len(v.decisions) != 3 || v.decisions[0].Text != "a topic" {
		t.Errorf("cluster %s has %v", v.cluster, v.decisions)
	}
}
