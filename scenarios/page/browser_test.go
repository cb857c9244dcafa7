//go:build peers

package page

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"odradek/scenarios/internal/rig"
	"odradek/sim"
)

// patience ends a hang, and judges no speed.
const patience = 3 * time.Minute

// A tab is a browser with one page open.
type tab struct {
	*testing.T
	ctx  context.Context
	file string

	mutex      sync.Mutex
	complaints []string
	listening  bool // it has heard the request for the page itself
}

func draw(t *testing.T, plan sim.Plan, options sim.Options) (file string, result sim.Result) {
	t.Helper()
	rig.Need(t, rig.Chromium)
	var page strings.Builder
	result, err := sim.Draw(plan, options, &page)
	rig.Must(t, err)
	file = filepath.Join(t.TempDir(), "run.html")
	rig.Must(t, os.WriteFile(file, []byte(page.String()), 0o600))
	return file, result
}

// open fails the test if the page ever throws, is refused something by its policy, or asks for anything.
func open(t *testing.T, file string, flags ...chromedp.ExecAllocatorOption) *tab {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	// Chromium's own sandbox does not start as root. No name resolves, so nothing leaves the machine.
	ctx, cancel = chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], flags, []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
	})...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &tab{T: t, ctx: ctx, file: "file://" + file}
	rig.Must(t, chromedp.Listen(ctx, b.hear))
	t.Cleanup(func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		if len(b.complaints) > 0 || !b.listening {
			t.Errorf("listening: %t\n%s", b.listening, strings.Join(b.complaints, "\n"))
		}
	})
	_, err := chromedp.Call(ctx, performance.Enable, performance.EnableParams{TimeDomain: performance.EnableTimeDomainThreadTicks})
	rig.Must(t, err)
	b.do(chromedp.EmulateViewport(1400, 1300), chromedp.Navigate(b.file))
	b.await(`document.body.dataset.ready === 'true' || verdict.textContent.includes('cannot')`)
	return b
}

func (b *tab) hear(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if b.listening = true; e.Request.URL != b.file {
			b.complaints = append(b.complaints, "the page asked for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, fmt.Sprintf("the page threw %s: %+v", e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			b.complaints = append(b.complaints, "the browser said: "+e.Entry.Text)
		}
	}
}

// do acts, and waits until the page has painted what follows.
func (b *tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	rig.Must(b, chromedp.Do(b.ctx, actions...))
	evaluate[bool](b, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

func (b *tab) await(condition string) {
	b.Helper()
	_, err := chromedp.Run(b.ctx, chromedp.Poll[bool](condition, chromedp.WithPollingTimeout(0)))
	rig.Must(b, err)
}

func evaluate[T any](b *tab, expression string) T {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	rig.Must(b, err)
	return value
}

// busy is the processor time that the page's thread has used.
func (b *tab) busy() time.Duration {
	result, err := chromedp.Call(b.ctx, performance.GetMetrics, cdp.Empty{})
	rig.Must(b, err)
	i := slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "TaskDuration" })
	return time.Duration(result.Metrics[i].Value*1000) * time.Millisecond
}

func (b *tab) text(id string) string {
	return evaluate[string](b, fmt.Sprintf(`document.getElementById(%q).textContent`, id))
}

func (b *tab) shows(id string, wanted ...string) {
	b.Helper()
	text := b.text(id)
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			b.Errorf("#%s lacks %q: %.600s", id, want, text)
		}
	}
}

// inView is the stretch of time that the lanes show, in seconds.
func (b *tab) inView() (from, to float64) {
	b.Helper()
	_, err := fmt.Sscanf(b.text("range"), "%f s – %f s", &from, &to)
	rig.Must(b, err)
	return from, to
}

// pixels counts those of the lanes that have a colour of the style sheet.
func (b *tab) pixels(colour string) int {
	return evaluate[int](b, fmt.Sprintf(`{
		const wanted = parseInt(getComputedStyle(document.body).getPropertyValue('--%s').trim().slice(1), 16);
		const canvas = document.getElementById('lanes'), {data} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
		let count = 0;
		for (let i = 0; i < data.length; i += 4) count += (data[i] << 16 | data[i + 1] << 8 | data[i + 2]) === wanted;
		count;
	}`, colour))
}

// tips moves the pointer over all the lanes, and gathers what it is told.
func (b *tab) tips() string {
	return evaluate[string](b, `{
		const canvas = document.getElementById('lanes'), {left, top, right, bottom} = canvas.getBoundingClientRect(), told = new Set();
		for (let clientY = top + 2; clientY < bottom; clientY += 8) {
			for (let clientX = left + 2; clientX < right; clientX += 40) {
				canvas.dispatchEvent(new PointerEvent('pointermove', {clientX, clientY}));
				if (!tip.hidden) told.add(tip.firstChild.textContent + ': ' + tip.lastChild.textContent);
			}
		}
		[...told].join('\n');
	}`)
}
