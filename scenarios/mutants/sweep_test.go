//go:build peers || long

package mutants

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"odradek/scenarios/internal/rig"
	"odradek/sim/sweep"
)

// maxSeeds is no more than scenarios/simulation runs without a mutant, so a
// failure here is the mutant's.
const maxSeeds = 2000

// slice is the mutants that run without the tag long.
var slice = []string{
	"duplicate-detection", "tail-recovery", "truncate-to-hw", "pending-isr",
	"last-replica-standing", "rebooted-replica-aba", "follower-syncs-before-it-fetches", "lazy-quorum-sync",
}

// build returns the path of an odradek with the mutant in it.
func build(t *testing.T, m mutant) string {
	sources, err := m.apply()
	rig.Must(t, err)
	dir := t.TempDir()
	replace := map[string]string{}
	for path, source := range sources {
		replace[path] = filepath.Join(dir, strconv.Itoa(len(replace))+".go")
		rig.Must(t, os.WriteFile(replace[path], []byte(source), 0o600))
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	rig.Must(t, err)
	overlay, binary := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "odradek")
	rig.Must(t, os.WriteFile(overlay, text, 0o600))
	_, err = rig.Output(exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-overlay", overlay, "-o", binary, "odradek/cmd/odradek"))
	rig.Must(t, err)
	return binary
}

func TestAPlainSweepCatchesEveryMutant(t *testing.T) {
	ran := 0
	for _, m := range mutants {
		if !rig.Long && !slices.Contains(slice, m.name) {
			continue
		}
		ran++
		t.Run(m.name, func(t *testing.T) {
			output, exit := exec.Command(build(t, m), "sim", "sweep", "--seeds", strconv.Itoa(maxSeeds), "--fail-fast", "--json").Output()
			var report sweep.Report
			if err := json.Unmarshal(output, &report); err != nil {
				t.Fatalf("the sweep ended with %v and no report: %v", exit, err)
			}
			if len(report.Failed) == 0 {
				t.Fatalf("it survived %d seeds, so the simulator is too gentle", report.Runs)
			}
			t.Logf("caught by seed %d: %.160s", report.Failed[0].Seed, report.Failed[0].Violations[0])
		})
	}
	if ran < len(slice) {
		t.Errorf("only %d of %v are mutants", ran, slice)
	}
}
