package simtest

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"odradek/node/client"
	"odradek/sim"
)

func setFlag(t *testing.T, name, value string) {
	before := flag.Lookup(name).Value.String()
	if err := flag.Set(name, value); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = flag.Set(name, before) })
}

// A witness notes how a test fails.
type witness struct {
	*testing.T
	said string
}

func (w *witness) Errorf(format string, args ...any) { w.said += fmt.Sprintf(format, args...) }
func (w *witness) Fatal(args ...any)                 { w.Fatalf("%s", fmt.Sprint(args...)) }
func (w *witness) Fatalf(format string, args ...any) { w.Errorf(format, args...); panic(w) }
func (w *witness) Logf(string, ...any)               {}

func failureOf(t *testing.T, test func(rapid.TB)) (said string) {
	w := &witness{T: t}
	defer func() {
		if r := recover(); r != nil && r != w {
			panic(r)
		}
		said = w.said
	}()
	test(w)
	return ""
}

func TestABrokenPromiseIsFoundAndShrunk(t *testing.T) {
	setFlag(t, "rapid.seed", "1")
	setFlag(t, "rapid.nofailfile", "true")
	setFlag(t, "rapid.shrinktime", "1h")
	app := func(a *sim.App) {
		paused := false
		a.Always("The power does not fail after a pause.", func(s sim.State) error {
			if paused = paused || s.Nodes[0].Status == "paused"; paused && s.Nodes[0].Status == "off" {
				return errors.New("it does")
			}
			return nil
		})
	}
	said := failureOf(t, func(t rapid.TB) {
		Check(t, Plans(t, "length 3s\nnode 1", "crash", "reset", "pause", "jump-clock", "power-cut"), app)
	})
	_, text, _ := strings.Cut(said, "runs this plan again:")
	text, _, _ = strings.Cut(text, "To reproduce")
	if p, err := sim.ParsePlan("", text); err != nil || p.Faults() != 2 {
		t.Fatalf("want a plan with two faults, got %v in:\n%s", err, said)
	}
	if again := failureOf(t, func(t rapid.TB) { Replay(t, text, app) }); again == "" || !strings.Contains(said, again) {
		t.Errorf("it said:\n%s\nand a replay says:\n%s", said, again)
	}
	Replay(t, text, nil)
}

func TestEveryFaultIsDrawnIntoAPlanThatParses(t *testing.T) {
	var names []string
	for _, kind := range append(gentleFaults(), append(harshFaults(), "expire")...) {
		names = append(names, string(kind))
	}
	var all strings.Builder
	plans := Plans(t, "zookeeper\nnode 1\nnode 2\ntopic orders partitions=2 # no end of line", names...)
	for seed := range 200 {
		all.WriteString(plans.Example(seed).String())
	}
	for _, word := range append(names, "follower(orders-1)", "when", "on") {
		if !strings.Contains(all.String(), " "+word+" ") {
			t.Errorf("%s was never drawn", word)
		}
	}
}

func TestAWrongCallIsExplained(t *testing.T) {
	for want, test := range map[string]func(rapid.TB){
		`cluster:2: "nod" is not a directive`: func(t rapid.TB) { Plans(t, "node 1\nnod 2") },
		`the fault "expire" is not one of`:    func(t rapid.TB) { Plans(t, "node 1", "expire") },
		"has no room for faults":              func(t rapid.TB) { Plans(t, "length 1ms\nnode 1") },
		"plan: there is no node":              func(t rapid.TB) { Replay(t, "", nil) },
	} {
		if said := failureOf(t, test); !strings.Contains(said, want) {
			t.Errorf("got %q, want %s", said, want)
		}
	}
}

func TestACompactedTopicThatAnApplicationCreatesLosesNothing(t *testing.T) {
	const cluster = "length 3s\nnode 1\nset log.cleaner.backoff.ms=100"
	Replay(t, cluster, func(a *sim.App) {
		table, created, written := client.Partition{Topic: "table"}, false, 0
		a.Client(client.Options{}, 100*time.Millisecond, func(c *client.Client) {
			if created {
				_ = c.Produce(table, []client.Record{{Key: []byte("key"), Value: []byte("value")}}, func(client.Ack) { written++ })
				return
			}
			settings := map[string]string{"cleanup.policy": "compact", "segment.ms": "200", "min.cleanable.dirty.ratio": "0"}
			c.CreateTopic(table.Topic, 1, settings, func(_ client.Topic, err error) { created = created || err == nil })
		})
		a.Eventually("It is written to.", func(sim.State) error {
			if written < 10 {
				return fmt.Errorf("%d times", written)
			}
			return nil
		})
	})
}
