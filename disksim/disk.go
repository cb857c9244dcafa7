package disksim

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"odradek/node/env"
)

var (
	errIsDir    = errors.New("is a directory")
	errNotDir   = errors.New("not a directory")
	errNotEmpty = fmt.Errorf("directory not empty: %w", fs.ErrExist) // as ENOTEMPTY is
)

// Disk is a file system that one process at a time uses. Relative paths start
// at its root.
type Disk struct {
	// Intercept, if set, sees each call before it acts, and may charge for it.
	// An error makes the call fail: a write after a random part of its bytes,
	// and a sync by losing for good the writes that it covered, as Linux does.
	// See also [ErrCrash].
	Intercept func(Call) error
	// CapacityBytes, if above zero, limits the sum of the files' sizes. A write
	// beyond it stores what fits and fails with [ErrFull].
	CapacityBytes int64
	// TakenBytes is what other programs hold, which counts towards the size in [Disk.Space].
	TakenBytes int64

	random  *rand.Rand
	root    *inode
	changes uint64 // numbers the entries of all journals
	process *process
}

// process is what the disk forgets when its user ends.
type process struct {
	dying     bool // ErrCrash is unwinding it
	open      []*file
	pins      []*pin
	locked    []*inode
	jobs      []*Job
	discarded map[string]bool
}

// New returns an empty disk, whose faults draw from random.
func New(random env.Random) *Disk {
	return &Disk{random: rand.New(random), root: newDirectory(), process: newProcess()}
}

func newProcess() *process { return &process{discarded: map[string]bool{}} }

// Open implements [env.Disk].
func (d *Disk) Open(name string) (env.File, error) {
	name = clean(name)
	if err := d.begin(Call{Op: OpOpen, Path: name}); err != nil {
		return nil, err
	}
	node, err := d.find(name)
	if err == nil && node.isDir() {
		err = errIsDir
	}
	if err != nil {
		return nil, pathError(OpOpen, name, err)
	}
	return d.open(name, node), nil
}

// Create implements [env.Disk].
func (d *Disk) Create(name string) (env.File, error) {
	name = clean(name)
	if err := d.begin(Call{Op: OpCreate, Path: name}); err != nil {
		return nil, err
	}
	node, err := d.findOrCreate(name)
	if err != nil {
		return nil, pathError(OpCreate, name, err)
	}
	if slices.ContainsFunc(d.process.pins, func(p *pin) bool { return p.node == node }) {
		misuse("Create of %s, which is pinned", name)
	}
	if len(node.cached) > 0 {
		node.truncate(d.nextChange(), 0)
	}
	return d.open(name, node), nil
}

// MkdirAll implements [env.Disk].
func (d *Disk) MkdirAll(name string) error {
	name = clean(name)
	if err := d.begin(Call{Op: OpMkdir, Path: name}); err != nil {
		return err
	}
	dir := d.root
	for part := range parts(name) {
		if dir.entries[part] == nil {
			dir.relink(link{change: d.nextChange(), to: part, node: newDirectory()})
		}
		if dir = dir.entries[part]; !dir.isDir() {
			return pathError(OpMkdir, name, errNotDir)
		}
	}
	return nil
}

// List implements [env.Disk].
func (d *Disk) List(name string) ([]env.Entry, error) {
	name = clean(name)
	if err := d.begin(Call{Op: OpList, Path: name}); err != nil {
		return nil, err
	}
	dir, err := d.findDirectory(name)
	if err != nil {
		return nil, pathError(OpList, name, err)
	}
	var entries []env.Entry
	for _, child := range dir.names() {
		entries = append(entries, env.Entry{Name: child, IsDir: dir.entries[child].isDir()})
	}
	return entries, nil
}

// Rename implements [env.Disk].
func (d *Disk) Rename(from, to string) error {
	from, to = clean(from), clean(to)
	if path.Dir(from) != path.Dir(to) {
		misuse("Rename of %s to %s, which has another parent", from, to)
	}
	if err := d.begin(Call{Op: OpRename, Path: from}); err != nil {
		return err
	}
	d.mustNotBeDiscarded(OpRename, to)
	d.mustBeClosed(OpRename, from)
	d.mustBeClosed(OpRename, to)
	dir, err := d.findDirectory(path.Dir(from))
	if err != nil {
		return pathError(OpRename, from, err)
	}
	source, target := dir.entries[path.Base(from)], dir.entries[path.Base(to)]
	switch {
	case source == nil:
		return pathError(OpRename, from, fs.ErrNotExist)
	case target != nil && target.isDir():
		return pathError(OpRename, to, fs.ErrExist)
	case target != nil && source.isDir():
		return pathError(OpRename, to, errNotDir)
	}
	dir.relink(link{change: d.nextChange(), from: path.Base(from), to: path.Base(to), node: source})
	return nil
}

