package checker

import (
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

// A CommittedOffset is the history of one group's offset in one partition. It must not expire or be deleted.
type CommittedOffset struct {
	Name    string
	Commits []Commit
	Fetches []OffsetFetch
	// Log is the token of each commit that the coordinator's log has at the end, had it never been compacted.
	Log []string
	// Lost is the tokens that a loss took from that log, where the settings allowed it.
	Lost []string
}

// A Commit is one attempt. Its Token, which is sent as the metadata, is unique and not empty.
type Commit struct {
	Call, Return Time
	Token        string
	Offset       int64
	// Outcome is Acknowledged, Failed or Unknown.
	Outcome Outcome
	// Transaction, if it is in one, gives it its Outcome and its Return. It is stored where that commits.
	Transaction *Transaction
	// After is then the token of the commit from which its records were read on.
	After string
}

// An OffsetFetch is an answer. Without a commit, its Token is empty and its Offset is -1.
type OffsetFetch struct {
	Call, Return Time
	Token        string
	Offset       int64
	// Fresh says that the answer must be the latest commit. A deposed coordinator may give an older one, unless the fetch was stable.
	Fresh bool
}

// An offsetStep is a commit or a fetch of the commit at a place in the log, counted from 1.
type offsetStep struct {
	place   int
	commits bool
}

func stepOffset(step offsetStep, last int) (ok bool, next int) {
	if step.commits {
		return step.place == last+1, step.place
	}
	return step.place == last, last
}

// checkOffset searches for an order of the commits, which must be the log's, in which each fresh fetch gets the last.
func checkOffset(h *CommittedOffset, s searcher) []Violation {
	f := findings{prefix: h.Name + ": "}
	commits, places := map[string]Commit{"": {Call: math.MinInt64, Offset: -1}}, map[string]int{"": 0}
	for _, c := range h.Commits {
		if _, repeated := commits[c.Token]; repeated {
			f.report(BadHistory, "the token %q is empty or was sent twice", c.Token)
		}
		commits[c.Token] = c
	}
	for i, token := range h.Log {
		if _, sent := commits[token]; !sent {
			f.report(Phantom, "nobody committed %q", token)
		} else if _, repeated := places[token]; repeated && !commits[token].excused() {
			f.report(Duplicate, "the commit %q is stored twice", token)
		}
		places[token] = i + 1
	}
	checkSuccession(h, commits, &f)
	var history []porcupine.Operation
	for _, c := range h.Commits {
		if c.excused() {
			c.Outcome = Unknown
		}
		place, stored := places[c.Token]
		switch lost := slices.Contains(h.Lost, c.Token); {
		case c.Outcome == Failed && (stored || lost):
			f.report(FailedWriteRead, "the commit %q was refused, but is stored", c.Token)
		case stored && (lost || c.Outcome == Unknown): // an unclean election may bring back what another took
			history = append(history, porcupine.Operation{Input: offsetStep{place, true}, Call: int64(c.Call), Return: math.MaxInt64})
		case stored:
			history = append(history, porcupine.Operation{Input: offsetStep{place, true}, Call: int64(c.Call), Return: int64(c.Return)})
		case c.Outcome == Acknowledged && !lost:
			f.report(LostWrite, "the commit %q was acknowledged, but is not stored", c.Token)
		}
	}
	for _, read := range h.Fetches {
		place, stored := places[read.Token]
		switch c, lost := commits[read.Token], slices.Contains(h.Lost, read.Token); {
		case !stored && !lost || c.Call > read.Return:
			f.report(FailedWriteRead, "a fetch gave the commit %q, which was not stored", read.Token)
		case c.Offset != read.Offset:
			f.report(InconsistentOffsets, "the commit %q was of offset %d, but a fetch gave %d", read.Token, c.Offset, read.Offset)
		case read.Fresh && !lost:
			history = append(history, porcupine.Operation{Input: offsetStep{place, false}, Call: int64(read.Call), Return: int64(read.Return)})
		}
	}
	if repeats := len(places) <= len(h.Log); repeats || len(f.violations) > 0 { // a token that is stored twice has no one place
		return f.violations
	}
	switch ok, decided := linearize(s, h.Name, history, 0, stepOffset); {
	case !decided:
		f.report(Undecided, "the search gave up on its commits")
	case !ok:
		f.report(NotLinearizable, "no order explains its commits and the answers to fetches")
	}
	return f.violations
}
