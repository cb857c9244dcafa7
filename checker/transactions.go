package checker

import (
	"cmp"
	"slices"
)

// A Transaction is what its producer knows of one. Its appends and commits point to it.
type Transaction struct {
	Name     string
	Producer int64
	// Outcome is Failed unless its commit was asked for, at Call, and may have got through.
	Outcome Outcome
	Call    Time
	// Excuse, if not empty, says why it need not be atomic. [Excused] tells what came of it.
	Excuse string
}

// parts is where the writes of a transaction have ended up, with one example of each.
type parts struct {
	committed, dropped        string // records
	offsetStored, offsetUnset string
}

// Excused returns the anomalies of transactions that [Check] lets pass, the first of each kind.
func Excused(h *History) []Violation { return checkTransactions(h, true) }

// checkTransactions holds those with an excuse, or those without, to the final logs.
func checkTransactions(h *History, excused bool) []Violation {
	var f findings
	var order []*Transaction
	all := map[*Transaction]*parts{}
	of := func(t *Transaction) *parts {
		if all[t] == nil {
			all[t], order = &parts{}, append(order, t)
		}
		return all[t]
	}
	for _, p := range h.Partitions {
		sortAppends(p, of)
	}
	for _, o := range h.Offsets {
		for _, c := range o.Commits {
			switch {
			case c.Transaction == nil:
			case slices.Contains(o.Log, c.Token):
				of(c.Transaction).offsetStored = o.Name
			default:
				of(c.Transaction).offsetUnset = o.Name
			}
		}
	}
	for _, t := range order {
		if (t.Excuse != "") == excused {
			all[t].judge(t, &f)
		}
	}
	return f.violations
}

// sortAppends passes over a record whose transaction is still open.
func sortAppends(p *Partition, of func(*Transaction) *parts) {
	if !slices.ContainsFunc(p.Appends, func(a Append) bool { return a.Transaction != nil }) {
		return
	}
	writers, fates := writersOf(p.Appends), map[string]fate{}
	for offset, fate := range fatesIn(p.Log, writers) {
		fates[p.Log[offset]] = fate
	}
	for _, a := range p.Appends {
		if a.Transaction == nil || len(a.Values) == 0 {
			continue
		}
		switch fate, stored := fates[a.Values[0]]; {
		case !stored || fate == aborted:
			of(a.Transaction).dropped = p.Name
		case fate == committed:
			of(a.Transaction).committed = p.Name
		}
	}
}

func (p *parts) judge(t *Transaction, f *findings) {
	report := func(kind Kind, format string, args ...any) {
		if f.prefix = t.Name + ": "; t.Excuse != "" {
			format, args = format+", as %s allows", append(args, t.Excuse)
		}
		f.report(kind, format, args...)
	}
	kept, lost := cmp.Or(p.committed, p.offsetStored), cmp.Or(p.dropped, p.offsetUnset)
	switch {
	case p.committed != "" && p.dropped != "":
		report(TornTransaction, "a batch in %s is committed, and one in %s is not", p.committed, p.dropped)
	case p.offsetStored != "" && p.offsetUnset != "":
		report(TornTransaction, "%s is committed, and %s is not", p.offsetStored, p.offsetUnset)
	case kept != "" && lost != "":
		report(OffsetsParted, "%s has its part, and %s has not", kept, lost)
	case kept != "" && t.Outcome == Failed:
		report(AbortedRead, "it was given up, but is committed in %s", kept)
	case lost != "" && t.Outcome == Acknowledged:
		report(LostWrite, "its commit was acknowledged, but it is not committed in %s", lost)
	}
}

// checkSuccession requires each transaction to have gone on from the commit before its own.
// Otherwise two have processed the same records.
func checkSuccession(h *CommittedOffset, commits map[string]Commit, f *findings) {
	previous := ""
	for _, token := range h.Log {
		c := commits[token]
		if c.Transaction != nil && c.After != previous && !c.excused() && !commits[c.After].excused() && !commits[previous].excused() {
			f.report(Duplicate, "%s went on from the commit %q, but %q was stored in between", c.Transaction.Name, c.After, previous)
		}
		previous = token
	}
}

func (c Commit) excused() bool { return c.Transaction != nil && c.Transaction.Excuse != "" }
