package log

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"odradek/node/env"
	"odradek/node/internal/wholefile"
)

// chores is what may be done to the files once a draft is the durable recovery point.
type chores struct {
	retired int // so many of the log's
	swap    *segment
	bounds  bounds
}

func (l *Log) doChores() error {
	d, due := &l.durability, l.durability.chores
	d.start, d.swapped, d.chores = due.bounds.Start, noSwap, chores{}
	if err := l.markThinned(due.bounds); err != nil {
		return err
	}
	for _, s := range l.retired[:due.retired] {
		if err := l.remove(s); err != nil {
			return err
		}
	}
	l.retired = slices.Delete(l.retired, 0, due.retired)
	if due.swap == nil {
		return nil
	}
	d.swapped, l.swap = due.swap.Base, nil
	return l.move(due.swap, "")
}

// markThinned leaves word for a recovery that has no recovery point.
func (l *Log) markThinned(b bounds) error {
	if l.thinned || b.Base == 0 && b.Sparse == 0 {
		return nil
	}
	l.thinned = true
	l.durability.touch(l.dir)
	return wholefile.Write(l.env.Disk, l.path(thinnedName), nil)
}

// move gives a cleaned segment's files another suffix. The next sync takes the names.
func (l *Log) move(s *segment, suffix string) (err error) {
	s.close()
	old := s.paths()
	s.name(l.dir, suffix)
	l.durability.touch(l.dir)
	for i, file := range []*env.File{&s.file, &s.offsets.file, &s.times.file} {
		if err := l.env.Disk.Rename(old[i], s.paths()[i]); err != nil {
			return err
		}
		if *file, err = l.env.Disk.Open(s.paths()[i]); err != nil {
			return err
		}
	}
	return nil
}

// remove deletes a segment's files. Those who have pinned it read on.
func (l *Log) remove(s *segment) error {
	s.close()
	for _, path := range s.paths() {
		if err := l.discard(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// discard frees a file's name at once, and if it may be large its space in the background.
func (l *Log) discard(path string) error {
	if !strings.Contains(path[len(l.dir):], DataSuffix) {
		return l.env.Disk.Remove(path)
	}
	unique := fmt.Sprintf("%s.%016x%s", path, l.env.Random.Uint64(), deletedSuffix)
	if err := l.env.Disk.Rename(path, unique); err != nil {
		return err
	}
	l.env.Disk.Discard(unique)
	return nil
}

// finishChores makes the directory what the recovery point describes, after a life
// that ended before it had. It returns the files that are left.
func (l *Log) finishChores(files []env.Entry, c *checkpoint) ([]env.Entry, error) {
	var drop, swap []string
	for _, file := range files {
		name, swapping := strings.CutSuffix(file.Name, swapSuffix)
		name, unfinished := strings.CutSuffix(name, cleanedSuffix)
		switch base, _, ok := parseFileName(name); {
		case strings.HasSuffix(name, deletedSuffix):
			l.env.Disk.Discard(l.path(name))
		case !ok, swapping && c.state.Version == 0: // without a recovery point, it may be the only copy
		case swapping && base == c.swapped:
			swap = append(swap, name)
		case swapping || unfinished || base < c.end().Offset && !c.has(base):
			drop = append(drop, file.Name)
		}
	}
	if len(drop)+len(swap) == 0 && c.bounds.Start == c.bounds.Base {
		return files, nil
	}
	// The recovery point may have its name in the page cache alone.
	if err := l.env.Disk.SyncNow(l.dir); err != nil {
		return nil, err
	}
	for _, name := range drop {
		if err := l.discard(l.path(name)); err != nil {
			return nil, err
		}
	}
	for _, name := range swap {
		if err := l.env.Disk.Rename(l.path(name+swapSuffix), l.path(name)); err != nil {
			return nil, err
		}
	}
	return l.env.Disk.List(l.dir)
}
