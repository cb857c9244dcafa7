// Package diff is what the three formats share when they ask whether one schema can
// read what another has written: the answer's form, and a walk over two graphs that
// ends however they loop. It imports nothing of Odradek.
package diff

import (
	"fmt"
	"slices"
)

const (
	// maxDifferences is how many are reported.
	maxDifferences = 20
	maxDepth       = 2000
)

// A Difference is one reason why a reader cannot read all that a writer may write.
type Difference struct {
	Type        string // Confluent's name for its kind
	Description string // names the field
}

// Add merges lists, without repeating any and up to a limit.
func Add(to []Difference, more ...Difference) []Difference {
	for _, d := range more {
		if len(to) < maxDifferences && !slices.Contains(to, d) {
			to = append(slices.Clip(to), d)
		}
	}
	return to
}

// One returns a list of one.
func One(kind, format string, args ...any) []Difference {
	return []Difference{{kind, fmt.Sprintf(format, args...)}}
}

// A Budget is the steps that comparisons may still take. After it has run out their answers mean nothing.
type Budget int

// Spend reports whether it has not run out.
func (b *Budget) Spend(steps int) bool {
	*b -= Budget(steps)
	return *b >= 0
}

// A Comparison has what to call the two sides, such as "the new schema" and "version 3".
type Comparison struct {
	Reader, Writer string
	*Budget
}

// A Walk remembers the verdict on each pair of a reader's and a writer's parts.
type Walk[Pair comparable] struct {
	Comparison
	verdicts map[Pair][]Difference
	passed   []Pair
	depth    int
}

// visitSteps is the cost of a visit, where looking at a name is one step.
const visitSteps = 20

// Visit compares a pair once. One that is met again within itself counts as compatible.
// If it then turns out not to be, the verdicts that may rest on that are forgotten.
func (w *Walk[Pair]) Visit(pair Pair, compare func() []Difference) []Difference {
	if w.depth == maxDepth {
		*w.Budget = -1
	}
	if verdict, known := w.verdicts[pair]; !w.Spend(visitSteps) || known {
		return verdict
	}
	if w.verdicts == nil {
		w.verdicts = map[Pair][]Difference{}
	}
	before := len(w.passed)
	w.verdicts[pair] = nil
	w.depth++
	verdict := compare()
	if w.depth--; len(verdict) == 0 {
		w.passed = append(w.passed, pair)
		return nil
	}
	for _, doubtful := range w.passed[before:] {
		delete(w.verdicts, doubtful)
	}
	w.verdicts[pair], w.passed = verdict, w.passed[:before]
	return verdict
}
