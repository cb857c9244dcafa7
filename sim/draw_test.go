package sim

import (
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odradek/sim/internal/page"
)

// drawn returns a run's result, and what its page holds.
func drawn(t *testing.T, p Plan, options Options) (Result, *page.Page) {
	t.Helper()
	var file strings.Builder
	result, err := Draw(p, options, &file)
	if err != nil {
		t.Fatal(err)
	}
	packed := regexp.MustCompile(`<script id="data"[^>]*>([^<]*)`).FindStringSubmatch(file.String())[1]
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed)))
	if err != nil {
		t.Fatal(err)
	}
	var content page.Page
	if err := json.NewDecoder(unpacked).Decode(&content); err != nil {
		t.Fatal(err)
	}
	return result, &content
}

// labels lists those of the spans in a lane, less repeats in a row.
func labels(p *page.Page, group, name string) (all []string) {
	for _, lane := range p.Lanes {
		if lane.Group == group && lane.Name == name {
			for span := range slices.Chunk(lane.Spans, 5) {
				all = append(all, p.Texts[span[3]])
			}
		}
	}
	return slices.Compact(all)
}

func planOf(t *testing.T, scenario string, seed uint64) Plan {
	t.Helper()
	s, err := FindScenario(scenario)
	if err != nil {
		t.Fatal(err)
	}
	return s.Plan(seed)
}

func TestDrawingChangesNothing(t *testing.T) {
	for _, scenario := range []string{"swarm-3", "zk-session-loss", "topic-recreated", "unclean-election-loss"} {
		p := planOf(t, scenario, 1)
		var plain, beside strings.Builder
		got, content := drawn(t, p, Options{Trace: &beside})
		if diff := cmp.Diff(Run(p, Options{Trace: &plain}), got); diff != "" || plain.String() != beside.String() {
			t.Errorf("%s: the trace or the result differs: %s", scenario, diff)
		}
		if content.Plan != p.String() || len(content.Trace.Steps) == 0 {
			t.Errorf("%s: the page lacks the plan or the trace", scenario)
		}
	}
}

const leaderCrash = `length 6s
node 1 roles=broker
node 2 roles=broker
node 3 roles=controller
topic orders replicas=1,2
producer every=100ms
at 2s crash node 1 for 1s
at 5s slow node 2 by 5ms for 300ms
`

func TestLanesTellOfAFailover(t *testing.T) {
	_, p := drawn(t, parse(t, leaderCrash), Options{})
	for _, want := range []struct{ group, lane, story string }{
		{"", "steps of the plan", `^crash 1>slow 2$`},
		{"node1", "process", `serving>down: crash>starting>serving`},
		{"node1", "in the cluster", `^fenced`},
		{"node1", "orders-0", `leader · ISR 1,2 · epoch 0>.*out of sync>in sync`},
		{"node2", "orders-0", `^in sync>leader · ISR 2 · epoch 1>leader · ISR 2,1 · epoch 1`},
		{"node2", "network", `^slow node 2 `},
		{"node3", "in the cluster", `^controller$`},
		{"node3", "orders-0", `^$`},
	} {
		if got := strings.Join(labels(p, want.group, want.lane), ">"); !regexp.MustCompile(want.story).MatchString(got) {
			t.Errorf("%s, %s: %s, want %s", want.group, want.lane, got, want.story)
		}
	}
	if p.Healed < micros(5500*time.Millisecond) || p.Healed > micros(6010*time.Millisecond) || p.Findings != nil || p.Drawings != nil {
		t.Errorf("healed at %d, with %v and %d drawings", p.Healed, p.Findings, len(p.Drawings))
	}
}

func TestABrokenPromiseIsMarkedWhereItBroke(t *testing.T) {
	result, p := drawn(t, parse(t, leaderCrash), Options{App: func(a *App) {
		a.Always("nothing happens after 2s", func(State) error {
			if a.Now() < 2*time.Second {
				return nil
			}
			return errors.New("node 1 has left orders-0")
		})
	}})
	want := []page.Finding{{
		Broken: true, Kind: string(BrokenInvariant), Promise: "nothing happens after 2s", Message: "node 1 has left orders-0",
		At: micros(result.Failure.At), Partition: "orders-0", Group: "node1",
	}}
	if diff := cmp.Diff(want, p.Findings); diff != "" || len(p.Drawings) != 1 {
		t.Errorf("%d drawings\n%s", len(p.Drawings), diff)
	}
}

func TestAnAllowedLossIsMarkedAndHasNoOrder(t *testing.T) {
	_, p := drawn(t, planOf(t, "acks-one-loss", 1), Options{})
	if len(p.Findings) == 0 || p.Findings[0].Broken || !strings.Contains(p.Findings[0].Message, "as acks=1 allows") {
		t.Errorf("the findings are %+v", p.Findings)
	}
	if !slices.Contains(p.Texts, string(page.Lost)) || len(p.Drawings) == 0 || !strings.HasPrefix(p.Drawings[0].Caption, "No order explains") {
		t.Error("the page lacks the lost appends, or porcupine's view of them")
	}
}

func TestWhatIsNotYetReplicatedIsNotLost(t *testing.T) {
	p := parse(t, "node 1\nnode 2\nnode 3\ntopic orders replicas=1,2,3\nproducer acks=1 every=50ms\nproducer acks=0 every=50ms\n"+
		"at 2s isolate node 1 port broker for 5s\nat 3s pause node 2,3 for 5s\nat 3s crash node 1 for 5s")
	_, content := drawn(t, p, Options{Until: &Moment{Time: 3500 * time.Millisecond}})
	if !content.Stopped || content.Findings != nil || slices.Contains(content.Texts, string(page.Lost)) {
		t.Errorf("stopped: %t, with the findings %+v", content.Stopped, content.Findings)
	}
}

func TestDrawReportsAWriteThatFails(t *testing.T) {
	reader, writer := io.Pipe()
	_ = reader.Close() // it cannot fail
	if _, err := Draw(parse(t, "length 1s\nnode 1"), Options{}, writer); !errors.Is(err, io.ErrClosedPipe) {
		t.Error(err)
	}
}
