package sim

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/checker"
)

const failover = `
length 3s
node 1
node 2
node 3
set broker.session.timeout.ms=600 broker.heartbeat.interval.ms=200 controller.quorum.election.timeout.ms=400
topic orders partitions=2 replicas=2,3,1
producer every=300ms
at 1s pause leader(orders-0) for 10s
at 1s slow node 1 by 1ms for 10s
`

func traced(p Plan, options Options) (Result, []string) {
	var trace strings.Builder
	options.Trace = &trace
	result := Run(p, options)
	return result, strings.Split(strings.TrimSuffix(trace.String(), "\n"), "\n")
}

func TestWatchingLeavesTheHashAlone(t *testing.T) {
	p := parse(t, failover)
	want, checks := Run(p, Options{}), 0
	got, _ := traced(p, Options{Filter: Filter{Nodes: []int32{2}}, Until: &Moment{Time: time.Hour}, App: func(a *App) {
		count := func(State) error { checks++; return nil }
		a.Always("counted", count)
		a.Eventually("counted", count)
	}})
	if got.State == nil || checks < 50 {
		t.Fatalf("the state is %v after %d checks", got.State, checks)
	}
	got.State = nil
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAFilterKeepsOnlyItsLinesAndTheFaults(t *testing.T) {
	p := parse(t, failover)
	for _, test := range []struct {
		filter     Filter
		keep, drop string
	}{
		{Filter{Nodes: []int32{3}}, " node3/shard-0 ", " node1/shard-0 "},
		{Filter{Partitions: []string{"orders-1"}}, "/orders-1/", "/orders-0/"},
		{Filter{From: time.Second}, " 2.0", "    0.0"},
		{Filter{To: time.Second}, "    0.0", "    1.1"},
	} {
		_, lines := traced(p, Options{Filter: test.filter})
		text := strings.Join(lines, "\n")
		if !strings.Contains(text, test.keep) || strings.Contains(text, test.drop) || !strings.Contains(text, "node2: at 1s pause") {
			t.Errorf("%+v lacks %q or the fault, or has %q", test.filter, test.keep, test.drop)
		}
	}
}

func TestUntilShowsTheClusterOnTheWay(t *testing.T) {
	p := parse(t, failover)
	result, part := traced(p, Options{Until: &Moment{Time: 2900 * time.Millisecond}})
	_, whole := traced(p, Options{})
	if diff := cmp.Diff(whole[:len(part)-1], part[:len(part)-1]); diff != "" || !result.Stopped || !result.OK {
		t.Fatalf("%+v\n%s", result, diff)
	}
	s := *result.State
	orders, _ := s.Partition("orders", 0)
	if s.Nodes[1].Status != "paused" || !s.Nodes[1].Fenced || orders.Leader != 3 || orders.Copies[2].Leader != 2 || len(s.Faults) != 2 {
		t.Errorf("node 2 is not shown as a paused leader that has been replaced:\n%v", s)
	}
	byEvent := *Run(p, Options{Until: &Moment{Event: s.Event}}).State
	byEvent.At = s.At
	if diff := cmp.Diff(s, byEvent); diff != "" {
		t.Errorf("-by time +by event:\n%s", diff)
	}
}

func TestAFailureNamesItsPromiseItsPartitionAndItsFaults(t *testing.T) {
	app := func(a *App) {
		a.Always("Node 3 never leads.", func(s State) error {
			if p, _ := s.Partition("orders", 1); p.Leader == 3 {
				return errors.New("orders-1: it does")
			}
			return nil
		})
	}
	p := parse(t, failover)
	f := Run(p, Options{App: app}).Failure
	want := fmt.Sprintf("broken promise (invariant): Node 3 never leads.\n  what       it does\n  partition  orders-1\n  found      at %s, in event %d\n", seconds(f.At), f.Event)
	if diff := cmp.Diff(want, f.String()); diff != "" || len(f.Strikes) != 2 || f.Strikes[0].Nodes[0] != 2 {
		t.Errorf("%v\n%s", f.Strikes, diff)
	}
	if before := Run(p, Options{App: app, Until: &Moment{Event: f.Event - 1}}); !before.OK {
		t.Errorf("it fails before its event: %v", before.Failure)
	}
}

func TestAFlawInTheHistoryIsTracedToItsRecord(t *testing.T) {
	r := newRun(parse(t, failover).plan, Options{})
	r.play()
	f := r.explain(checker.Violation{Kind: checker.Duplicate, Message: `orders-1: "producer1#3 abc" is at offsets 1 and 2`})
	if record := f.Record; record == nil || record.Name != "producer1#3" || record.Answered <= record.Sent || record.Answered > f.At {
		t.Errorf("the record is %+v", record)
	}
}

func TestACauseIgnoresWhatVariesFromRunToRun(t *testing.T) {
	r := newRun(parse(t, failover).plan, Options{})
	cause := func(message string) string { return r.explain(checker.Violation{Kind: "halt", Message: message}).Cause }
	one := cause("at 1.5s: node1 halted, with the error /disk1/x ends at entry 7: {Term:1}")
	if same, other := cause("at 2m0s: node3 halted, with the error /disk2/y ends at entry 12: {Term:2 Vote}"), cause("at 1.5s: node1 halted, with the error EOF"); one != same || one == other {
		t.Errorf("the causes are %q, %q and %q", one, same, other)
	}
}

func TestAFailureSaysWhetherOnlyTheHistoryShowedIt(t *testing.T) {
	r := newRun(parse(t, "length 2s\nnode 1\ntopic orders\nproducer every=300ms").plan, Options{})
	r.wait(r.plan.Length)
	r.heal()
	r.shutDown()
	r.workload.History.Partitions[0].Appends[0].Offset += 1000
	if f := r.result().Failure; f == nil || !f.InHistory || !strings.Contains(f.String(), "in the clients' history") {
		t.Errorf("a wrong answer gives %+v", f)
	}
	if f := Run(parse(t, "node 1\nexpect torn-tail"), Options{}).Failure; f.InHistory {
		t.Errorf("a missed situation gives %+v", f)
	}
}
