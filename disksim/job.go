package disksim

import (
	"slices"

	"odradek/node/env"
)

// A Job is a Sync or a Discard that has been asked for and has had no effect yet.
type Job struct {
	disk *Disk

	discard string // the path of a Discard; empty for a Sync

	token  env.Token
	upTo   uint64 // the last change before the call
	synced []*inode
	failed *inode
	err    error
}

// Sync implements [env.Disk]. It leaves a [Job].
func (d *Disk) Sync(token env.Token, paths ...string) {
	job := &Job{disk: d, token: token, upTo: d.changes}
	for _, name := range paths {
		name = clean(name)
		injected := d.begin(Call{Op: OpSync, Path: name})
		node, err := d.find(name)
		if err != nil {
			job.err = pathError(OpSync, name, err)
			break
		}
		if injected != nil {
			job.failed, job.err = node, injected
			break
		}
		job.synced = append(job.synced, node)
	}
	d.process.jobs = append(d.process.jobs, job)
}

// SyncNow implements [env.Disk].
func (d *Disk) SyncNow(paths ...string) error {
	// One path at a time, so that a crash can fall between two of them.
	for _, name := range paths {
		name = clean(name)
		injected := d.begin(Call{Op: OpSyncNow, Path: name})
		node, err := d.find(name)
		if err != nil {
			return pathError(OpSyncNow, name, err)
		}
		if injected != nil {
			node.takeWrites(d.changes)
			return injected
		}
		node.sync(d.changes)
	}
	return nil
}

// Discard implements [env.Disk]. It leaves a [Job]. If the call is made to
// fail, the path stays.
func (d *Disk) Discard(name string) {
	name = clean(name)
	err := d.begin(Call{Op: OpDiscard, Path: name})
	d.process.discarded[name] = true
	if err == nil {
		d.process.jobs = append(d.process.jobs, &Job{disk: d, discard: name})
	}
}

// Pending returns the unfinished jobs, oldest first.
func (d *Disk) Pending() []*Job { return slices.Clone(d.process.jobs) }

// Settle finishes every job in order, and returns the [env.Synced] events.
func (d *Disk) Settle() []env.Event {
	var events []env.Event
	for _, job := range d.Pending() {
		if event, ok := job.Finish(); ok {
			events = append(events, event)
		}
	}
	return events
}

// Finish does the job. If it was a Sync, Finish returns its [env.Synced] event.
// A job that is done, or whose process has ended, does nothing.
func (j *Job) Finish() (event env.Event, ok bool) {
	d := j.disk
	if !slices.Contains(d.process.jobs, j) {
		return env.Event{}, false
	}
	d.process.jobs = without(d.process.jobs, j)
	if j.discard != "" {
		for _, name := range d.tree(j.discard) {
			d.unlink(name)
		}
		return env.Event{}, false
	}
	for _, node := range j.synced {
		node.sync(j.upTo)
	}
	if j.failed != nil {
		j.failed.takeWrites(j.upTo)
	}
	return env.Event{Kind: env.Synced, Token: j.token, Err: j.err}, true
}

// abandon leaves the job as the end of its process finds it. A sync promises
// nothing before it finishes, but a discard may be anywhere in its tree.
func (j *Job) abandon() {
	if j.discard == "" {
		return
	}
	d := j.disk
	tree := d.tree(j.discard)
	for _, name := range tree {
		if node, _ := d.find(name); len(node.entries) == 0 && d.random.IntN(2) == 0 {
			d.unlink(name)
		}
	}
}

// tree lists the paths at and under name, children before their parent.
func (d *Disk) tree(name string) []string {
	var paths []string
	if node, err := d.find(name); err == nil {
		node.walk(name, func(name string, _ *inode) { paths = append(paths, name) })
	}
	return paths
}
