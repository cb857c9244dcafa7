package world

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"odradek/disksim"
	"odradek/netsim"
	"odradek/node/env"
)

// stepper is a machine that is one function.
type stepper struct {
	step     func(*stepper, *env.Event)
	env      *env.Env
	deadline env.Time
}

func (s *stepper) Step(event *env.Event) { s.step(s, event) }
func (*stepper) Flush()                  {}
func (s *stepper) Deadline() env.Time    { return s.deadline }

func program(step func(*stepper, *env.Event)) env.Program {
	return func(e *env.Env) env.Machine { return &stepper{step, e, env.Never} }
}

type note string

func (note) Subject() string { return "note" }

func never() bool { return false }

func newHost(seed uint64, hardware Hardware) (*World, *Host) {
	w := New(seed, netsim.Options{Delay: time.Millisecond, BufferBytes: 100}, nil)
	return w, w.AddHost("host", hardware)
}

func TestActionsRunByTimeAndThenInTheOrderOfScheduling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, _ := newHost(1, Hardware{})
		delays := rapid.SliceOf(rapid.IntRange(0, 9)).Draw(t, "delays")
		var want, got []int
		for i, delay := range delays {
			want = append(want, i)
			w.After(time.Duration(delay), func() { got = append(got, i) })
		}
		slices.SortStableFunc(want, func(a, b int) int { return delays[a] - delays[b] })
		w.Run(time.Second, never)
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}

func TestAMachineThatBreaksARuleFailsTheRun(t *testing.T) {
	released := func(e *env.Env) (env.Buffer, []byte) {
		b := e.Memory.Buffer(8)
		bytes := b.Bytes()
		b.Release()
		return b, bytes
	}
	tests := []struct {
		want string
		step func(*stepper, *env.Event)
	}{
		{"panic: host/main: oops", func(*stepper, *env.Event) { panic("oops") }},
		{"Release of a buffer after its last Release", func(s *stepper, _ *env.Event) { b, _ := released(s.env); b.Release() }},
		{"Bytes of a buffer after its last Release", func(s *stepper, _ *env.Event) { b, _ := released(s.env); b.Bytes() }},
		{"written after its last Release", func(s *stepper, _ *env.Event) { _, p := released(s.env); p[3] = 1; released(s.env) }},
		{"read dbdb", func(s *stepper, _ *env.Event) {
			b := s.env.Memory.Buffer(2)
			p := b.Bytes()
			clear(p)
			b.Release()
			s.env.Log.Error(fmt.Sprintf("read %x", p))
		}},
		{"leak: host is idle, but holds 1 buffers", func(s *stepper, _ *env.Event) { s.env.Memory.Buffer(1) }},
		{"leak: host is idle, but holds 1 pins", func(s *stepper, _ *env.Event) {
			f, _ := s.env.Disk.Create("/a")
			_, _ = f.Pin()
		}},
		{"logged-error: host/main: help a=1 g.b=2", func(s *stepper, _ *env.Event) { s.env.Log.With("a", 1).WithGroup("g").Error("help", "b", 2) }},
		{"Send through the Env of host/main", func(s *stepper, _ *env.Event) {
			s.env.Process.Spawn("child", program(func(*stepper, *env.Event) { s.env.Mail.Send(s.env.Mail.Self(), note("")) }))
		}},
		{"livelock", func(s *stepper, _ *env.Event) { s.deadline = 0 }},
	}
	for _, test := range tests {
		t.Run(test.want, func(t *testing.T) {
			w, h := newHost(1, Hardware{})
			h.Start(program(test.step), Hooks{})
			w.Run(time.Second, never)
			h.CheckLeaks()
			got := "no failure"
			if f := w.Failure(); f != nil {
				_, message, _ := strings.Cut(f.Message, ": ")
				got = f.Kind + ": " + message
			}
			if !strings.Contains(got, test.want) {
				t.Errorf("got %q", got)
			}
		})
	}
}

// The first machine mails the last, and then has a third mail it too.
func TestMailOvertakesThatOfAnotherSender(t *testing.T) {
	orders := map[string]bool{}
	for seed := range uint64(100) {
		var order string
		w, h := newHost(seed, Hardware{Jitter: time.Millisecond})
		h.Start(program(func(s *stepper, _ *env.Event) {
			last := s.env.Process.Spawn("last", program(func(_ *stepper, event *env.Event) {
				if event.Kind == env.Mailed {
					order += string(event.Message.(note))
				}
			}))
			relay := s.env.Process.Spawn("relay", program(func(s *stepper, event *env.Event) {
				if event.Kind == env.Mailed {
					s.env.Mail.Send(last, note("b"))
				}
			}))
			s.env.Mail.Send(last, note("a"))
			s.env.Mail.Send(relay, note(""))
		}), Hooks{})
		w.Run(time.Second, never)
		orders[order] = true
	}
	if diff := cmp.Diff([]string{"ab", "ba"}, slices.Sorted(maps.Keys(orders))); diff != "" {
		t.Error(diff)
	}
}

func TestClocksDriftJumpAndRunOnThroughAPause(t *testing.T) {
	type reading struct{ TrueMs, MonotonicMs, WallMs int64 }
	var got []reading
	w, h := newHost(1, Hardware{DriftPPM: 250_000})
	h.Start(program(func(s *stepper, _ *env.Event) {
		now := s.env.Clock.Now()
		got = append(got, reading{int64(w.Now()) / 1e6, int64(now) / 1e6, s.env.Clock.WallMs() - epochMs})
		s.deadline = now.Add(time.Second)
	}), Hooks{})
	w.After(time.Second, func() {
		h.JumpClock(-time.Second)
		h.Pause(3 * time.Second)
	})
	w.Run(4500*time.Millisecond, never)
	if diff := cmp.Diff([]reading{{0, 0, 0}, {800, 1000, 1000}, {4000, 5000, 4000}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAStrikeCutsAStepShortInsideADiskCall(t *testing.T) {
	w, h := newHost(1, Hardware{})
	h.Start(program(func(s *stepper, _ *env.Event) {
		for _, name := range []string{"/a", "/b", "/c"} {
			_, _ = s.env.Disk.Create(name)
		}
	}), Hooks{DiskCall: func(call disksim.Call) func() {
		if call.Path == "/b" {
			return h.Kill
		}
		return nil
	}})
	w.Run(time.Second, never)
	if diff := cmp.Diff(map[string][]byte{"/a": {}}, h.Disk.Files()); diff != "" || h.Running() || w.Failure() != nil {
		t.Errorf("running %v, failure %v\n%s", h.Running(), w.Failure(), diff)
	}
}

func TestTimeDoesNotGoBackForAWaitThatIsOver(t *testing.T) {
	w, _ := newHost(1, Hardware{})
	for _, limit := range []time.Duration{time.Second, -time.Second} {
		w.Run(limit, func() bool { return false })
	}
	if now := time.Duration(w.Now()); now != time.Second {
		t.Errorf("it is %v", now)
	}
}
