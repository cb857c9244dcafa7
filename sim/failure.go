package sim

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"odradek/checker"
	"odradek/sim/internal/plan"
)

// A Failure explains the first violation of a run.
type Failure struct {
	Kind checker.Kind `json:"kind"`
	// Promise is what should have been true, and Detail what was.
	Promise string `json:"promise"`
	Detail  string `json:"detail"`
	// Cause is the same for failures that look like one bug. Its wording may change with the code.
	Cause string `json:"cause"`
	// Partition is the one that it is about, if any, such as orders-0.
	Partition string `json:"partition,omitempty"`
	// Record is the one that it is about, if a client's history shows it.
	Record *Record `json:"record,omitempty"`
	// At and Event say when it was found.
	At    time.Duration `json:"at_ns"`
	Event int64         `json:"event"`
	// InHistory says that it was found only when the run was over, in what the clients had been told.
	InHistory bool `json:"in_history,omitempty"`
	// Strikes are the steps that had struck by then, in order.
	Strikes []Strike `json:"strikes,omitempty"`
}

// A Record is one that a client has sent.
type Record struct {
	// Name is how its value begins: a client, and a serial number.
	Name string        `json:"name"`
	Sent time.Duration `json:"sent_ns"`
	// Answered is zero if no answer came.
	Answered time.Duration `json:"answered_ns"`
}

// A Strike is a step of a plan at the moment when it took place.
type Strike struct {
	// Step counts the plan's steps from 0, and Text is that one's line.
	Step int           `json:"step"`
	Text string        `json:"text"`
	At   time.Duration `json:"at_ns"`
	// Nodes are those that its target stood for.
	Nodes []int32 `json:"nodes,omitempty"`
	// Far says that those are of the plan's far cluster.
	Far bool `json:"far,omitempty"`
}

// String tells the failure in a few lines.
func (f *Failure) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "broken promise (%s): %s\n", f.Kind, f.Promise)
	row := func(name, format string, args ...any) {
		fmt.Fprintf(&text, "  %-10s %s\n", name, fmt.Sprintf(format, args...))
	}
	row("what", "%s", f.Detail)
	if f.Partition != "" {
		row("partition", "%s", f.Partition)
	}
	if r := f.Record; r != nil && r.Answered > 0 {
		row("record", "%s, sent at %s and answered at %s", r.Name, seconds(r.Sent), seconds(r.Answered))
	} else if r != nil {
		row("record", "%s, sent at %s and never answered", r.Name, seconds(r.Sent))
	}
	if f.InHistory {
		row("found", "in the clients' history, when the run had ended at %s", seconds(f.At))
	} else if f.Event > 0 {
		row("found", "at %s, in event %d", seconds(f.At), f.Event)
	}
	return text.String()
}

// String is the time, the step, and whom it hit.
func (s Strike) String() string {
	if len(s.Nodes) == 0 {
		return fmt.Sprintf("%11s  %s", seconds(s.At), s.Text)
	}
	return fmt.Sprintf("%11s  %s  # node %s", seconds(s.At), s.Text, idList(s.Nodes))
}

// seconds writes a time as the trace does, in a form that flags and plans take.
func seconds(d time.Duration) string {
	return fmt.Sprintf("%d.%06ds", d/time.Second, d%time.Second/time.Microsecond)
}

func idList(ids []int32) string {
	if len(ids) == 0 {
		return "-"
	}
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ",")
}

var (
	timePrefix    = regexp.MustCompile(`^at [0-9][^ ]*: `)
	partitionName = regexp.MustCompile(`([\w.-]+)-[0-9]+\b`)
	recordName    = regexp.MustCompile(`"(\w+#[0-9]+) `)
)

// explain reads the judges' words, which spares each of their checks a structured report.
func (r *run) explain(v checker.Violation) *Failure {
	f := &Failure{
		Kind: v.Kind, Promise: cmp.Or(r.brokenPromise, Promise(v.Kind)), Detail: timePrefix.ReplaceAllString(v.Message, ""),
		Cause: string(v.Kind), At: r.now(), Event: r.world.Events(), Strikes: r.strikes,
	}
	for _, match := range partitionName.FindAllStringSubmatch(f.Detail, -1) {
		if r.hasTopic(match[1]) {
			f.Partition = match[0]
			break
		}
	}
	if match := recordName.FindStringSubmatch(f.Detail); match != nil {
		f.Record = r.findRecord(match[1])
	}
	switch v.Kind {
	case BrokenInvariant:
		f.Cause += ": " + f.Promise
	case "liveness", "refused", "halt", "logged-error", "panic": // which any number of bugs lead to
		f.Cause += ": " + r.gist(f.Detail)
	}
	f.Detail = strings.TrimPrefix(f.Detail, f.Partition+": ")
	return f
}

func (r *run) hasTopic(name string) bool {
	return plan.IsInternal(name) || slices.ContainsFunc(r.clusters, func(c *cluster) bool {
		return c.plan.Copy(name).Name != "" || slices.ContainsFunc(c.plan.Topics, func(t plan.Topic) bool { return t.Name == name || c.plan.Label(t.Name) == name })
	})
}

// gist is the words of a message that do not vary from run to run: those before its
// first data, less numbers, paths and the names of topics and groups.
func (r *run) gist(message string) string {
	var kept []string
	for word := range strings.FieldsSeq(strings.TrimPrefix(message, stuckPrefix)) {
		if strings.ContainsAny(word, `={["`) {
			break
		}
		name := strings.TrimRight(word, ":,;")
		if !strings.ContainsAny(word, "0123456789/") && !r.hasTopic(name) && !slices.Contains(r.plan.Groups(), name) {
			kept = append(kept, word)
		}
	}
	return strings.TrimRight(strings.Join(kept, " "), ":,;")
}

func (r *run) findRecord(name string) *Record {
	for _, p := range r.workload.History.Partitions {
		for _, a := range p.Appends {
			if slices.ContainsFunc(a.Values, func(value string) bool { return strings.HasPrefix(value, name+" ") }) {
				return &Record{Name: name, Sent: time.Duration(r.oracle.When(a.Call)), Answered: time.Duration(r.oracle.When(a.Return))}
			}
		}
	}
	return nil
}
