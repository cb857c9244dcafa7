//go:build peers || long

package mutants

import (
	"encoding/json"
	"flag"
	"path"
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
	// maxSeeds is what two cores sweep in under five minutes.
	maxSeeds = 4000
	// maxFaults is what the default budget of runs must get every failure down to.
	maxFaults = 5
	// stubborn needs a change of leader and then the loss of every candidate. It is allowed twice as many.
	stubborn = "blind-controller-longest-log-beats-latest-epoch"
)

// Shrinking takes several times as long as catching, which the long tier has no room for.
var shrinkAll = flag.Bool("shrink", false, "shrink the failure of every mutant, and not only those of the slice")

// slice is the mutants that run without the tag long.
var slice = []string{
	"duplicate-detection", "tail-recovery", "truncate-to-hw", "pending-isr",
	"last-replica-standing", "rebooted-replica-aba", "follower-syncs-before-it-fetches", "lazy-quorum-sync",
	"zk-zombie-controller", "zk-late-copy-of-a-write", "cleanup-marker-missed-offline", "cleanup-crash-in-swap",
	"group-coordinator-early-answer", "txn-delayed-end-txn", "security-request-made-twice",
	"streams-disk-catches-up", "mirror-translates-offsets",
}

// ask runs a command of sim that prints JSON.
func ask[T any](t *testing.T, odradek program, args ...string) (answer T) {
	t.Helper()
	output, exit := odradek(slices.Concat([]string{"sim"}, args, []string{"--json"})...).Output()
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

func checkShrinking(t *testing.T, odradek program, caught sim.Result) {
	start, file := time.Now(), filepath.Join(t.TempDir(), "small.plan")
	small := ask[shrunk](t, odradek, "shrink", "--scenario", caught.Scenario, "--seed", strconv.FormatUint(caught.Seed, 10), "--out", file)
	t.Logf("shrunk from %d faults to %d in %d runs and %v", small.FaultsBefore, small.Faults, small.Runs, time.Since(start).Round(time.Second/10))
	checkShrunk(t, odradek, small, caught.Failure.Cause)
}

func checkShrunk(t *testing.T, odradek program, small shrunk, cause string) {
	plan, err := sim.ParsePlan(small.File, small.Plan)
	rig.Must(t, err)
	most := maxFaults
	if path.Base(t.Name()) == stubborn {
		most *= 2
	}
	if plan.Faults() > most {
		t.Errorf("more than %d faults are left:\n%s", most, small.Plan)
	}
	if again := ask[sim.Result](t, odradek, "run", "--plan", small.File); again.OK || again.Failure.Cause != cause {
		t.Errorf("the shrunk plan does not fail for the cause %q, but with %v:\n%s", cause, again.Violations, small.Plan)
	}
	if intact := sim.Run(plan, sim.Options{}); !intact.OK {
		t.Errorf("the shrunk plan fails without the mutant too: %v\n%s", intact.Violations, small.Plan)
	}
}

func TestASweepShrinksAFailureOfEachCause(t *testing.T) {
	odradek, dir := mutant{name: "duplicate-detection"}.program(t), t.TempDir()
	report := ask[struct {
		sweep.Report
		Shrunk map[string]shrunk
	}](t, odradek, "sweep", "--scenario", "connection-resets", "--seeds", "2", "--out", dir)
	if len(report.Failed) != 2 {
		t.Fatalf("%d runs failed", len(report.Failed))
	}
	for _, c := range report.Causes {
		small := report.Shrunk[c.Cause]
		if filepath.Dir(small.File) != dir {
			t.Fatalf("the plan for %q is in %q", c.Cause, small.File)
		}
		checkShrunk(t, odradek, small, c.Cause)
	}
}

func TestASweepNoticesARunThatDependsOnItsProcess(t *testing.T) {
	const file = "../../sim/run.go"
	odradek := mutant{"noise-from-the-process", []edit{
		{file, `"slices"`, `"os"; "slices"`}, {file, "world.New(p.Seed,", "world.New(p.Seed+uint64(os.Getpid()),"},
	}}.program(t)
	report := ask[sweep.Report](t, odradek, "sweep", "--scenario", "gc-pause", "--seeds", "1")
	if len(report.Causes) != 1 || report.Causes[0].Cause != string(sim.Nondeterminism) {
		t.Errorf("the causes are %v", report.Causes)
	}
}

// chosen is the mutants that this run tries.
func chosen() []mutant {
	return slices.DeleteFunc(slices.Clone(mutants), func(m mutant) bool { return !rig.Long && !slices.Contains(slice, m.name) })
}

// hunter is the plain swarm, but for the mutants of what runs beside the brokers, and for those that name a scenario.
func (m mutant) hunter() string {
	if scenario, _, named := strings.Cut(m.name, ":"); named {
		return scenario
	}
	if part, _, _ := strings.Cut(m.name, "-"); slices.Contains([]string{"streams", "schemas", "mirror"}, part) {
		return sim.DefaultScenario + "-" + part
	}
	return sim.DefaultScenario
}

func TestAPlainSweepCatchesEveryMutant(t *testing.T) {
	if len(chosen()) < len(slice) {
		t.Errorf("only %d of %v are mutants", len(chosen()), slice)
	}
	for _, m := range chosen() {
		t.Run(m.name, func(t *testing.T) {
			swarm, err := sim.FindScenario(m.hunter())
			rig.Must(t, err)
			odradek, start := m.program(t), time.Now()
			report := ask[sweep.Report](t, odradek, "sweep", "--scenario", swarm.Name, "--seeds", strconv.Itoa(maxSeeds), "--fail-fast", "--no-shrink")
			if len(report.Failed) == 0 {
				t.Fatalf("it survived %d seeds, so the simulator is too gentle", report.Runs)
			}
			caught := report.Failed[0]
			t.Logf("caught by seed %d in %v: %.160s", caught.Seed, time.Since(start).Round(time.Second/10), caught.Violations[0])
			if intact := sim.Run(swarm.Plan(caught.Seed), sim.Options{}); !intact.OK {
				t.Fatalf("seed %d fails without the mutant too: %v", caught.Seed, intact.Violations)
			}
			if *shrinkAll && !strings.Contains(m.name, ":") || rig.Long && slices.Contains(slice, m.name) {
				checkShrinking(t, odradek, caught)
			}
		})
	}
}
