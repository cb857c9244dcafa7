package space

import (
	"time"

	"odradek/node/config"
	"odradek/node/env"
)

// A Level is how full a directory's file system is.
type Level int

// The levels.
const (
	Roomy     Level = iota
	Low             // under the reserve: no more records of clients
	Exhausted       // and half of the ballast is gone: no more offsets or transactions
)

// staleAfter is how long a gauge goes by its last look.
const staleAfter = 100 * time.Millisecond

// Measure returns a directory's space, or the zero value if the disk does not tell.
func Measure(disk env.Disk, dir string) env.Space {
	if measured, ok := disk.(env.MeasuredDisk); ok {
		if s, err := measured.Space(dir); err == nil {
			return s
		}
	}
	return env.Space{}
}

// Reserve is log.dir.reserve.bytes, but no more than an eighth of a small file system.
func Reserve(settings *config.Server, s env.Space) int64 {
	return min(settings.Disks.ReserveBytes, s.TotalBytes/8)
}

// A Gauge is one shard's knowledge of a directory's space. Each shard
// spends its share of what was free, and then looks again.
type Gauge struct {
	env      *env.Env
	settings *config.Server
	dir      string

	level     Level
	share     int64 // bytes left of it
	unwritten int64 // bytes that were spent, and that the disk does not show yet
	staleAt   env.Time
}

// NewGauge returns the gauge of a directory.
func NewGauge(e *env.Env, settings *config.Server, dir string) *Gauge {
	return &Gauge{env: e, settings: settings, dir: dir}
}

// Spend notes bytes that are about to be written.
func (g *Gauge) Spend(bytes int) {
	g.share, g.unwritten = g.share-int64(bytes), g.unwritten+int64(bytes)
}

// Written says that all of them are.
func (g *Gauge) Written() { g.unwritten = 0 }

// Level mostly asks no disk.
func (g *Gauge) Level() Level {
	if now := g.env.Clock.Now(); now >= g.staleAt || g.level == Roomy && g.share < 0 {
		g.staleAt = now.Add(staleAfter)
		g.look()
	}
	return g.level
}

func (g *Gauge) look() {
	s := Measure(g.env.Disk, g.dir)
	reserve := Reserve(g.settings, s)
	g.share = (s.FreeBytes - g.unwritten - reserve) / int64(g.settings.IOThreads)
	switch least := ballastBytes(reserve) / 2; {
	case reserve == 0:
		g.level, g.share = Roomy, 1<<62
	case g.share > 0:
		g.level = Roomy
	case s.FreeBytes >= least || s.FreeBytes+ballastLeft(g.env.Disk, g.dir, reserve) >= least:
		g.level = Low
	default:
		g.level = Exhausted
	}
}
