//go:build peers

package page

import (
	"errors"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"odradek/scenarios/internal/rig"
	"odradek/sim"
)

const failover = `length 10s
node 1
node 2
node 3
topic orders replicas=1,2,3
producer every=100ms
fetcher
at 3s crash node 1 for 2s
at 7s pause node 3 for 1s
`

func parse(t *testing.T, text string) sim.Plan {
	t.Helper()
	plan, err := sim.ParsePlan("test", text)
	rig.Must(t, err)
	return plan
}

func TestAReaderExploresARun(t *testing.T) {
	file, result := draw(t, parse(t, failover), sim.Options{})
	b := open(t, file)
	b.shows("verdict", "Promises kept")
	b.shows("facts", result.Hash)
	b.shows("plan", "crash node 1")
	for colour, painted := range map[string]bool{"leader": true, "insync": true, "controller": true, "down": true, "paused": true, "done": true, "lost": false} {
		if count := b.pixels(colour); (count > 100) != painted {
			t.Errorf("%d pixels are %s", count, colour)
		}
	}
	tips := b.tips()
	for _, want := range []string{
		`node1 · process: down by: at 3s crash node 1`, `node2 · orders-0: leader · ISR 2,3 · epoch 1`, `in the cluster: the active controller`,
		`orders-0 offsets at .* node1: high watermark [1-9]`, `producer1: produce .* acknowledged at offset`, `fetcher1: fetch orders-0`,
	} {
		if !regexp.MustCompile(want).MatchString(tips) {
			t.Errorf("no tip matches %#q", want)
		}
	}

	_, whole := b.inView()
	b.Do(chromedp.KeyEvent("+++"))
	from, to := b.inView()
	if from > 3 || to < 3 || to-from > whole/7 || b.pixels("paused") > 0 {
		t.Errorf("zoomed in on the crash, it shows %v to %v of %v", from, to, whole)
	}
	b.Do(chromedp.KeyEvent(kb.ArrowRight), chromedp.DragAndDropXY(800, 300, 400, 300, 4))
	if later, _ := b.inView(); later-from < (to-from)/2 {
		t.Errorf("panned from %v to %v", from, later)
	}
	shift := chromedp.ButtonModifiers(chromedp.ModifierShift)
	for name, gesture := range map[string]chromedp.Action[chromedp.Void]{
		"Shift-drag": chromedp.Steps(chromedp.MouseEvent(chromedp.MousePressed, 300, 300, chromedp.ButtonLeft, shift),
			chromedp.MouseEvent(chromedp.MouseMoved, 500, 300, chromedp.ButtonLeft, shift), chromedp.MouseEvent(chromedp.MouseReleased, 500, 300, chromedp.ButtonLeft)),
		"Ctrl and the wheel": chromedp.MouseEvent(chromedp.MouseWheel, 300, 300, func(p *input.DispatchMouseEventParams) {
			p.Modifiers, p.DeltaX, p.DeltaY = int64(chromedp.ModifierCtrl), 1, -300 // a zero would be left out
		}),
	} {
		b.Do(chromedp.KeyEvent("0"))
		b.Do(gesture)
		if from, to := b.inView(); to-from > whole/2 {
			t.Errorf("%s leaves %v to %v in view", name, from, to)
		}
	}
	b.Do(chromedp.KeyEvent("n"))
	b.shows("moment", "7.000 s")
	b.shows("trace", "pause node 3")
	b.Do(chromedp.KeyEvent("0"), chromedp.SendKeys(chromedp.CSS("#filter"), "fencing"))
	if lines := evaluate[[]string](b, `[...trace.children].map(line => line.textContent)`); len(lines) > 10 || !strings.Contains(lines[0], "fencing a broker") {
		t.Errorf("the filter leaves %q", lines)
	}
	b.Do(chromedp.MouseClickXY(230, 300))
	b.shows("moment", "Trace at 0.")
	if b.Do(chromedp.Click(chromedp.CSS("#partitions button"))); b.pixels("leader") > 0 {
		t.Error("the partition is still shown")
	}
}

