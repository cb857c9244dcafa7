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

func TestOutputsAndExitCodes(t *testing.T) {
	failing := writePlan(t, "node 1\nexpect torn-tail")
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
	}
	for _, test := range tests {
		stdout, stderr, code := odradekSim(t, 2, test.args...)
		if code != test.code || !strings.Contains(stdout, test.stdout) || !strings.Contains(stderr, test.stderr) {
			t.Errorf("%v: exit %d, stdout %.300q, stderr %.300q", test.args, code, stdout, stderr)
		}
	}
}
