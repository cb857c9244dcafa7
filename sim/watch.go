package sim

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// stopped is the world's failure when it has come to [Options.Until]. It is no violation.
	stopped = "stopped"
	// faultSource is who tells of faults in the trace.
	faultSource = "fault"
)

// A Moment is a place in a run: the end of an event, or if Event is 0 a time.
type Moment struct {
	Event int64
	Time  time.Duration
}

// A Filter narrows a trace. The zero Filter keeps every line.
type Filter struct {
	// Nodes keeps what these do, and what the judges say of them. Faults are kept too.
	Nodes []int32
	// Partitions, such as orders-0, keeps the lines that name one of them. Faults are kept too.
	Partitions []string
	// From and To bound the time. Zero To is the end.
	From, To time.Duration
}

func (s *stage) now() time.Duration { return time.Duration(s.world.Now()) }

// advance is the world's Run, with whatever watches it. It adds no event, so the hash stays.
func (r *run) advance(limit time.Duration, done func() bool) bool {
	if r.until == nil && r.afterEvent == nil {
		return r.world.Run(limit, done)
	}
	byEvent, byTime := r.until != nil && r.until.Event > 0, r.until != nil && r.until.Event <= 0
	if byTime {
		limit = min(limit, max(r.until.Time-r.now(), 0))
	}
	finished := r.world.Run(limit, func() bool {
		r.tellWatchers()
		if byEvent && r.world.Events() >= r.until.Event {
			r.world.Fail(stopped, "as asked")
		}
		return r.world.Failure() != nil || done()
	})
	r.tellWatchers() // of an event that has failed
	if !finished && byTime && r.now() >= r.until.Time {
		r.world.Fail(stopped, "as asked")
	}
	return finished && r.world.Failure() == nil
}

func (r *run) tellWatchers() {
	if r.watched < r.world.Events() {
		r.watched = r.world.Events()
		for _, watcher := range r.afterEvent {
			watcher()
		}
	}
}

// lineSplitter takes the world's trace, a line with each Write, to the run's listeners.
type lineSplitter struct{ *run }

func (s lineSplitter) Write(line []byte) (int, error) {
	_, rest, _ := strings.Cut(strings.TrimSpace(string(line)), " ") // the time
	who, text, _ := strings.Cut(rest, " ")
	// A text keeps its own indentation, after the column of who.
	const whoWidth = 24
	text = text[min(max(whoWidth-len(who), 0), len(text)):]
	for _, listener := range s.onLine {
		listener(who, text)
	}
	return len(line), nil
}

// traceTo returns a listener that writes the lines which a filter keeps, after their event's number.
func (r *run) traceTo(out io.Writer, f Filter) func(who, text string) {
	var hosts, ids, partitions []string
	for _, id := range f.Nodes {
		ids, hosts = append(ids, strconv.Itoa(int(id))), append(hosts, "node"+strconv.Itoa(int(id)))
	}
	for _, name := range f.Partitions {
		dash := max(strings.LastIndexByte(name, '-'), 0)
		partitions = append(partitions, regexp.QuoteMeta(name), regexp.QuoteMeta("{"+name[:dash]+" "+strings.TrimPrefix(name[dash:], "-")))
	}
	ofNodes := regexp.MustCompile(`\b(node ?|leader |ID:)(` + strings.Join(ids, "|") + `)\b`)
	ofPartitions := regexp.MustCompile(`(^|[^\w.-])(` + strings.Join(partitions, "|") + `)($|[^\w-])`)
	return func(who, text string) {
		host, _, _ := strings.Cut(who, "/")
		switch now := r.now(); {
		case now < f.From, f.To > 0 && now > f.To:
			return
		case who == faultSource:
		case len(hosts) > 0 && !slices.Contains(hosts, host) && (who != "sim" || !ofNodes.MatchString(text)):
			return
		case len(partitions) > 0 && !ofPartitions.MatchString(text):
			return
		}
		fmt.Fprintf(out, "%7d %11s %-24s %s\n", r.world.Events(), strings.TrimSuffix(seconds(r.now()), "s"), who, text)
	}
}

// Check says why a filter could match nothing in the runs of a plan.
func (f Filter) Check(p Plan) error {
	for _, id := range f.Nodes {
		if id < 1 || int(id) > len(p.plan.Nodes) {
			return fmt.Errorf("the plan has no node %d; its nodes are 1 to %d", id, len(p.plan.Nodes))
		}
	}
	for _, name := range f.Partitions {
		if err := p.plan.CheckPartition(name); err != nil {
			return err
		}
	}
	if f.From < 0 || f.To < 0 || f.To > 0 && f.To < f.From {
		return fmt.Errorf("there is no time from %v to %v", f.From, f.To)
	}
	return nil
}
