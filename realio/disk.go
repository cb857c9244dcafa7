package realio

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"

	"go.uber.org/multierr"
	"golang.org/x/sys/unix"

	"odradek/node/env"
)

// maxSyncs bounds the threads that wait in fsync. The file system commits those
// that overlap together.
const maxSyncs = 32

// Kafka leaves permissions to the umask too.
const (
	fileMode = 0o666
	dirMode  = 0o777
)

// storage is what a process holds of the file system.
type storage struct {
	log        *slog.Logger
	files      fileCache
	syncSlots  chan struct{}
	discarding sync.Mutex // one at a time, and never in a sync's way
	background sync.WaitGroup

	mu    sync.Mutex
	locks []*os.File
}

func newStorage(maxOpenFiles int, log *slog.Logger) *storage {
	return &storage{log: log, files: fileCache{limit: maxOpenFiles}, syncSlots: make(chan struct{}, maxSyncs)}
}

// close is called when no machine runs any more.
func (s *storage) close() {
	s.background.Wait()
	s.files.closeAll()
	for _, lock := range s.locks {
		_ = lock.Close() // it was never written
	}
}

// disk is one machine's env.Disk.
type disk struct {
	*storage
	owner *actor
}

func (s *storage) Open(path string) (env.File, error) { return openFile(&s.files, path, 0) }

func (s *storage) Create(path string) (env.File, error) {
	return openFile(&s.files, path, unix.O_CREAT|unix.O_TRUNC)
}

func (*storage) MkdirAll(path string) error   { return noteFull(os.MkdirAll(path, dirMode)) }
func (*storage) Rename(from, to string) error { return noteFull(os.Rename(from, to)) }
func (*storage) Remove(path string) error     { return os.Remove(path) }

func (*storage) List(dir string) ([]env.Entry, error) {
	found, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	entries := make([]env.Entry, len(found))
	for i, e := range found {
		entries[i] = env.Entry{Name: e.Name(), IsDir: e.IsDir()}
		if e.Type()&fs.ModeSymlink != 0 { // operators move partitions and leave links
			target, err := os.Stat(dir + "/" + e.Name())
			entries[i].IsDir = err == nil && target.IsDir()
		}
	}
	return entries, nil
}

func (s *storage) Discard(path string) {
	s.background.Go(func() {
		s.discarding.Lock()
		defer s.discarding.Unlock()
		if err := os.RemoveAll(path); err != nil {
			s.log.Warn("cannot remove deleted data", "path", path, "error", err)
		}
	})
}

func (s *storage) Lock(path string) error {
	lock, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, fileMode)
	if err != nil {
		return err
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		_ = lock.Close()
		if errors.Is(err, unix.EWOULDBLOCK) {
			err = env.ErrLocked
		}
		return &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.locks = append(s.locks, lock)
	return nil
}

func (d disk) Sync(token env.Token, paths ...string) {
	paths = slices.Clone(paths)
	d.background.Go(func() {
		d.syncSlots <- struct{}{}
		err := d.SyncNow(paths...)
		<-d.syncSlots
		d.owner.deliver(env.Event{Kind: env.Synced, Token: token, Err: err})
	})
}

// SyncNow syncs through descriptors of its own. A sync covers the whole file,
// whichever descriptor wrote it, and reports a write-back error that none has seen.
func (*storage) SyncNow(paths ...string) error {
	for _, path := range paths {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := multierr.Append(f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	return nil
}
