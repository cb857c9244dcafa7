package checker

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

// drawnOperations is about how many operations a drawing of a partition has.
const drawnOperations = 32

// A Drawing is porcupine's view of a stretch of history.
type Drawing struct {
	Name string
	// Linearizable says that an order explains it. If none does, Stuck is when the
	// first operation returned that the longest order cannot take in.
	Linearizable bool
	Stuck        Time
	// HTML is a whole page, with one script.
	HTML string
}

// Draw returns a drawing of each history in which [Check] finds no order.
//
// It also draws the partitions given, as their clients were told them: with every
// acknowledged append, even one that was lost. That drawing is of the first stretch
// without an order, or else of the last stretch.
func Draw(h *History, partitions ...*Partition) (drawings []Drawing) {
	for _, p := range partitions {
		if told := asTold(p); len(told) > 0 {
			drawings = append(drawings, drawStretch(p.Name, told))
		}
	}
	check(h, searcher{searchBudget, func(d Drawing) {
		if !slices.ContainsFunc(drawings, func(other Drawing) bool { return other.Name == d.Name && !other.Linearizable }) {
			drawings = append(slices.DeleteFunc(drawings, func(other Drawing) bool { return other.Name == d.Name }), d)
		}
	}})
	return drawings
}

// asTold is the operations of a partition that is allowed to lose nothing.
func asTold(p *Partition) []operation {
	strict := *p
	strict.Truncations, strict.Appends = nil, slices.Clone(p.Appends)
	c := &partitionCheck{Partition: &strict}
	if !c.findWriters() || !c.findEras() {
		return nil
	}
	var lost []operation
	for i := range strict.Appends {
		a := &strict.Appends[i]
		if a.Outcome == Written {
			a.Outcome = Acknowledged
		}
		if a.Outcome == Acknowledged && len(a.Values) > 0 && !c.eras[0].holds(Entry{a.Offset, a.Values[0]}) {
			lost = append(lost, operation{call: a.Call, ret: a.Return, end: a.Offset, count: int64(len(a.Values))})
		}
	}
	all := append(c.operations(&c.eras[0]), lost...)
	slices.SortStableFunc(all, func(a, b operation) int { return cmp.Compare(a.end, b.end) })
	return all
}

// drawStretch slides over the operations, half a stretch at a time. Each stretch starts with an append.
func drawStretch(name string, rest []operation) Drawing {
	for {
		history := historyOf(rest[:min(drawnOperations, len(rest))])
		ok, _ := linearize(searcher{budget: searchBudget}, name, history, rest[0].end, (*operation).step)
		next := drawnOperations / 2
		for next < len(rest) && (rest[next].count == 0 || rest[next-1].count > 0 && rest[next-1].end == rest[next].end) {
			next++
		}
		if !ok || len(rest) <= drawnOperations || next == len(rest) {
			return draw(name, history, rest[0].end, (*operation).step)
		}
		rest = rest[next:]
	}
}

func draw[Input any, State comparable](name string, history []porcupine.Operation, start State, step func(Input, State) (bool, State)) Drawing {
	history = inRows(history)
	budget := searchBudget
	model := modelOf(start, step, &budget)
	model.DescribeOperation = func(input, _ any) string { return describe(input) }
	// The page takes a state for HTML, and an operation for text.
	model.DescribeState = func(state any) string { return html.EscapeString(fmt.Sprintf("%+v", state)) }
	result, info := porcupine.CheckOperationsVerbose(model, history, 0)
	d := Drawing{Name: name, Linearizable: result == porcupine.Ok, Stuck: math.MaxInt64}

	var longest []int
	for _, order := range info.PartialLinearizations()[0] {
		if len(order) > len(longest) || len(order) == len(longest) && slices.Compare(order, longest) < 0 {
			longest = order
		}
	}
	for i, o := range history {
		if !slices.Contains(longest, i) {
			d.Stuck = min(d.Stuck, Time(o.Return))
		}
	}
	var page strings.Builder
	budget = math.MaxInt // to replay the orders that were found
	if err := porcupine.Visualize(model, info, &page); err != nil {
		panic(err) // a builder takes all
	}
	d.HTML = page.String()
	return d
}

// inRows puts each operation in the first row that is free, since a client may have several open.
func inRows(history []porcupine.Operation) []porcupine.Operation {
	history = slices.SortedStableFunc(slices.Values(history), func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	var busyUntil []int64
	for i := range history {
		o := &history[i]
		if o.ClientId = slices.IndexFunc(busyUntil, func(until int64) bool { return until < o.Call }); o.ClientId < 0 {
			o.ClientId, busyUntil = len(busyUntil), append(busyUntil, 0)
		}
		busyUntil[o.ClientId] = o.Return
	}
	return history
}

// describe labels the input of any of the models.
func describe(input any) string {
	switch in := input.(type) {
	case *operation:
		switch {
		case in.count > 0:
			return fmt.Sprintf("append %d at %d", in.count, in.end)
		case in.stale:
			return fmt.Sprintf("end ≥ %d", in.end)
		}
		return fmt.Sprintf("end = %d", in.end)
	case offsetStep:
		if in.commits {
			return fmt.Sprintf("commit no. %d", in.place)
		}
		return fmt.Sprintf("fetch gives no. %d", in.place)
	case *TopicChange:
		switch {
		case in == nil:
			return "the last answer has come"
		case in.Delete:
			return "delete " + in.Topic.ID
		case in.Grow:
			return fmt.Sprintf("grow to %d", in.Topic.Partitions)
		}
		return "create " + in.Topic.ID
	case *projection:
		return in.String()
	}
	return fmt.Sprint(input)
}

func (p *projection) String() string {
	words := []string{fmt.Sprintf("session %d:", p.session)}
	for _, w := range p.writes {
		words = append(words, map[ZnodeOp]string{
			CreateZnode: "create", CreateEphemeral: "create ephemeral", SetZnode: "set", DeleteZnode: "delete", CheckZnode: "check", ReapZnode: "expire",
		}[w.Op])
		if w.Version >= 0 && w.Op >= SetZnode && w.Op <= CheckZnode {
			words = append(words, fmt.Sprint("v", w.Version))
		}
	}
	return strings.Join(words, " ") + map[Refusal]string{NoZnode: " → no node", ZnodeExists: " → exists", BadVersion: " → bad version"}[p.refusal]
}
