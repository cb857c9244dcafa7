package cleaner

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/metadata"
)

// A Machine works on the jobs that are mailed to it, one at a time and in order.
//
// It starts each slice from a timer. Mail is run by the goroutine that sent it, which
// may have a client to get back to.
type Machine struct {
	env      *env.Env
	settings *config.Server
	queue    []*Job
	away     bool // the first job is with its owner
	syncing  bool
	recalled bool     // the first job is to end
	nextAt   env.Time // by log.cleaner.io.max.bytes.per.second
}

// A Recall asks for a job to come back Done as soon as it can.
type Recall struct{ Job *Job }

// Subject implements env.Message.
func (Recall) Subject() string { return "recall" }

// NewMachine returns a node's cleaner.
func NewMachine(e *env.Env, settings *config.Server) *Machine {
	return &Machine{env: e, settings: settings}
}

// Step implements env.Machine.
func (m *Machine) Step(event *env.Event) {
	switch event.Kind {
	case env.Start:
		m.sweep()
	case env.Mailed:
		m.receive(event.Message)
	case env.Synced:
		if m.syncing = false; event.Err != nil {
			m.queue[0].end(event.Err)
			m.queue[0].unsure = true
		}
	case env.Timer:
		if m.env.Clock.Now() >= m.Deadline() {
			m.work()
		}
	case env.Readable, env.Drained, env.Stop: // never sent to it
	}
}

// sweep drops the files that an earlier life was sorting in.
func (m *Machine) sweep() {
	for _, logDir := range m.settings.LogDirs {
		files, err := m.env.Disk.List(spillDir(logDir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			m.env.Log.Warn("cannot list the cleaner's old files", "error", err)
		}
		for _, file := range files {
			m.env.Disk.Discard(spillDir(logDir) + "/" + file.Name)
		}
	}
}

func (m *Machine) receive(message env.Message) {
	switch j := message.(type) {
	case *Job:
		if len(m.queue) == 0 || m.queue[0] != j {
			m.queue = append(m.queue, j)
		} else if m.away = false; j.out.unsynced != nil {
			m.env.Disk.Sync(0, j.out.unsynced...)
			m.syncing, j.out.unsynced = true, nil
		}
	case Recall:
		if i := slices.Index(m.queue, j.Job); i == 0 {
			m.recalled = true
		} else if i > 0 {
			j.Job.aborted = true
			j.Job.end(nil)
			m.queue = slices.Delete(m.queue, i, i+1)
			m.env.Mail.Send(j.Job.Owner, j.Job)
		}
	}
}

func (m *Machine) work() {
	j, settings := m.queue[0], &m.inForce().Cleanup
	j.aborted = j.aborted || m.recalled
	before, began := j.ReadBytes+j.WrittenBytes, m.env.Clock.Now()
	m.away = j.Done || j.Work(m.env, settings)
	m.nextAt = began.Add(time.Duration(min(j.ReadBytes+j.WrittenBytes-before, 1<<32) * int64(time.Second) / settings.BytesPerSecond))
	if j.Done {
		m.queue, m.recalled = slices.Delete(m.queue, 0, 1), false
	}
	if m.away {
		m.away = !j.Done
		m.env.Mail.Send(j.Owner, j)
	}
}

// Labors implements env.Laborer.
func (*Machine) Labors() {}

// Flush implements env.Machine.
func (*Machine) Flush() {}

// Deadline implements env.Machine.
func (m *Machine) Deadline() env.Time {
	switch {
	case len(m.queue) == 0 || m.away || m.syncing:
		return env.Never
	case m.recalled:
		return 0
	}
	return m.nextAt
}

// inForce is the settings with those that were set while the cluster ran.
func (m *Machine) inForce() *config.Server {
	if image, posted := m.env.Mail.Posted().(*metadata.Image); posted {
		return image.Local
	}
	return m.settings
}