func TestALossIsMarkedAndPorcupineDrawsIt(t *testing.T) {
	scenario, err := sim.FindScenario("acks-one-loss")
	rig.Must(t, err)
	file, _ := draw(t, scenario.Plan(1), sim.Options{})
	// The driver sees into a frame only in the page's own process.
	b := open(t, file, chromedp.Flag("disable-site-isolation-trials", true), chromedp.Flag("disable-features", "IsolateSandboxedIframes"))
	b.shows("verdict", "Harm that the settings allow")
	b.shows("findings", "as acks=1 allows")
	if b.pixels("lost") == 0 || b.pixels("zombie") == 0 || !strings.Contains(b.tips(), "and LOST") {
		t.Error("the lanes lack the lost records, or the leader that took them")
	}
	frames, err := chromedp.Run(b.Browser, chromedp.Nodes(chromedp.CSS("iframe")))
	rig.Must(t, err)
	b.Do(chromedp.WaitReady(chromedp.CSS(".linearization-invalid"), chromedp.FromNode(frames[0])))
}

func TestAViolationIsMarkedAndItsWordsStayText(t *testing.T) {
	const markup = `</script><img/src=x/onerror=alert(1)><iframe/src=other.html>{{data}}`
	file, result := draw(t, parse(t, "scenario "+markup+"\n"+failover), sim.Options{App: func(a *sim.App) {
		a.Always("promise "+markup, func(sim.State) error {
			if a.Now() < 3*time.Second {
				return nil
			}
			return errors.New("orders-0 " + markup)
		})
	}})
	b := open(t, file)
	b.shows("verdict", "Promise broken")
	b.shows("findings", "promise "+markup, "orders-0 "+markup)
	b.shows("title", markup)
	b.shows("plan", markup)
	if count := evaluate[int](b, `document.querySelectorAll('img, iframe[src], iframe:not([sandbox])').length`); count > 0 || b.pixels("broken") == 0 {
		t.Errorf("%d elements came from text, and %d pixels mark the violation", count, b.pixels("broken"))
	}
	b.Do(chromedp.Click(chromedp.CSS("#findings button")))
	if from, to := b.inView(); from < 2 || math.Abs(to-result.Failure.At.Seconds()) > 0.001 {
		t.Errorf("the violation is at %v, and %v to %v is in view", result.Failure.At, from, to)
	}
}

func TestARunThatHasHardlyBegunAndADamagedFile(t *testing.T) {
	file, _ := draw(t, parse(t, "node 1"), sim.Options{Until: &sim.Moment{Event: 1}})
	b := open(t, file)
	b.Do(chromedp.KeyEvent("+vnp-0"))
	b.shows("verdict", "not judged")

	page, err := os.ReadFile(file)
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(file, regexp.MustCompile(`(octet-stream">).{8}`).ReplaceAll(page, []byte("$1")), 0o600))
	b.Do(chromedp.Reload())
	b.Await(`verdict.textContent === 'This page cannot be shown'`)
}

// It logs the processor time of each action, and judges no speed.
func TestAMillionEventsMakeNoLargerDocument(t *testing.T) {
	if !rig.Long {
		t.Skip("needs the build tag long")
	}
	file, result := draw(t, parse(t, "length 5m\nnode 1\nnode 2\nnode 3\ntopic orders partitions=6 factor=3\n"+
		"producer every=40ms\nproducer every=100ms acks=1\nfetcher\nat 1m crash node 1 for 20s\nat 3m isolate node 2 for 30s"), sim.Options{})
	info, err := os.Stat(file)
	rig.Must(t, err)
	b := open(t, file)
	t.Logf("%d events in %.1f MB; loading: %v", result.Events, float64(info.Size())/1e6, b.Busy())
	if result.Events < 1_000_000 || b.pixels("lost") == 0 {
		t.Errorf("%d events, and %d pixels of lost records", result.Events, b.pixels("lost"))
	}
	for _, action := range []struct{ name, script string }{
		{"painting the whole run", `onkeydown(new KeyboardEvent('keydown', {key: '0'}))`},
		{"a tip", `lanes.dispatchEvent(new PointerEvent('pointermove', {clientX: 600, clientY: lanes.getBoundingClientRect().bottom - 110}))`},
		{"going to the loss", `findings.firstChild.click()`},
		{"a filter that matches nothing", `filter.value = 'nothing'; filter.oninput()`},
		{"every line", `filter.value = ''; everything.click()`},
	} {
		before := b.Busy()
		evaluate[bool](b, action.script+"; true")
		b.Do()
		t.Logf("%s: %v", action.name, b.Busy()-before)
	}
	b.shows("trace", "orders-")
	if elements := evaluate[int](b, `document.querySelectorAll('*').length`); elements > 2000 {
		t.Errorf("the document has %d elements", elements)
	}
}
