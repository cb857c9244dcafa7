//go:build peers || long

package mutants

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
	"odradek/sim"
	"odradek/sim/sweep"
)

const maxSeeds = 3000

// slice is the mutants that run without the tag long.
var slice = []string{
	"duplicate-detection", "tail-recovery", "truncate-to-hw", "pending-isr",
	"last-replica-standing", "rebooted-replica-aba", "follower-syncs-before-it-fetches", "lazy-quorum-sync",
	"zk-zombie-controller", "zk-late-copy-of-a-write", "cleanup-marker-missed-offline", "cleanup-crash-in-swap",
	"group-coordinator-early-answer", "txn-delayed-end-txn",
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

func (m mutant) scenario(t *testing.T) sim.Scenario {
	name := sim.DefaultScenario
	prefix, _, _ := strings.Cut(m.name, "-")
	if own, ok := map[string]string{"zk": "swarm-zk", "cleanup": "swarm-cleanup", "group": "swarm-groups", "txn": "swarm-txn"}[prefix]; ok {
		name = own
	}
	scenario, err := sim.FindScenario(name)
	rig.Must(t, err)
	return scenario
}

func TestAPlainSweepCatchesEveryMutant(t *testing.T) {
	ran := 0
	for _, m := range mutants {
		if !rig.Long && !slices.Contains(slice, m.name) {
			continue
		}
		ran++
		t.Run(m.name, func(t *testing.T) {
			scenario := m.scenario(t)
			output, exit := exec.Command(build(t, m), "sim", "sweep", "--scenario", scenario.Name, "--seeds", strconv.Itoa(maxSeeds), "--fail-fast", "--json").Output()
			var report sweep.Report
			if err := json.Unmarshal(output, &report); err != nil {
				t.Fatalf("the sweep ended with %v and no report: %v", exit, err)
			}
			if len(report.Failed) == 0 {
				t.Fatalf("it survived %d seeds, so the simulator is too gentle", report.Runs)
			}
			caught := report.Failed[0]
			if intact := sim.Run(scenario.Plan(caught.Seed), sim.Options{}); !intact.OK {
				t.Fatalf("seed %d of %s fails without the mutant too: %v", caught.Seed, scenario.Name, intact.Violations)
			}
			t.Logf("caught by seed %d: %.160s", caught.Seed, caught.Violations[0])
		})
	}
	if ran < len(slice) {
		t.Errorf("only %d of %v are mutants", ran, slice)
	}
}
