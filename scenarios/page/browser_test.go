//go:build peers

package page

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"odradek/scenarios/internal/browser"
	"odradek/scenarios/internal/rig"
	"odradek/sim"
)

// A tab is a browser with the page of a run.
type tab struct{ *browser.Tab }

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

// open lets the page ask for nothing.
func open(t *testing.T, file string, flags ...chromedp.ExecAllocatorOption) *tab {
	t.Helper()
	b := &tab{browser.Open(t, "file://"+file, func(url string) bool { return url == "file://"+file }, flags...)}
	b.Await(`document.body.dataset.ready === 'true' || verdict.textContent.includes('cannot')`)
	return b
}

func evaluate[T any](b *tab, script string) T {
	b.Helper()
	return browser.Evaluate[T](b.Tab, script)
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