// Remove implements [env.Disk].
func (d *Disk) Remove(name string) error {
	name = clean(name)
	if err := d.begin(Call{Op: OpRemove, Path: name}); err != nil {
		return err
	}
	node, err := d.find(name)
	if err == nil && len(node.entries) > 0 {
		err = errNotEmpty
	}
	if err != nil {
		return pathError(OpRemove, name, err)
	}
	d.mustBeClosed(OpRemove, name)
	d.unlink(name)
	return nil
}

// Lock implements [env.Disk]. Like flock, it also refuses the holder.
func (d *Disk) Lock(name string) error {
	name = clean(name)
	if err := d.begin(Call{Op: OpLock, Path: name}); err != nil {
		return err
	}
	node, err := d.findOrCreate(name)
	if err == nil && slices.Contains(d.process.locked, node) {
		err = env.ErrLocked
	}
	if err != nil {
		return pathError(OpLock, name, err)
	}
	d.process.locked = append(d.process.locked, node)
	return nil
}

// Pinned returns the path of each pin that has not been released, oldest first.
func (d *Disk) Pinned() []string {
	var paths []string
	for _, p := range d.process.pins {
		paths = append(paths, p.path)
	}
	return paths
}

func (d *Disk) find(name string) (*inode, error) {
	node := d.root
	for part := range parts(name) {
		if !node.isDir() {
			return nil, errNotDir
		}
		if node = node.entries[part]; node == nil {
			return nil, fs.ErrNotExist
		}
	}
	return node, nil
}

func (d *Disk) findDirectory(name string) (*inode, error) {
	node, err := d.find(name)
	if err == nil && !node.isDir() {
		return nil, errNotDir
	}
	return node, err
}

func (d *Disk) findOrCreate(name string) (*inode, error) {
	node, err := d.find(name)
	if err == nil && node.isDir() {
		return nil, errIsDir
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return node, err
	}
	dir, err := d.findDirectory(path.Dir(name))
	if err != nil {
		return nil, err
	}
	node = &inode{}
	dir.relink(link{change: d.nextChange(), to: path.Base(name), node: node})
	return node, nil
}

func (d *Disk) unlink(name string) {
	if dir, err := d.findDirectory(path.Dir(name)); err == nil {
		dir.relink(link{change: d.nextChange(), from: path.Base(name)})
	}
}

func (d *Disk) nextChange() uint64 {
	d.changes++
	return d.changes
}

func (d *Disk) mustBeClosed(op Op, name string) {
	for _, f := range d.process.open {
		if rest, ok := strings.CutPrefix(f.path, name); ok && (rest == "" || rest[0] == '/') {
			misuse("%s of %s while %s is open", op, name, f.path)
		}
	}
}

func (d *Disk) mustNotBeDiscarded(op Op, name string) {
	for above := name; above != "" && len(d.process.discarded) > 0; above = above[:strings.LastIndexByte(above, '/')] {
		if d.process.discarded[above] {
			misuse("%s of %s after Discard of %s", op, name, above)
		}
	}
}

func clean(name string) string {
	if !path.IsAbs(name) {
		name = "/" + name
	}
	if !strings.Contains(name, "//") && !strings.Contains(name, "/.") && !strings.HasSuffix(name, "/") {
		return name
	}
	return path.Clean(name)
}

func parts(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var part string
		for rest := name; rest != ""; {
			if part, rest, _ = strings.Cut(rest, "/"); part != "" && !yield(part) {
				return
			}
		}
	}
}

func pathError(op Op, name string, err error) error {
	return &fs.PathError{Op: string(op), Path: name, Err: err}
}

func misuse(format string, args ...any) { panic("disksim: " + fmt.Sprintf(format, args...)) }
