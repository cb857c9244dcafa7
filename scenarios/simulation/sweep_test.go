package simulation

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"testing"

	"odradek/scenarios/internal/rig"
	"odradek/sim"
	"odradek/sim/sweep"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(800) // as odradek sim sweep does: a run leaves little but garbage
	m.Run()
}

func seedsOf(scenario string) uint64 {
	short, long := uint64(2), uint64(50)
	switch scenario {
	case "swarm":
		short, long = 60, 500
	case "swarm-1":
		short, long = 30, 500
	case "swarm-3":
		short, long = 40, 3000
	case "swarm-5":
		short, long = 25, 1500
	case "swarm-cleanup":
		short, long = 25, 1000
	case "swarm-security":
		short, long = 40, 1000
	case "swarm-schemas":
		short, long = 20, 500
	case "swarm-groups":
		short, long = 60, 1000
	case "swarm-txn":
		short, long = 60, 2000
	case "swarm-mirror":
		short, long = 25, 400
	case "swarm-streams":
		short, long = 20, 600
	case "swarm-zk":
		short, long = 50, 10_000
	}
	if rig.Long {
		return long
	}
	return short
}

func TestEveryScenarioKeepsItsPromises(t *testing.T) {
	skipped, reached := 0, map[string]int{}
	for _, scenario := range sim.Scenarios() {
		isSwarm := strings.HasPrefix(scenario.Name, sim.DefaultScenario)
		if isSwarm {
			skipped++
		}
		t.Run(scenario.Name, func(t *testing.T) {
			seeds := seedsOf(scenario.Name)
			report := sweep.Run(t.Context(), sweep.Options{Scenario: scenario, First: 1, Seeds: seeds})
			for _, failed := range report.Failed {
				t.Errorf("%v\nreplay: go run ./cmd/odradek sim run --scenario %s --seed %d", failed.Violations, failed.Scenario, failed.Seed)
			}
			if uint64(report.Runs) != seeds {
				t.Errorf("%d of %d seeds ran", report.Runs, seeds)
			}
			if isSwarm {
				skipped--
				maps.Copy(reached, report.Faults)
				maps.Copy(reached, report.Situations)
			}
		})
	}
	if skipped == 0 { // or -run has left some out
		checkReach(t, reached)
	}
}

// checkReach keeps the swarms from passing because they have grown gentle.
func checkReach(t *testing.T, reached map[string]int) {
	faults := []string{
		"crash", "power-cut", "wipe", "restart", "lose-logs", "pause", "reset", "jump-clock", "fail-sync", "fail-write", "disk-full", "fill-disk", "flip-bit",
		"isolate", "black-hole", "partition", "slow", "reassign", "cancel", "elect", "elect-unclean", "set-min-isr", "delete-records",
		"expire", "drop-write", "evict", "depose", "crash-server", "pause-writer", "crash-writer",
		"pause-streamer", "crash-streamer", "crash-mirror", "pause-mirror", "black-hole-link",
	}
	for _, name := range append(faults, sim.Situations()...) {
		if reached[name] == 0 && name != "last-epoch" { // which takes 32,767 epochs, so only a script gets there
			t.Errorf("no seed of a swarm got to %s", name)
		}
	}
}

func TestTheScenariosThatExpectALossShowIt(t *testing.T) {
	for name, cause := range map[string]string{"acks-one-loss": "acks=1", "unclean-election-loss": "an unclean election"} {
		scenario, err := sim.FindScenario(name)
		rig.Must(t, err)
		if r := sim.Run(scenario.Plan(1), sim.Options{}); !r.OK || len(r.Losses) != 1 || r.Losses[0].Cause != cause {
			t.Errorf("%s has the losses %v and the violations %v", name, r.Losses, r.Violations)
		}
	}
}

func TestOnlyTheOldProtocolLetsALateEndTxnBreakATransaction(t *testing.T) {
	for name, broken := range map[string]bool{"delayed-end-txn-old": true, "delayed-end-txn": false} {
		scenario, err := sim.FindScenario(name)
		rig.Must(t, err)
		if r := sim.Run(scenario.Plan(1), sim.Options{}); !r.OK || len(r.Anomalies) > 0 != broken {
			t.Errorf("%s has the anomalies %v and the violations %v", name, r.Anomalies, r.Violations)
		}
	}
}

func TestEverySavedPlanPasses(t *testing.T) {
	var paths []string
	err := filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".plan" {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("no plans: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			rig.Must(t, err)
			plan, err := sim.ParsePlan(path, string(text))
			rig.Must(t, err)
			if result := sim.Run(plan, sim.Options{}); !result.OK {
				t.Errorf("%vreplay: go run ./cmd/odradek sim run --plan %s", result.Failure, filepath.Join("scenarios/simulation", path))
			}
		})
	}
}
