package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// sweepGCPercent trades memory for speed: a run leaves little but garbage.
const sweepGCPercent = 800

// beginManyRuns returns a context that the first Ctrl-C ends. The second ends the process.
func beginManyRuns(parent context.Context) (context.Context, context.CancelFunc) {
	debug.SetGCPercent(sweepGCPercent)
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// A progress is a bar on standard error. It is nil, and shows nothing, unless that is a terminal.
type progress struct{ bar *progressbar.ProgressBar }

// progressSteps is how finely a bar is divided.
const progressSteps = 1000

func newProgress() *progress {
	if !term.IsTerminal(int(os.Stderr.Fd())) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &progress{progressbar.NewOptions(progressSteps,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(20), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionShowDescriptionAtLineEnd(), progressbar.OptionClearOnFinish())}
}

// show ignores the terminal's errors, which are no reason to stop the work.
func (p *progress) show(share float64, text string) {
	if p != nil {
		p.bar.Describe(text)
		_ = p.bar.Set(min(int(share*progressSteps), progressSteps-1))
	}
}

func (p *progress) clear() {
	if p != nil {
		_ = p.bar.Finish()
	}
}
