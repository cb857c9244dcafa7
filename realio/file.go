package realio

import (
	"errors"
	"io"
	"io/fs"
	"sync"

	"golang.org/x/sys/unix"

	"odradek/node/env"
)

// maxChunks is IOV_MAX on Linux and macOS.
const maxChunks = 1024

type file struct {
	cache *fileCache
	slot  cached
	path  string
	size  int64

	// A pin reads through the cache like its file, so pins need no descriptors of
	// their own. Only a file that is closed under its pins keeps one for them, as
	// its path may go.
	mu     sync.Mutex
	closed bool
	pins   int
	kept   *descriptor

	// cuts counts truncations. A pin reads under the shared lock, so that a cut
	// cannot come between its check and its read.
	cutLock sync.RWMutex
	cuts    uint64
}

func openFile(cache *fileCache, path string, flags int) (env.File, error) {
	f := &file{cache: cache, path: path}
	d, err := cache.hold(&f.slot, path, flags)
	if err != nil {
		return nil, err
	}
	defer d.release()
	if flags&unix.O_TRUNC == 0 {
		if f.size, err = unix.Seek(d.fd, 0, io.SeekEnd); err != nil {
			cache.drop(&f.slot)
			return nil, f.failure("seek", err)
		}
	}
	return f, nil
}

// hold is for the file's machine, which is also the one that sets closed.
func (f *file) hold() (*descriptor, error) {
	if f.closed {
		return nil, f.failure("use", fs.ErrClosed)
	}
	return f.holdForPin()
}

func (f *file) holdForPin() (*descriptor, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case !f.closed:
		return f.cache.hold(&f.slot, f.path, 0)
	case f.kept == nil:
		return nil, f.failure("read", fs.ErrClosed)
	}
	f.kept.holds.Add(1)
	return f.kept, nil
}

func (f *file) failure(op string, err error) error {
	return &fs.PathError{Op: op, Path: f.path, Err: noteFull(err)}
}

func (f *file) Size() int64 { return f.size }

func (f *file) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pins > 0 && !f.closed {
		f.kept = f.cache.keep(&f.slot, f.path)
	}
	f.closed = true
	f.cache.drop(&f.slot)
	return nil
}

func (f *file) ReadAt(p []byte, position int64) (int, error) {
	d, err := f.hold()
	if err != nil {
		return 0, err
	}
	defer d.release()
	return f.read(d, p, position)
}

func (f *file) read(d *descriptor, p []byte, position int64) (done int, err error) {
	for done < len(p) {
		n, err := unix.Pread(d.fd, p[done:], position+int64(done))
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return done, f.failure("read", err)
		case n == 0:
			return done, io.EOF
		default:
			done += n
		}
	}
	return done, nil
}

func (f *file) WriteAt(position int64, chunks ...[]byte) error {
	d, err := f.hold()
	if err != nil {
		return err
	}
	defer d.release()
	done := 0 // bytes of the first chunk that are written
	for {
		for len(chunks) > 0 && done >= len(chunks[0]) {
			done, chunks = done-len(chunks[0]), chunks[1:]
		}
		var n int
		switch {
		case len(chunks) == 0:
			return nil
		case len(chunks) == 1 || done > 0:
			n, err = unix.Pwrite(d.fd, chunks[0][done:], position)
		default:
			n, err = unix.Pwritev(d.fd, chunks[:min(len(chunks), maxChunks)], position)
		}
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return f.failure("write", err)
		}
		done, position = done+n, position+int64(n)
		f.size = max(f.size, position)
	}
}

func (f *file) Truncate(size int64) error {
	d, err := f.hold()
	if err != nil {
		return err
	}
	defer d.release()
	f.cutLock.Lock()
	defer f.cutLock.Unlock()
	f.cuts++
	if err := unix.Ftruncate(d.fd, size); err != nil {
		return f.failure("truncate", err)
	}
	f.size = size
	return nil
}

func (f *file) Pin() (env.Pin, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.closed {
		return nil, f.failure("pin", fs.ErrClosed)
	}
	f.pins++
	return &pin{file: f, cuts: f.cuts}, nil
}

type pin struct {
	file *file
	cuts uint64
}

func (p *pin) Release() {
	f := p.file
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.pins--; f.pins == 0 && f.kept != nil {
		f.cache.letGo(f.kept)
		f.kept = nil
	}
}

// use runs a read of the file, unless that was cut after the pin was taken.
func (p *pin) use(read func(*descriptor) (int, error)) (int, error) {
	p.file.cutLock.RLock()
	defer p.file.cutLock.RUnlock()
	if p.file.cuts != p.cuts {
		return 0, env.ErrTruncated
	}
	d, err := p.file.holdForPin()
	if err != nil {
		return 0, err
	}
	defer d.release()
	return read(d)
}

func (p *pin) ReadAt(b []byte, position int64) (int, error) {
	return p.use(func(d *descriptor) (int, error) { return p.file.read(d, b, position) })
}

// sendTo makes one sendfile call, which may send a part and fail too.
func (p *pin) sendTo(socket int, position, size int64) (int, error) {
	return p.use(func(d *descriptor) (int, error) {
		n, err := unix.Sendfile(socket, d.fd, &position, int(size))
		if n == 0 && err == nil {
			err = p.file.failure("send", io.ErrUnexpectedEOF)
		}
		return max(n, 0), err
	})
}
