package checker

import (
	"cmp"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

const (
	// windowOperations is about how many operations one search takes, since
	// porcupine's memory grows with the square of it.
	windowOperations = 512
	// searchBudget is how many steps of the model one search may take.
	searchBudget = 2_000_000
)

// An operation is a step of the model, whose state is the log's end.
type operation struct {
	call, ret Time
	end       int64 // what the operation found
	count     int64 // what it added
	stale     bool  // the true end may have been further on
}

func (o *operation) step(end int64) (ok bool, next int64) {
	return o.end == end || o.stale && o.end < end, end + o.count
}

// operations lists what happened in an era, in the order of the log. The log
// resolves the appends: one that is absent is dropped, and one that is present
// without an acknowledgement may have taken effect at any time since its call.
func (c *partitionCheck) operations(e *era) []operation {
	var all []operation
	// A read across a truncation could belong to either era, so it is left out.
	for _, poll := range c.Polls {
		end := poll.HighWatermark
		if n := len(poll.Entries); n > 0 {
			end = max(end, poll.Entries[n-1].Offset+1)
		}
		if e.contains(poll.Call, poll.Return) {
			all = append(all, operation{call: poll.Call, ret: poll.Return, end: end, stale: true})
		}
	}
	for _, latest := range c.Latests {
		if e.contains(latest.Call, latest.Return) {
			all = append(all, operation{call: latest.Call, ret: latest.Return, end: latest.End, stale: !latest.Fresh})
		}
	}
	last := Time(math.MinInt64) // of the calls so far
	for offset := e.start; offset < int64(len(e.log)); {
		writer := c.writers[e.log[offset]]
		if writer == nil { // a marker, which no client has seen being written
			writer = &Append{Call: last, Values: e.log[offset : offset+1]}
		}
		last = max(last, writer.Call)
		o := operation{call: writer.Call, ret: math.MaxInt64, end: offset, count: int64(len(writer.Values))}
		if writer.Outcome == Acknowledged && writer.Offset == offset && writer.Return > e.aloneFrom && writer.Return < e.aloneTo {
			o.ret = writer.Return
		}
		all = append(all, o)
		offset += o.count
	}
	slices.SortStableFunc(all, func(a, b operation) int { return cmp.Compare(a.end, b.end) })
	return all
}

// checkLinearizable searches the era in windows that each start with an append.
// That loses nothing: offsets fix the order of the windows, so all that earlier
// ones ask of a later one is to wait for their last call. One append stands in
// for them.
func (c *partitionCheck) checkLinearizable(e *era, s searcher) {
	earlier := operation{call: math.MinInt64, ret: math.MaxInt64, end: e.start}
	for rest := c.operations(e); len(rest) > 0; {
		size := min(windowOperations, len(rest))
		for size < len(rest) && rest[size].count == 0 {
			size++
		}
		window := rest[:size]
		rest = rest[size:]

		switch ok, decided := linearize(s, c.Name, historyOf(append([]operation{earlier}, window...)), e.start, (*operation).step); {
		case !decided:
			c.report(Undecided, "the search gave up between offsets %d and %d", window[0].end, window[size-1].end)
			return
		case !ok:
			c.report(NotLinearizable, "no order explains the answers between offsets %d and %d", window[0].end, window[size-1].end)
			return
		}
		for _, o := range window {
			earlier.count += o.count
			if !o.stale {
				earlier.call = max(earlier.call, o.call)
			}
		}
	}
}

func historyOf(operations []operation) []porcupine.Operation {
	history := make([]porcupine.Operation, len(operations))
	for i := range operations {
		o := &operations[i]
		history[i] = porcupine.Operation{Input: o, Call: int64(o.call), Return: int64(o.ret)}
	}
	return history
}

// A searcher says how to search for orders.
type searcher struct {
	budget int // of steps of the model, in each search
	// drawn, if set, gets a drawing of each history that has no order.
	drawn func(Drawing)
}

// linearize has porcupine look for an order of the history with that name.
func linearize[Input any, State comparable](s searcher, name string, history []porcupine.Operation, start State, step func(Input, State) (bool, State)) (ok, decided bool) {
	budget := s.budget
	ok = porcupine.CheckOperations(modelOf(start, step, &budget), history)
	if decided = ok || budget >= 0; decided && !ok && s.drawn != nil {
		s.drawn(draw(name, history, start, step))
	}
	return ok, decided
}

func modelOf[Input any, State comparable](start State, step func(Input, State) (bool, State), budget *int) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return start },
		Step: func(state, input, _ any) (bool, any) {
			// Once every step is refused, the search unwinds by itself.
			if *budget--; *budget < 0 {
				return false, state
			}
			return step(input.(Input), state.(State))
		},
	}
}
