package simtest

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"odradek/sim"
)

// Check runs plans until one breaks a promise, be it Odradek's or the app's. It then fails
// the test with the smallest plan that rapid finds for the same cause.
//
// The app may be nil. It is called before each run, and must carry nothing over from an earlier one.
func Check(t rapid.TB, plans *rapid.Generator[sim.Plan], app func(*sim.App)) {
	t.Helper()
	// Most of what rapid tries while it shrinks comes out as a plan that it has had before.
	failures := map[string]*sim.Failure{}
	var cause string
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.Map(plans, func(p sim.Plan) drawn { return drawn{p} }).Draw(t, "plan").Plan
		failure, known := failures[p.String()]
		if !known {
			failure = sim.Run(p, sim.Options{App: app}).Failure
			if failure != nil || cause != "" {
				failures[p.String()] = failure
			}
		}
		if failure != nil && (cause == "" || cause == failure.Cause) {
			cause = failure.Cause
			t.Fatalf("%s\nsimtest.Replay runs this plan again:\n\n%v", explain(failure), p)
		}
	})
}

// Replay runs the text of one plan, such as Check has printed, and fails the test if it breaks a promise.
func Replay(t rapid.TB, text string, app func(*sim.App)) {
	t.Helper()
	p, err := sim.ParsePlan("plan", text)
	if err != nil {
		t.Fatal(err)
	}
	if failure := sim.Run(p, sim.Options{App: app}).Failure; failure != nil {
		t.Fatal(explain(failure))
	}
}

// drawn keeps rapid's log of a plan to one line.
type drawn struct{ sim.Plan }

func (d drawn) GoString() string { return fmt.Sprint("faults: ", d.Faults()) }

func explain(f *sim.Failure) string {
	var text strings.Builder
	text.WriteString(f.String())
	label := "after"
	for _, strike := range f.Strikes {
		fmt.Fprintf(&text, "  %-10s %s\n", label, strings.TrimSpace(strike.String()))
		label = ""
	}
	return text.String()
}
