package sim

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"odradek/checker"
	"odradek/node/env"
	"odradek/sim/internal/oracle"
	"odradek/sim/internal/page"
	"odradek/sim/internal/plan"
	"odradek/sim/internal/workload"
)

// maxDrawings bounds porcupine's pages within the page.
const maxDrawings = 3

// Draw is [Run], and also writes the run as one HTML page that needs nothing else. The error is that of out.
func Draw(p Plan, options Options, out io.Writer) (Result, error) {
	traced := options.Trace != nil
	if !traced {
		options.Trace = io.Discard
	}
	r := newRun(p.plan, options)
	if !traced {
		r.onLine = nil
	}
	f := newFilm(r)
	result := r.play()
	f.finish(result)
	return result, f.page.Write(out)
}

// A film is a run that is being recorded for its page. It only looks.
type film struct {
	*run
	page *page.Page

	steps, situations *page.Lane
	reels             []*reel // by cluster
	openLinks         []*linkSpans
	otherLinks        *page.Lane // the faults of links that are aimed at no node
}

func newFilm(r *run) *film {
	f := &film{run: r, page: page.New()}
	f.steps, f.situations = f.page.NewLane("", "steps of the plan", page.Pins), f.page.NewLane("", "situations", page.Pins)
	f.otherLinks = f.page.NewLane("", "other links", page.Bars)
	for _, c := range r.clusters {
		f.reels = append(f.reels, newReel(c, f.page))
		arose := c.oracle.OnSituation
		c.oracle.OnSituation = func(s plan.Situation, node int32) {
			look := page.Look{Style: page.Note, Label: string(s)}
			if node > 0 {
				look.Detail = fmt.Sprint(s, ", ", c.plan.Label("node "), node)
			}
			f.situations.Pin(f.moment(), look)
			arose(s, node)
		}
	}
	r.afterEvent = append(r.afterEvent, f.look)
	r.onLine = append(r.onLine, func(who, text string) { f.page.Trace.Add(f.moment(), who, text) })
	return f
}

func (f *film) moment() page.Micros             { return page.At(f.world.Now()) }
func (f *film) when(t checker.Time) page.Micros { return page.At(f.oracle.When(t)) }
func micros(d time.Duration) page.Micros        { return page.At(env.Time(d)) }

