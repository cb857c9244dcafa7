package sim

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/checker"
)

func parse(t *testing.T, text string) Plan {
	t.Helper()
	p, err := ParsePlan("test", text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func kinds(r Result) (all []checker.Kind) {
	for _, v := range r.Violations {
		all = append(all, v.Kind)
	}
	return all
}

func TestTracingChangesNothing(t *testing.T) {
	p := Scenarios()[0].Plan(1)
	var trace strings.Builder
	if diff := cmp.Diff(Run(p, Options{}), Run(p, Options{Trace: &trace})); diff != "" {
		t.Error(diff)
	}
	if !strings.Contains(trace.String(), "INFO serving") {
		t.Error("the trace lacks the node's log")
	}
}

func TestAFaultLeavesWhatCameBeforeItAlone(t *testing.T) {
	const text = "length 4s\nnode 1 shards=2\ntopic orders\nproducer\nfetcher\n"
	var with, without strings.Builder
	Run(parse(t, text), Options{Trace: &without})
	Run(parse(t, text+"at 3s crash node 1"), Options{Trace: &with})
	before, _, struck := strings.Cut(with.String(), "   3.000000 fault")
	before = before[:strings.LastIndexByte(before, '\n')+1]
	if !struck || !strings.HasPrefix(without.String(), before) {
		t.Error("the runs differ before the fault")
	}
}

func TestRunsThatMustFail(t *testing.T) {
	tests := []struct {
		text string
		want checker.Kind
	}{
		{"node 1\ntopic orders\nproducer\nexpect torn-tail", "unmet-expectation"},
		{"node 1\ntopic orders!", "refused"},
		{"node 1\nnetwork delay=1s\ntopic orders\nadmin timeout=1ms", "liveness"},
	}
	for _, test := range tests {
		if diff := cmp.Diff([]checker.Kind{test.want}, kinds(Run(parse(t, test.text), Options{}))); diff != "" {
			t.Errorf("%s:\n%s", test.text, diff)
		}
	}
}

func BenchmarkSwarm(b *testing.B) {
	for _, name := range []string{"swarm-1", "swarm-3", "swarm-5"} {
		b.Run(name, func(b *testing.B) {
			scenario, err := FindScenario(name)
			if err != nil {
				b.Fatal(err)
			}
			var events int64
			var took []time.Duration
			for b.Loop() {
				start := time.Now()
				events += Run(scenario.Plan(uint64(len(took)+1)), Options{}).Events
				took = append(took, time.Since(start))
			}
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(float64(events)/b.Elapsed().Seconds(), "events/s")
		})
	}
}

func TestASlipInAPlanIsPointedOut(t *testing.T) {
	p := parse(t, "length 2s\nnode 1\nset min.insync.replica=2\ntopic orders\nat 1s pause leader(orders-9) for 1s\nthen crash node 1 for 1s")
	if doubts := p.Doubts(); len(doubts) != 2 || !strings.Contains(doubts[0], "test:3") || !strings.Contains(doubts[1], "no partition orders-9") {
		t.Errorf("the doubts are %q", doubts)
	}
	if r := Run(p, Options{}); len(r.Unstruck) != 1 || r.Situations["broker-fenced"] > 0 {
		t.Errorf("%q never struck, and the situations are %v", r.Unstruck, r.Situations)
	}
}
