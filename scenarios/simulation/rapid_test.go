package simulation

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"odradek/scenarios/internal/rig"
	"odradek/sim"
	"odradek/sim/simtest"
)

// anyPlan draws a cluster and its clients too, so that rapid shrinks those as well.
func anyPlan(t *rapid.T) sim.Plan {
	oneOf := func(lines ...string) string { return rapid.SampledFrom(lines).Draw(t, "line") + "\n" }
	brokers := rapid.SampledFrom([]int{1, 3, 3, 5}).Draw(t, "brokers")
	text := "length 5s\n" + oneOf("set broker.session.timeout.ms=1000 broker.heartbeat.interval.ms=300", "zookeeper")
	for i := range brokers {
		text += fmt.Sprintln("node", i+1)
	}
	text += "set replica.lag.time.max.ms=1000 offsets.topic.num.partitions=1 transaction.state.log.num.partitions=1\n"
	text += fmt.Sprintf("topic orders partitions=2 factor=%d ", min(brokers, 3)) + oneOf("", "min.insync.replicas=2", "flush.messages=1")
	text += oneOf("producer every=300ms", "writer till every=300ms") + oneOf("", "fetcher", "member billing")
	faults := "crash restart pause reset isolate black-hole partition slow jump-clock power-cut wipe lose-logs disk-full fill-disk fail-write fail-sync"
	return simtest.Plans(t, text, strings.Fields(faults)...).Draw(t, "plan")
}

func TestPlansThatRapidDrawsKeepEveryPromise(t *testing.T) {
	if checks := flag.Lookup("rapid.checks"); checks.Value.String() == checks.DefValue && os.Getenv("RAPID_CHECKS") == "" {
		rig.Must(t, flag.Set("rapid.checks", strconv.Itoa(map[bool]int{false: 25, true: 500}[rig.Long])))
	}
	simtest.Check(t, rapid.Custom(anyPlan), nil)
}

func TestAUsersOwnTestFindsAndShrinksItsBug(t *testing.T) {
	m := rig.NewModule(t)
	rig.Must(t, os.CopyFS(m.Dir, os.DirFS("testdata/shop")))
	output, _ := m.Go("test", "-v", "-vet=off", ".", "-rapid.seed=1", "-rapid.checks=20", "-rapid.shrinktime=5m").CombinedOutput()
	said := string(output)
	for _, want := range []string{"--- PASS: TestIdempotentShop", "--- FAIL: TestCarelessShop", "broken promise (invariant): Each confirmed order is stored once."} {
		if !strings.Contains(said, want) {
			t.Fatalf("%q is missing from:\n%s", want, said)
		}
	}
	_, text, _ := strings.Cut(said, "runs this plan again:")
	text, _, _ = strings.Cut(text, "To reproduce")
	if p, err := sim.ParsePlan("", text); err != nil || p.Faults() != 1 {
		t.Errorf("want a plan with one fault, got %v in:\n%s", err, said)
	}
	t.Log(said)
}
