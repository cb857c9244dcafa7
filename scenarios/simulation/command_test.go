package simulation

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"odradek/scenarios/internal/rig"
	"odradek/sim"
)

// odradekSim runs the command in a process of its own.
func odradekSim(t *testing.T, cores int, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	binary, err := rig.Binary()
	rig.Must(t, err)
	command := exec.Command(binary, append([]string{"sim"}, args...)...)
	var out, errs strings.Builder
	command.Stdout, command.Stderr, command.Env = &out, &errs, append(os.Environ(), "GOMAXPROCS="+strconv.Itoa(cores))
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

func writePlan(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "my.plan")
	rig.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestASeedGivesTheSameRunInEveryProcess(t *testing.T) {
	swarm, err := sim.FindScenario(sim.DefaultScenario)
	rig.Must(t, err)
	seeds := uint64(5)
	if rig.Long {
		seeds = 100
	}
	hashes := map[string]bool{}
	for seed := range seeds {
		want := sim.Run(swarm.Plan(seed), sim.Options{})
		hashes[want.Hash] = true
		number := strconv.FormatUint(seed, 10)
		text, _, _ := odradekSim(t, 1, "plan", "--seed", number)
		for i, args := range [][]string{{"--seed", number}, {"--plan", writePlan(t, text)}} {
			stdout, _, _ := odradekSim(t, i+1, append([]string{"run", "--json"}, args...)...)
			var got sim.Result
			rig.Must(t, json.Unmarshal([]byte(stdout), &got))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%v at GOMAXPROCS=%d:\n%s", args, i+1, diff)
			}
		}
	}
	if uint64(len(hashes)) != seeds {
		t.Errorf("%d seeds gave %d hashes", seeds, len(hashes))
	}
}

// refusedMember breaks a promise without a bug.
const refusedMember = `
node 1
node 2
node 3
set group.min.session.timeout.ms=6000
topic orders
producer
member billing
at 0s jump-clock node 3 by 1s`

func TestAShrunkPlanIsWrittenAndFailsAsItsCommentSays(t *testing.T) {
	file := filepath.Join(t.TempDir(), "small.plan")
	stdout, stderr, code := odradekSim(t, 2, "shrink", "--plan", writePlan(t, refusedMember), "--out", file)
	if code != 0 || !strings.Contains(stdout, "sim run --plan "+file) {
		t.Fatalf("exit %d: %s%s", code, stdout, stderr)
	}
	text, err := os.ReadFile(file)
	rig.Must(t, err)
	plan, err := sim.ParsePlan(file, string(text))
	rig.Must(t, err)
	failure := sim.Run(plan, sim.Options{}).Failure
	if failure == nil || !strings.Contains(string(text), failure.Detail) || strings.Contains(plan.String(), "node 2") || strings.Contains(plan.String(), "producer") {
		t.Errorf("the failure is %v of:\n%s", failure, text)
	}
}

func TestOutputsAndExitCodes(t *testing.T) {
	failing := writePlan(t, "node 1\nexpect torn-tail")
	refused := writePlan(t, refusedMember)
	tests := []struct {
		args           []string
		code           int
		stdout, stderr string
	}{
		{[]string{"list"}, 0, "\ntorn-tail ", ""},
		{[]string{"run", "--scenario", "gc-pause", "--seed", "2"}, 0, "gc-pause seed 2: ok", ""},
		{[]string{"run", "--scenario", "acks-one-loss"}, 0, "as acks=1 allows", ""},
		{[]string{"run", "--trace"}, 0, "node1/main", ""},
		{[]string{"run", "--trace", "--json"}, 0, `"violations":[]`, "node1/main"},
		{[]string{"run", "--plan", failing, "--json"}, 1, `"ok":false`, "broke a promise"},
		{[]string{"run", "--plan", failing, "--seed", "1"}, 2, "", "give --plan alone"},
		{[]string{"run", "--plan", writePlan(t, "node 1\nat once")}, 2, "", "my.plan:2: "},
		{[]string{"run", "--plan", failing + ".missing"}, 2, "", "no such file"},
		{[]string{"run", "--scenario", "picnic"}, 2, "", `"picnic" is not one of [swarm`},
		{[]string{"sweep", "--seeds", "3", "--json"}, 0, `"runs":3,"failed":[]`, ""},
		{[]string{"sweep", "--for", "1ms"}, 0, ", 0 failed", ""},
		{[]string{"sweep", "--seeds", "0"}, 2, "", "above zero"},
		{[]string{"sweep", "--scenario", "gc-pause", "--seeds", "7-8"}, 0, "seeds 7-8, of which 1 repeated in a fresh process", ""},
		{[]string{"sweep", "--scenario", "gc-pause", "--first", "7", "--seeds", "1"}, 0, "never reached (", ""},
		{[]string{"sweep", "--seeds", "500-", "--for", "1ms"}, 0, " sim sweep --scenario swarm --seeds 50", ""},
		{[]string{"sweep", "--seeds", "9-8"}, 2, "", "neither a count nor a range"},
		{[]string{"sweep", "--seeds", "8-9", "--first", "3"}, 2, "", "leave --first out"},
		{[]string{"sweep", "--seeds", "2", "--first", "18446744073709551615"}, 2, "", "past the last seed"},
		{[]string{"run", "--plan", refused}, 1, " sim run --plan " + refused, "broke a promise"},
		{[]string{"run", "--until", "1s"}, 0, "HIGH WATERMARK", ""},
		{[]string{"run", "--until", "soon"}, 2, "", "neither the number of an event nor a time"},
		{[]string{"run", "--node", "1"}, 2, "", "add --trace"},
		{[]string{"run", "--trace", "--partition", "nothing-0"}, 2, "", "the plan has no partition nothing-0"},
		{[]string{"shrink", "--plan", refused}, 0, "# broken promise (refused)", "faults: 0 of 1"},
		{[]string{"shrink", "--plan", refused, "--out", filepath.Join(refused, "x")}, 1, "\nnode 1", "not a directory"},
		{[]string{"shrink", "--plan", refused, "--runs", "0"}, 2, "", "above zero"},
		{[]string{"shrink", "--plan", writePlan(t, "node 1")}, 1, "", "nothing to shrink"},
	}
	for _, test := range tests {
		stdout, stderr, code := odradekSim(t, 2, test.args...)
		if code != test.code || !strings.Contains(stdout, test.stdout) || !strings.Contains(stderr, test.stderr) {
			t.Errorf("%v: exit %d, stdout %.300q, stderr %.300q", test.args, code, stdout, stderr)
		}
	}
}
