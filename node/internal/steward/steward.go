// Package steward is the machine that looks after a node's disks, on a thread of its own: it keeps their
// ballast, says when one is full, and reads what the shards want checked, so that no cold read stalls them.
//
// It imports env, config, log and space.
package steward

import (
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/log"
	"odradek/node/internal/space"
)

const roundInterval = time.Second

// An Inspection is a stretch of a log, which comes back checked.
type Inspection struct {
	From     env.Address
	Stretch  *log.Stretch
	MaxBytes int64
	Err      error
}

// Subject implements env.Message.
func (*Inspection) Subject() string { return "inspection" }

type machine struct {
	env       *env.Env
	settings  *config.Server
	waiting   []*Inspection
	nextRound env.Time
	full      map[string]bool
	unloaded  map[string]bool // the log has said so
}

// New returns a node's steward.
func New(settings *config.Server) env.Program {
	return func(e *env.Env) env.Machine {
		return &machine{env: e, settings: settings, full: map[string]bool{}, unloaded: map[string]bool{}}
	}
}

// Step works only from its timer, as mail is run by the goroutine that sent it.
func (m *machine) Step(event *env.Event) {
	if i, ok := event.Message.(*Inspection); ok {
		m.waiting = append(m.waiting, i)
	}
	if event.Kind != env.Timer {
		return
	}
	for _, i := range m.waiting {
		i.Err = i.Stretch.Check(i.MaxBytes, m.env.Memory)
		m.env.Mail.Send(i.From, i)
	}
	if m.waiting = nil; m.env.Clock.Now() >= m.nextRound {
		m.round()
	}
}

func (m *machine) round() {
	m.nextRound = env.Never // unless some disk tells its size
	for _, dir := range space.Dirs(m.settings) {
		s := space.Measure(m.env.Disk, dir)
		if s.TotalBytes == 0 {
			continue
		}
		m.nextRound = m.env.Clock.Now().Add(roundInterval)
		switch reserve := space.Reserve(m.settings, s); {
		case !m.full[dir] && s.FreeBytes < reserve:
			m.full[dir] = true
			m.env.Log.Warn("a disk is full, and takes no records until there is room", "dir", dir, "free_bytes", s.FreeBytes, "reserve_bytes", reserve)
		case m.full[dir] && s.FreeBytes > reserve+reserve/8:
			m.full[dir] = false
			m.env.Log.Info("a disk has room again", "dir", dir, "free_bytes", s.FreeBytes)
		}
		err := space.Load(m.env, m.settings, dir, s)
		if err != nil && !m.unloaded[dir] {
			m.env.Log.Warn("cannot set space aside for a full disk", "dir", dir, "error", err)
		}
		m.unloaded[dir] = err != nil
	}
}

// Labors implements env.Laborer.
func (*machine) Labors() {}

func (*machine) Flush() {}

func (m *machine) Deadline() env.Time {
	if len(m.waiting) > 0 {
		return 0
	}
	return m.nextRound
}