func (f *film) finish(result Result) {
	f.look()
	f.testifyAnyway()
	p := f.page
	p.Title, p.Plan, p.End = fmt.Sprintf("%s, seed %d", result.Scenario, result.Seed), f.plan.String(), f.moment()
	p.Facts = []string{
		fmt.Sprint(f.now().Truncate(time.Millisecond), " simulated"), fmt.Sprint(result.Events, " events"),
		fmt.Sprint(result.Operations, " client operations"), "hash " + result.Hash,
	}
	p.Stopped = result.Stopped
	f.pinSteps()
	p.Lanes = append(p.Lanes, f.steps, f.situations, f.otherLinks)
	for _, each := range f.reels {
		each.layOut()
	}
	f.layOutClients()
	for _, v := range result.Violations {
		f.accuse(v, true)
	}
	for _, v := range result.Anomalies {
		f.accuse(v, false)
	}
	for _, history := range f.workload.History.Partitions {
		f.lament(history, result)
	}
	f.drawHistories(result)
	rank := func(name string) int {
		if slices.ContainsFunc(p.Findings, func(finding page.Finding) bool { return finding.Partition == name }) {
			return 0
		} else if strings.HasPrefix(name, "__") {
			return 2
		}
		return 1
	}
	slices.SortStableFunc(p.Partitions, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

func (f *film) pinSteps() {
	for _, s := range f.strikes {
		step := f.plan.Steps[s.Step]
		look := page.Look{Style: page.Fault, Label: string(step.Kind), Detail: s.Text}
		if len(s.Nodes) > 0 {
			look.Label, look.Detail = look.Label+" "+idList(s.Nodes), look.Detail+"\non node "+idList(s.Nodes)
		}
		if step.Kind != plan.Wait && step.Kind != plan.End {
			f.steps.Pin(micros(s.At), look)
		}
	}
}

var nodeName = regexp.MustCompile(`\bnode ?([0-9])\b`)

// accuse marks a violation where the world found it, or else where the record that it names was answered.
func (f *film) accuse(v checker.Violation, broken bool) {
	failure := f.explain(v)
	finding := page.Finding{Broken: broken, Kind: string(v.Kind), Promise: failure.Promise, Message: v.Message, At: page.Nowhen, Partition: failure.Partition}
	if cut := f.world.Failure(); cut != nil && cut.Message == v.Message {
		finding.At, finding.Message = f.moment(), timePrefix.ReplaceAllString(v.Message, "")
	} else if record := failure.Record; record != nil {
		finding.At = micros(max(record.Sent, record.Answered))
	}
	if match := nodeName.FindStringSubmatch(v.Message); match != nil {
		if finding.Group = "node" + match[1]; strings.HasSuffix(v.Message, oracle.InTheFarCluster) {
			finding.Group = f.clusters[1].plan.Label(finding.Group)
		}
	}
	f.page.Findings = append(f.page.Findings, finding)
}

// lament marks the losses and duplicates of a run that has broken no promise.
func (f *film) lament(history *checker.Partition, result Result) {
	add := func(kind string, appends []*checker.Append, what string) {
		if len(appends) > 0 && result.OK {
			f.page.Findings = append(f.page.Findings, page.Finding{
				Kind: kind, At: f.when(max(appends[0].Call, appends[0].Return)), Partition: plainName(history),
				Message: fmt.Sprintf("%s %s. The first is %s.", history.Name, fmt.Sprintf(what, workload.Records(appends)), recordLabel(appends[0].Values[0])),
			})
		}
	}
	d := f.workload.Delivery(history)
	var causes []string
	for _, l := range result.Losses {
		if l.Partition == history.Name && !slices.Contains(causes, l.Cause) {
			causes = append(causes, l.Cause)
		}
	}
	if slices.ContainsFunc(d.Lost, func(a *checker.Append) bool { return a.Outcome == checker.Unknown }) {
		causes = append(causes, "acks=0")
	}
	loss := "lost %d acknowledged records"
	if causes != nil {
		loss += ", as " + strings.Join(causes, " or ") + " allows"
	}
	add("loss", d.Lost, loss)
	add("duplicates", d.Repeated, "has %d records a second time")
}

// drawHistories adds porcupine's view of each history without an order, and of the partitions that findings name.
func (f *film) drawHistories(result Result) {
	p := f.page
	if len(p.Findings) == 0 {
		return
	}
	named := slices.DeleteFunc(slices.Clone(f.workload.History.Partitions), func(history *checker.Partition) bool {
		return !slices.ContainsFunc(p.Findings, func(finding page.Finding) bool { return finding.Partition == plainName(history) })
	})
	drawings := checker.Draw(&f.workload.History, named...)
	for _, linearizable := range []bool{false, true} {
		for _, d := range drawings {
			if d.Linearizable == linearizable && len(p.Drawings) < maxDrawings {
				p.Drawings = append(p.Drawings, page.Porcupine(f.caption(d, result), d.HTML))
			}
		}
	}
	// What names no record is marked where the search for an order got stuck.
	for i := range p.Findings {
		finding := &p.Findings[i]
		if j := slices.IndexFunc(drawings, func(d checker.Drawing) bool { return strings.Contains(finding.Message, d.Name) }); j >= 0 && finding.At == page.Nowhen {
			finding.At = cmp.Or(f.when(drawings[j].Stuck), page.Nowhen)
		}
	}
}

func (f *film) caption(d checker.Drawing, result Result) string {
	if d.Linearizable && result.OK {
		return "The last operations on " + d.Name + ". An order explains all that its clients were told."
	} else if d.Linearizable {
		return "The last operations on " + d.Name + ". An order still explains all that its clients were told: none of them had yet been harmed in a way that offsets show."
	}
	text := fmt.Sprintf("No order explains what the clients were told of %s, by %s. The line follows the longest order, and is red where it cannot go on.",
		d.Name, seconds(time.Duration(f.oracle.When(d.Stuck))))
	mayLose := func(p *checker.Partition) bool {
		return p.Name == d.Name && (len(p.Truncations) > 0 || slices.ContainsFunc(p.Appends, func(a checker.Append) bool { return a.Outcome == checker.Written }))
	}
	if !result.OK && slices.ContainsFunc(f.workload.History.Partitions, mayLose) {
		text += " Losses that the settings allow, as with acks=1, count here too, so this may not be the broken promise."
	}
	return text
}
