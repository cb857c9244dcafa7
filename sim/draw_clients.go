package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"odradek/checker"
	"odradek/sim/internal/page"
)

// clientLanes turns a history into a lane for each client, or for each kind of call where it names no client.
type clientLanes struct {
	*film
	byName map[string]*page.Lane
}

func (f *film) layOutClients() {
	c, history := clientLanes{f, map[string]*page.Lane{}}, &f.workload.History
	for _, p := range history.Partitions {
		c.addAppends(p)
		c.addReads(p)
	}
	for _, change := range history.Changes {
		verb := "create"
		if change.Delete {
			verb = "delete"
		} else if change.Grow {
			verb = "grow"
		}
		c.addWrite("topic changes", change.Call, change.Return, change.Outcome, verb+" "+change.Topic.Name)
	}
	for _, listing := range history.Listings {
		c.add("topic changes", listing.Call, listing.Return, page.Read, fmt.Sprintf("list: %d topics", len(listing.Topics)))
	}
	for _, o := range history.Offsets {
		for _, commit := range o.Commits {
			c.addWrite("group offsets", commit.Call, commit.Return, commit.Outcome, fmt.Sprintf("commit %d as %s", commit.Offset, o.Name))
		}
		for _, fetch := range o.Fetches {
			c.add("group offsets", fetch.Call, fetch.Return, page.Read, fmt.Sprintf("%s is %d", o.Name, fetch.Offset))
		}
	}
	// Those that write come first, as a loss shows there.
	names := slices.Sorted(maps.Keys(c.byName))
	for _, writes := range []bool{true, false} {
		for _, name := range names {
			if writes == (strings.HasPrefix(name, "producer") || strings.HasPrefix(name, "writer")) {
				f.page.Lanes = append(f.page.Lanes, c.byName[name])
			}
		}
	}
}

// add takes a zero ret for a call that was never answered.
func (c clientLanes) add(name string, call, ret checker.Time, style page.Style, detail string) {
	if c.byName[name] == nil {
		c.byName[name] = c.page.NewLane("clients", name, page.Calls)
	}
	if span := c.byName[name].Begin(c.when(call), page.Look{Style: style, Detail: detail}); ret > 0 {
		c.byName[name].End(span, c.when(ret))
	}
}

// addWrite draws only the call of one whose failure the history does not time.
func (c clientLanes) addWrite(name string, call, ret checker.Time, outcome checker.Outcome, what string) {
	style, words := lookOfOutcome(outcome)
	c.add(name, call, max(ret, call), style, what+": "+words)
}

func lookOfOutcome(outcome checker.Outcome) (page.Style, string) {
	switch outcome {
	case checker.Acknowledged, checker.Written:
		return page.Done, "acknowledged"
	case checker.Failed:
		return page.Refused, "refused"
	default:
		return page.Unsure, "outcome unknown"
	}
}

func (c clientLanes) addAppends(p *checker.Partition) {
	lost := map[*checker.Append]bool{}
	for _, a := range c.workload.Delivery(p).Lost {
		lost[a] = true
	}
	for i := range p.Appends {
		a := &p.Appends[i]
		style, words := lookOfOutcome(a.Outcome)
		if style == page.Done {
			words += fmt.Sprint(" at offset ", a.Offset)
		}
		if a.Resends > 0 {
			words += fmt.Sprintf(", sent %d times", a.Resends+1)
		}
		if a.Transaction != nil {
			words += ", in " + a.Transaction.Name
		}
		if lost[a] {
			style, words = page.Lost, words+", and LOST"
		}
		what := recordLabel(a.Values[0])
		if len(a.Values) > 1 {
			what += fmt.Sprintf(" and %d more", len(a.Values)-1)
		}
		c.add(c.workload.ClientName(a.Client), a.Call, a.Return, style, fmt.Sprintf("produce %s to %s: %s", what, p.Name, words))
	}
}

func (c clientLanes) addReads(p *checker.Partition) {
	// A fetch is drawn at its answer, as it is parked for most of the time before.
	for _, poll := range p.Polls {
		what := "no records"
		if n := len(poll.Entries); n > 0 {
			what = fmt.Sprintf("offsets %d to %d", poll.Entries[0].Offset, poll.Entries[n-1].Offset)
		}
		c.add(c.workload.ClientName(poll.Client), poll.Return, poll.Return, page.Read, fmt.Sprintf("fetch %s: %s, high watermark %d", p.Name, what, poll.HighWatermark))
	}
	for _, latest := range p.Latests {
		c.add("offset lookups", latest.Call, latest.Return, page.Read, fmt.Sprintf("the end of %s is %d", p.Name, latest.End))
	}
}

// plainName leaves out the topic's id.
func plainName(history *checker.Partition) string {
	name, _, _ := strings.Cut(history.Name, " ")
	return name
}

// recordLabel is how a value begins: a client, and a serial number.
func recordLabel(value string) string {
	label, _, _ := strings.Cut(value, " ")
	return fmt.Sprintf("%.40s", label)
}
