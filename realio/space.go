package realio

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"

	"odradek/node/env"
)

// Space implements [env.MeasuredDisk].
func (*storage) Space(dir string) (env.Space, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return env.Space{}, &fs.PathError{Op: "statfs", Path: dir, Err: err}
	}
	block := uint64(stat.Bsize)
	return env.Space{TotalBytes: int64(stat.Blocks * block), FreeBytes: int64(stat.Bavail * block)}, nil
}

// A fullError is the system's error, and also [env.ErrFull].
type fullError struct{ error }

func (e fullError) Unwrap() []error { return []error{e.error, env.ErrFull} }

func noteFull(err error) error {
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) {
		return fullError{err}
	}
	return err
}
