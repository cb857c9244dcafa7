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
	"time"

	"odradek/scenarios/internal/rig"
	"odradek/sim"
	"odradek/sim/sweep"
)

const (
	maxSeeds = 3000
	// maxFaults is what the default budget of runs must get every failure down to.
	maxFaults = 5
)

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

// ask runs a command of sim that prints JSON.
func ask[T any](t *testing.T, binary string, args ...string) (answer T) {
	t.Helper()
	output, exit := exec.Command(binary, slices.Concat([]string{"sim"}, args, []string{"--json"})...).Output()
	if err := json.Unmarshal(output, &answer); err != nil {
		t.Fatalf("%v ended with %v and no report: %v", args, exit, err)
	}
	return answer
}

type shrunk struct {
	Plan, File   string
	Runs, Faults int
	FaultsBefore int `json:"faults_before"`
}

func checkShrinking(t *testing.T, binary string, caught sim.Result) {
	start, file := time.Now(), filepath.Join(t.TempDir(), "small.plan")
	small := ask[shrunk](t, binary, "shrink", "--scenario", caught.Scenario, "--seed", strconv.FormatUint(caught.Seed, 10), "--out", file)
	t.Logf("shrunk from %d faults to %d in %d runs and %v", small.FaultsBefore, small.Faults, small.Runs, time.Since(start).Round(time.Second/10))
	checkShrunk(t, binary, small, caught.Failure.Cause)
}

func checkShrunk(t *testing.T, binary string, small shrunk, cause string) {
	plan, err := sim.ParsePlan(small.File, small.Plan)
	rig.Must(t, err)
	if plan.Faults() > maxFaults {
		t.Errorf("more than %d faults are left:\n%s", maxFaults, small.Plan)
	}
	if again := ask[sim.Result](t, binary, "run", "--plan", small.File); again.OK || again.Failure.Cause != cause {
		t.Errorf("the shrunk plan does not fail for the cause %q, but with %v:\n%s", cause, again.Violations, small.Plan)
	}
	if intact := sim.Run(plan, sim.Options{}); !intact.OK {
		t.Errorf("the shrunk plan fails without the mutant too: %v\n%s", intact.Violations, small.Plan)
	}
}

func TestASweepShrinksAFailureOfEachCause(t *testing.T) {
	binary, dir := build(t, mutants[slices.IndexFunc(mutants, func(m mutant) bool { return m.name == "duplicate-detection" })]), t.TempDir()
	report := ask[struct {
		sweep.Report
		Shrunk map[string]shrunk
	}](t, binary, "sweep", "--scenario", "connection-resets", "--seeds", "2", "--out", dir)
	if len(report.Failed) != 2 {
		t.Fatalf("%d runs failed", len(report.Failed))
	}
	for _, c := range report.Causes {
		small := report.Shrunk[c.Cause]
		if filepath.Dir(small.File) != dir {
			t.Fatalf("the plan for %q is in %q", c.Cause, small.File)
		}
		checkShrunk(t, binary, small, c.Cause)
	}
}

func TestASweepNoticesARunThatDependsOnItsProcess(t *testing.T) {
	const file = "../../sim/run.go"
	binary := build(t, mutant{"noise-from-the-process", []edit{
		{file, `"slices"`, `"os"; "slices"`}, {file, "world.New(p.Seed,", "world.New(p.Seed+uint64(os.Getpid()),"},
	}})
	report := ask[sweep.Report](t, binary, "sweep", "--scenario", "gc-pause", "--seeds", "1")
	if len(report.Causes) != 1 || report.Causes[0].Cause != string(sim.Nondeterminism) {
		t.Errorf("the causes are %v", report.Causes)
	}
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
			binary := build(t, m)
			report := ask[sweep.Report](t, binary, "sweep", "--scenario", scenario.Name, "--seeds", strconv.Itoa(maxSeeds), "--fail-fast", "--no-shrink")
			if len(report.Failed) == 0 {
				t.Fatalf("it survived %d seeds, so the simulator is too gentle", report.Runs)
			}
			caught := report.Failed[0]
			if intact := sim.Run(scenario.Plan(caught.Seed), sim.Options{}); !intact.OK {
				t.Fatalf("seed %d of %s fails without the mutant too: %v", caught.Seed, scenario.Name, intact.Violations)
			}
			t.Logf("caught by seed %d: %.160s", caught.Seed, caught.Violations[0])
			if rig.Long {
				checkShrinking(t, binary, caught)
			}
		})
	}
	if ran < len(slice) {
		t.Errorf("only %d of %v are mutants", ran, slice)
	}
}
