package world

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"odradek/node/env"
)

func describe(event *env.Event) string {
	switch event.Kind {
	case env.Start:
		return "starts"
	case env.Timer:
		return "timer"
	case env.Readable:
		return "readable from " + event.Conn.Remote()
	case env.Drained:
		return "drained to " + event.Conn.Remote()
	case env.Mailed:
		return "mail: " + event.Message.Subject()
	case env.Synced:
		return fmt.Sprintf("synced %d with %v", event.Token, event.Err)
	case env.Stop:
		return "is asked to stop"
	}
	return fmt.Sprint("event ", event.Kind)
}

// logHandler puts a machine's log into the trace, at simulated time. A logged
// error fails the run, unless a fault that needs an operator excuses it.
type logHandler struct {
	machine *machine
	group   string
	attrs   []string
}

func (h *logHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelError || h.machine.world().trace != nil
}

func (h *logHandler) Handle(_ context.Context, r slog.Record) error {
	parts := append([]string{r.Message}, h.attrs...)
	r.Attrs(func(a slog.Attr) bool {
		parts = append(parts, h.group+a.String())
		return true
	})
	w, line := h.machine.world(), strings.Join(parts, " ")
	w.Tracef(h.machine.String(), "%v %s", r.Level, line)
	if excuses := h.machine.process.hooks.Excuses; r.Level >= slog.LevelError && (excuses == nil || !excuses(line)) {
		w.Fail("logged-error", "%v: %s", h.machine, line)
	}
	return nil
}

func (h *logHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	with := &logHandler{h.machine, h.group, slices.Clone(h.attrs)}
	for _, a := range attrs {
		with.attrs = append(with.attrs, h.group+a.String())
	}
	return with
}

func (h *logHandler) WithGroup(name string) slog.Handler {
	return &logHandler{h.machine, h.group + name + ".", h.attrs}
}
