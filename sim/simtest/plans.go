package simtest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"odradek/sim"
	"odradek/sim/internal/plan"
)

const (
	maxFaults = 12
	// grain divides the times that are drawn, so that they read well and shrink in few tries.
	grain = 100 * time.Millisecond
	// maxTargets is how many partitions of a topic are aimed at.
	maxTargets = 8
)

// gentleFaults take nothing from a disk. All lists have first what rapid should shrink to.
func gentleFaults() []plan.Kind {
	return []plan.Kind{plan.Crash, plan.Restart, plan.Pause, plan.Reset, plan.Isolate, plan.BlackHole, plan.Partition, plan.Slow, plan.JumpClock}
}

func harshFaults() []plan.Kind {
	return []plan.Kind{plan.PowerCut, plan.Wipe, plan.LoseLogs, plan.DiskFull, plan.FillDisk, plan.FailWrite, plan.FailSync}
}

// Plans draws plans from the text of one: it adds up to 12 faults within its length, and replaces its seed.
//
// Faults names the steps to draw from. The default is those that take nothing from a disk: crash, restart,
// pause, reset, isolate, black-hole, partition, slow, jump-clock and, on ZooKeeper, expire.
// The others are power-cut, wipe, lose-logs, disk-full, fill-disk, fail-write and fail-sync.
// Crash, restart and pause strike the plan's streamers too.
//
// A bad text or name fails the test.
func Plans(t rapid.TB, cluster string, faults ...string) *rapid.Generator[sim.Plan] {
	t.Helper()
	base, err := plan.Parse("cluster", cluster)
	if err != nil {
		t.Fatal(err)
	}
	if base.Length < grain {
		t.Fatalf("cluster: a length of %v has no room for faults", base.Length)
	}
	kinds := gentleFaults()
	if base.OnZooKeeper() {
		kinds = append(kinds, plan.Expire)
	}
	if known := slices.Concat(kinds, harshFaults()); len(faults) > 0 {
		kinds = nil
		for _, name := range faults {
			if kinds = append(kinds, plan.Kind(name)); !slices.Contains(known, plan.Kind(name)) {
				t.Fatalf("the fault %q is not one of %v", name, known)
			}
		}
	}
	steps := rapid.SliceOfN(stepsFor(base, kinds), 0, maxFaults)
	return rapid.Custom(func(t *rapid.T) sim.Plan {
		text := cluster + "\n" + script(steps.Draw(t, "faults")) + fmt.Sprintln("seed", rapid.Uint8().Draw(t, "seed"))
		p, err := sim.ParsePlan("drawn", text)
		if err != nil {
			t.Fatal(err)
		}
		return p
	})
}

// A step has a time even if it follows another, so that it stands alone when rapid takes that away.
type step struct {
	at    time.Duration
	fault string
	cue   string // what it waits for, once the one before has struck
}

func script(steps []step) string {
	var text strings.Builder
	for i, s := range steps {
		if s.cue == "" || i == 0 {
			fmt.Fprintln(&text, "at", s.at, s.fault)
		} else {
			fmt.Fprintln(&text, "then", s.fault, s.cue)
		}
	}
	return text.String()
}

func stepsFor(base *plan.Plan, kinds []plan.Kind) *rapid.Generator[step] {
	targets := rapid.SampledFrom(targetsOf(base))
	// Faults at random times seldom meet in the moments when a cluster is vulnerable.
	cues := []string{"", "", "", "after 100ms"}
	if len(base.Brokers()) > 1 {
		cues = append(cues, "when leader-elected", "when isr-shrank", "when isr-grew")
	}
	if len(base.Streamers) > 0 {
		cues = append(cues, "when txn-opened", "when stream-restored")
	}
	return rapid.Custom(func(t *rapid.T) step {
		kind := rapid.SampledFrom(kinds).Draw(t, "kind")
		s := step{at: grain * time.Duration(rapid.Int64Range(0, int64(base.Length/grain)-1).Draw(t, "at"))}
		s.fault = fmt.Sprintf("%s %s%s", kind, targets.Draw(t, "target"), details(t, kind, targets))
		if kind != plan.FailWrite && kind != plan.FailSync { // which pick their own call
			s.fault += rapid.SampledFrom([]string{"", "", " on write file .log"}).Draw(t, "call")
		}
		if len(base.Streamers) > 0 && slices.Contains([]plan.Kind{plan.Crash, plan.Restart, plan.Pause}, kind) && !rapid.Bool().Draw(t, "of a node") {
			s.fault = fmt.Sprintf("%s streamer %d%s", kind, rapid.IntRange(1, len(base.Streamers)).Draw(t, "streamer"), details(t, kind, targets))
		}
		s.cue = rapid.SampledFrom(cues).Draw(t, "cue")
		return s
	})
}

func targetsOf(base *plan.Plan) (targets []string) {
	for _, topic := range base.Topics {
		for i := range min(topic.Partitions, maxTargets) {
			targets = append(targets, fmt.Sprintf("leader(%s-%d)", topic.Name, i))
			if topic.Factor != 1 && len(base.Brokers()) > 1 {
				targets = append(targets, fmt.Sprintf("follower(%s-%d)", topic.Name, i))
			}
		}
	}
	for i := range base.Nodes {
		targets = append(targets, fmt.Sprint("node ", i+1))
	}
	return append(targets, "controller", "all")
}

func details(t *rapid.T, kind plan.Kind, targets *rapid.Generator[string]) string {
	oneOf := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "detail") }
	// The longest outlast Kafka's default session of 9 seconds.
	lasting := func() string { return " for " + oneOf("100ms", "1s", "3s", "12s") }
	switch kind {
	case plan.Reset, plan.Expire:
		return ""
	case plan.JumpClock:
		return " by " + oneOf("1s", "-1s", "5m", "-5m")
	case plan.Slow:
		return " by " + oneOf("50ms", "300ms", "1s") + lasting()
	case plan.Isolate, plan.BlackHole:
		return lasting() + oneOf("", " way in", " way out")
	case plan.Partition:
		return " from " + oneOf("clients", targets.Draw(t, "peer")) + lasting() + oneOf("", " way in", " way out")
	default:
		return lasting()
	}
}
