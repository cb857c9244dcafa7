package env

import (
	"errors"
	"io"
)

// The errors of a disk, for errors.Is, beside fs.ErrNotExist and fs.ErrExist.
var (
	ErrLocked    = errors.New("already locked")
	ErrFull      = errors.New("no space left on device")
	ErrTruncated = errors.New("file was truncated under a pinned range")
)

// Disk is a file system with slash-separated paths. Its calls act on the page
// cache. A crash of the process loses nothing, but a power cut may tear or drop
// whatever was not synced: a file's bytes and size until the file is synced,
// and a directory's entries until the directory is.
type Disk interface {
	// Open opens an existing file for reading and writing.
	Open(path string) (File, error)
	// Create opens a new file, or empties an existing one that is not pinned.
	Create(path string) (File, error)
	// MkdirAll makes a directory and its missing parents.
	MkdirAll(path string) error
	// List returns a directory's entries, sorted by name.
	List(dir string) ([]Entry, error)
	// Rename moves a file or a directory within its parent, atomically. A file
	// replaces a file. No [File] may be open at or under either path.
	Rename(from, to string) error
	// Remove removes a file that is not open, or an empty directory.
	Remove(path string) error
	// Discard removes a file or a tree in the background, as freeing a large file
	// is slow. The path must never be used again. A crash may leave part of it.
	Discard(path string)
	// Lock creates a file if need be and locks it until the process ends. A file
	// that is locked, by this process too, gives [ErrLocked].
	Lock(path string) error

	// Sync makes durable what was done to these files and directories before
	// the call. It does not keep the slice. A [Synced] event with the token
	// reports the first error, and syncs may finish in any order.
	Sync(token Token, paths ...string)
	// SyncNow is Sync that blocks. It is for start-up, repair and shutdown only.
	SyncNow(paths ...string) error
}

// A MeasuredDisk tells how full it is. A node takes any other disk to have room.
type MeasuredDisk interface {
	// Space is that of the file system which holds a directory.
	Space(dir string) (Space, error)
}

// Space is a file system's size, and what this process may still write to it. The size is 0 if it has none.
type Space struct{ TotalBytes, FreeBytes int64 }

// An Entry is a name in a directory.
type Entry struct {
	Name  string
	IsDir bool
}

// A File belongs to one machine. Holding it costs no descriptor: the world
// keeps a bounded cache of those.
type File interface {
	io.ReaderAt
	// WriteAt writes the chunks one after another from position on, in one call
	// to the system. After an error, a part of them may have been written.
	WriteAt(position int64, chunks ...[]byte) error
	// Size is the file's length in bytes. It asks no disk.
	Size() int64
	// Truncate cuts the file. That spoils the pins that were taken before.
	Truncate(size int64) error
	// Pin keeps the file's bytes readable through Close, Rename and Remove, for as
	// many closed files as the world has descriptors to spare.
	Pin() (Pin, error)
	// Close ends the use of the file. It does not sync.
	Close() error
}

// A Pin holds a file open for a reader. It may be mailed to another machine.
type Pin interface {
	// ReadAt fails with [ErrTruncated] if the file was truncated after the pin
	// was taken. A connection that meets this while sending is reset, so new
	// bytes never travel under an old reply.
	io.ReaderAt
	// Release ends the pin. Call it exactly once.
	Release()
}

// A Range is a run of bytes in a pinned file. An empty Range has no pin.
type Range struct {
	Pin      Pin
	Position int64
	Size     int64
}

// Release ends the range's pin, if it has one, and leaves the range empty.
func (r *Range) Release() {
	if r.Pin != nil {
		r.Pin.Release()
	}
	*r = Range{}
}
