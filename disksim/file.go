package disksim

import (
	"cmp"
	"io"
	"io/fs"
	"slices"

	"odradek/node/env"
)

type file struct {
	disk    *Disk
	process *process
	path    string
	node    *inode
	closed  bool
}

func (d *Disk) open(name string, node *inode) *file {
	f := &file{disk: d, process: d.process, path: name, node: node}
	d.process.open = append(d.process.open, f)
	return f
}

func (f *file) mustBeOpen(op Op) {
	if f.closed || f.process != f.disk.process {
		misuse("%s of %s after Close, or after its process ended", op, f.path)
	}
}

func (f *file) begin(op Op, sizeBytes int) error {
	f.mustBeOpen(op)
	return f.disk.begin(Call{Op: op, Path: f.path, SizeBytes: sizeBytes})
}

func (f *file) ReadAt(p []byte, position int64) (int, error) {
	if err := f.begin(OpRead, len(p)); err != nil {
		return 0, err
	}
	return readAt(f.node.cached, p, position)
}

func (f *file) WriteAt(position int64, chunks ...[]byte) error {
	f.mustBeOpen(OpWrite)
	d, bytes := f.disk, slices.Concat(chunks...)
	if position < 0 {
		return pathError(OpWrite, f.path, fs.ErrInvalid)
	}
	err := d.intercept(Call{Op: OpWrite, Path: f.path, SizeBytes: len(bytes)})
	if err != nil {
		bytes = bytes[:d.random.IntN(len(bytes)+1)]
	}
	if d.CapacityBytes > 0 {
		room := max(0, int64(len(f.node.cached))+max(0, d.CapacityBytes-d.usedBytes())-position)
		if int64(len(bytes)) > room {
			bytes, err = bytes[:room], cmp.Or(err, pathError(OpWrite, f.path, ErrFull))
		}
	}
	if len(bytes) > 0 {
		f.node.write(write{change: d.nextChange(), position: int(position), bytes: bytes})
	}
	d.unwindIfDying()
	return err
}

func (f *file) Size() int64 {
	f.mustBeOpen("size")
	return int64(len(f.node.cached))
}

func (f *file) Truncate(size int64) error {
	if err := f.begin(OpTruncate, 0); err != nil {
		return err
	}
	if size < 0 {
		return pathError(OpTruncate, f.path, fs.ErrInvalid)
	}
	f.node.truncate(f.disk.nextChange(), int(size))
	return nil
}

func (f *file) Pin() (env.Pin, error) {
	if err := f.begin(OpPin, 0); err != nil {
		return nil, err
	}
	p := &pin{process: f.process, path: f.path, node: f.node, truncations: f.node.truncations}
	f.process.pins = append(f.process.pins, p)
	return p, nil
}

func (f *file) Close() error {
	if f.closed {
		return pathError("close", f.path, fs.ErrClosed)
	}
	f.closed = true
	f.process.open = without(f.process.open, f)
	return nil
}

// A pin is read by the network as well as by machines, so its reads are not
// calls: there may be no step to charge or to crash.
type pin struct {
	process     *process
	path        string
	node        *inode
	truncations int
	released    bool
}

func (p *pin) ReadAt(into []byte, position int64) (int, error) {
	if p.released {
		misuse("read through a pin of %s after Release", p.path)
	}
	if p.truncations != p.node.truncations {
		return 0, pathError(OpRead, p.path, env.ErrTruncated)
	}
	return readAt(p.node.cached, into, position)
}

func (p *pin) Release() {
	if p.released {
		misuse("second Release of a pin of %s", p.path)
	}
	p.released = true
	p.process.pins = without(p.process.pins, p)
}

func readAt(content, into []byte, position int64) (int, error) {
	if position < 0 {
		return 0, fs.ErrInvalid
	}
	n := copy(into, content[min(position, int64(len(content))):])
	if n < len(into) {
		return n, io.EOF
	}
	return n, nil
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
