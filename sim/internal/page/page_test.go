package page

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestALongTraceKeepsItsEndAndOnlyThoseTexts(t *testing.T) {
	trace := Trace{limit: 8}
	for i := range 21 {
		trace.Add(Micros(10*i), "node1", fmt.Sprint("line ", i))
	}
	var got, want []string
	at := Micros(0)
	for i, step := range trace.Steps {
		at += step
		got = append(got, fmt.Sprintf("%d %s %s", at, trace.Texts[trace.Who[i]], trace.Texts[trace.What[i]]))
	}
	for i := 14; i < 21; i++ {
		want = append(want, fmt.Sprintf("%d node1 line %d", 10*i, i))
	}
	if diff := cmp.Diff(want, got); diff != "" || trace.Dropped != 14 || len(trace.Texts) != 8 {
		t.Errorf("%d dropped, %d texts\n%s", trace.Dropped, len(trace.Texts), diff)
	}
}

func TestALaneShowsOneLookAtATime(t *testing.T) {
	p := New()
	lane := p.NewLane("node1", "process", Bars)
	for at, style := range []Style{Serving, Serving, Down, Blank, Serving} {
		lane.Show(Micros(at), Look{Style: style})
	}
	if diff := cmp.Diff([]int64{0, 2, 0, 1, 1, 2, 1, 2, 1, 1, 4, -1, 0, 1, 1}, lane.Spans); diff != "" {
		t.Errorf("over %q: %s", p.Texts, diff)
	}
}

func TestNoTextOfTheRunIsInTheMarkup(t *testing.T) {
	const text = "</script><img src=x>{{script}}"
	p := New()
	p.Title, p.Plan, p.Findings = text, text, []Finding{{Message: text}}
	p.Lanes = []*Lane{p.NewLane(text, text, Bars)}
	p.Trace.Add(0, text, text)
	var file strings.Builder
	if err := p.Write(&file); err != nil {
		t.Fatal(err)
	}
	for _, unwanted := range []string{"<img", "{{", "://"} {
		if strings.Contains(file.String(), unwanted) {
			t.Errorf("the page contains %q", unwanted)
		}
	}
}
