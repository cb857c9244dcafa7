// Package browser drives Chromium for the tests of pages.
package browser

import (
	"context"
	"fmt"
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
)

// patience ends a hang, and judges no speed.
const patience = 3 * time.Minute

// A Tab is a browser with one page open.
type Tab struct {
	*testing.T
	// Browser is for chromedp.
	Browser context.Context
	allowed func(url string) bool

	mutex      sync.Mutex
	complaints []string
	listening  bool // it has heard the request for the page itself
}

// Open fails the test if the page ever throws, is refused something by its policy, or asks for what is not allowed.
func Open(t *testing.T, url string, allowed func(url string) bool, flags ...chromedp.ExecAllocatorOption) *Tab {
	t.Helper()
	rig.Need(t, rig.Chromium)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	// Chromium's own sandbox does not start as root. No name resolves, so nothing leaves the machine.
	ctx, cancel = chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], flags, []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.StartTimeout(patience),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := &Tab{T: t, Browser: ctx, allowed: allowed}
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
	b.Do(chromedp.EmulateViewport(1400, 1300), chromedp.Navigate(url))
	return b
}

func (b *Tab) hear(event any) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		if b.listening = true; !b.allowed(e.Request.URL) {
			b.complaints = append(b.complaints, "the page asked for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, fmt.Sprintf("the page threw %s: %+v", e.ExceptionDetails.Text, e.ExceptionDetails.Exception))
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" && !strings.Contains(e.Entry.Text, "the server responded with a status") { // which is for the page to show
			b.complaints = append(b.complaints, "the browser said: "+e.Entry.Text)
		}
	}
}

// Do acts, and waits until the page has painted what follows.
func (b *Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	rig.Must(b, chromedp.Do(b.Browser, actions...))
	Evaluate[bool](b, `new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
}

// Await waits until an expression is true.
func (b *Tab) Await(condition string) {
	b.Helper()
	for deadline := time.Now().Add(patience / 2); !Evaluate[bool](b, "!!("+condition+")"); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("it never came true that %s; the page says:\n%.2000s", condition, Evaluate[string](b, "document.body.innerText"))
		}
	}
}

// Evaluate returns the value of a script, or of its promise.
func Evaluate[T any](b *Tab, script string) T {
	b.Helper()
	value, err := chromedp.Run(b.Browser, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	rig.Must(b, err)
	return value
}

// Busy is the processor time that the page's thread has used.
func (b *Tab) Busy() time.Duration {
	result, err := chromedp.Call(b.Browser, performance.GetMetrics, cdp.Empty{})
	rig.Must(b, err)
	i := slices.IndexFunc(result.Metrics, func(m *performance.Metric) bool { return m.Name == "TaskDuration" })
	return time.Duration(result.Metrics[i].Value*1000) * time.Millisecond
}

// Screenshot is a PNG of what is in view.
func (b *Tab) Screenshot() []byte {
	picture, err := chromedp.Run(b.Browser, chromedp.CaptureScreenshot())
	rig.Must(b, err)
	return picture
}
