package quorum

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"odradek/disksim"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

const walPath = "/data/meta/" + walName

// A life is one run of a voter.
type life struct {
	*Quorum
	disk      *disksim.Disk
	committed []string
	position  metadata.Position
}

func newDisk(seed uint64) *disksim.Disk {
	disk := disksim.New(rand.NewPCG(seed, 0))
	if disk.MkdirAll("/data") != nil || disk.SyncNow("/") != nil {
		panic("an empty disk failed")
	}
	return disk
}

func (l *life) begin(directory kafka.UUID) (err error) {
	if l.Quorum, err = Open(&env.Env{Disk: l.disk, Log: slog.New(slog.DiscardHandler)}, "/data/meta", 1, directory); err != nil {
		return err
	}
	return l.settle()
}

// settle runs until no sync is pending.
func (l *life) settle() error {
	for {
		err := l.Advance(func(at metadata.Position, data []byte) error {
			l.committed, l.position = append(l.committed, string(data)), at
			return nil
		})
		events := l.disk.Settle()
		if err != nil || len(events) == 0 {
			return err
		}
		if err := l.Synced(events[0].Err); err != nil {
			return err
		}
	}
}

// commit proposes decisions together, and checks that they land where Propose said.
func (l *life) commit(decisions ...string) (err error) {
	var at metadata.Position
	for _, d := range decisions {
		if at, err = l.Propose([]byte(d)); err != nil {
			return err
		}
	}
	if err := l.settle(); err != nil || at != l.position {
		return fmt.Errorf("proposed at %d and committed at %d: %w", at, l.position, err)
	}
	return nil
}

func TestWhatCommittedSurvivesAnyCrash(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		disk := newDisk(rapid.Uint64().Draw(t, "seed"))
		var promised []string
		for round := range 6 {
			l := &life{disk: disk}
			disk.CrashAfter(rapid.IntRange(0, 40).Draw(t, "calls"), func() {
				if err := l.begin(kafka.UUID{1}); err != nil || !l.Leading() {
					t.Fatalf("does not lead: %v", err)
				}
				if len(l.committed) < len(promised) || !slices.Equal(l.committed[:len(promised)], promised) {
					t.Fatalf("replayed %.9q after committing %.9q", l.committed, promised)
				}
				for i := range 5 {
					if err := l.commit(fmt.Sprint(round, i), strings.Repeat("x", 700)); err != nil {
						t.Fatal(err)
					}
				}
			})
			if len(l.committed) > len(promised) {
				promised = l.committed
			}
			if rapid.Bool().Draw(t, "power cut") {
				disk.PowerCut()
			} else {
				disk.Crash()
			}
		}
	})
}

func committedOnce(t *testing.T) *disksim.Disk {
	t.Helper()
	l := &life{disk: newDisk(1)}
	if err := l.begin(kafka.UUID{1}); err != nil {
		t.Fatal(err)
	}
	if err := l.commit("a topic"); err != nil {
		t.Fatal(err)
	}
	l.disk.Crash()
	return l.disk
}

func TestAFlippedBitInSyncedDataIsReportedAndNeverCut(t *testing.T) {
	size := len(committedOnce(t).Files()[walPath])
	for position := range size - frameHeaderBytes { // the last frame is empty and unsynced
		l := &life{disk: committedOnce(t)}
		if err := l.disk.FlipBit(walPath, int64(position*8+position%8)); err != nil {
			t.Fatal(err)
		}
		if err := l.begin(kafka.UUID{1}); err == nil || !strings.Contains(err.Error(), walPath) || len(l.disk.Files()[walPath]) != size {
			t.Fatalf("byte %d: replayed %q, with the error %v", position, l.committed, err)
		}
	}
}

func TestTheLogOfAnotherVoterIsRefused(t *testing.T) {
	if err := (&life{disk: committedOnce(t)}).begin(kafka.UUID{2}); err == nil || !strings.Contains(err.Error(), "another voter") {
		t.Error(err)
	}
}
