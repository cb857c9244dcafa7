package simulation

import (
	"os"
	"path/filepath"
	"testing"

	"odradek/scenarios/internal/rig"
	"odradek/sim"
	"odradek/sim/sweep"
)

func seedsOf(scenario string) uint64 {
	switch swarm := scenario == sim.DefaultScenario; {
	case swarm && rig.Long:
		return 2000
	case swarm || rig.Long:
		return 100
	}
	return 2
}

func TestEveryScenarioKeepsItsPromises(t *testing.T) {
	for _, scenario := range sim.Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			seeds := seedsOf(scenario.Name)
			report := sweep.Run(t.Context(), sweep.Options{Scenario: scenario, First: 1, Seeds: seeds})
			for _, failed := range report.Failed {
				t.Errorf("%v\nreplay: go run ./cmd/odradek sim run --scenario %s --seed %d", failed.Violations, failed.Scenario, failed.Seed)
			}
			if uint64(report.Runs) != seeds {
				t.Errorf("%d of %d seeds ran", report.Runs, seeds)
			}
			if scenario.Name == sim.DefaultScenario {
				checkReach(t, report)
			}
		})
	}
}

// checkReach keeps the swarm from passing because it has grown gentle.
func checkReach(t *testing.T, report sweep.Report) {
	for _, fault := range []string{"crash", "power-cut", "restart", "pause", "reset", "jump-clock"} {
		if report.Faults[fault] == 0 {
			t.Errorf("no seed had the fault %s", fault)
		}
	}
	for _, situation := range []string{
		"crash-in-step", "crash-in-recovery", "crash-in-shutdown", "torn-tail", "records-lost", "batch-retried", "five-retried",
		"batch-abandoned", "batch-refused", "fetcher-diverged", "offset-out-of-range", "topic-recreated",
	} {
		if report.Situations[situation] == 0 {
			t.Errorf("no seed got into the situation %s", situation)
		}
	}
}

func TestEverySavedPlanPasses(t *testing.T) {
	paths, err := filepath.Glob("../plans/*.plan")
	if len(paths) == 0 {
		t.Fatalf("no plans: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			rig.Must(t, err)
			plan, err := sim.ParsePlan(path, string(text))
			rig.Must(t, err)
			if result := sim.Run(plan, sim.Options{}); !result.OK {
				t.Error(result.Violations)
			}
		})
	}
}
