package streaming

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"

	"odradek/node/env"
)

// A database has all shelves of a process, each under a prefix: its thread's number, its name and a NUL.
// Writes are not synced. Pebble's log keeps their order, which is all that a shelf promises.
type database struct{ *pebble.DB }

func openDatabase(application string, o Options) (*database, error) {
	dir := filepath.Join(o.StateDir, application+".state")
	options := &pebble.Options{
		CacheSize: cmp.Or(o.CacheBytes, 16<<20), Logger: logger{o.Log},
		FormatMajorVersion: pebble.FormatColumnarBlocks, // not the library's newest, which would bar going back to an earlier release
	}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10) // most reads in a window are for keys that are new to it
	db, err := pebble.Open(dir, options)
	if err != nil {
		return nil, fmt.Errorf("opening the state in %s (another process may have it; if it is damaged, delete it, and it is restored): %w", dir, err)
	}
	return &database{db}, nil
}

func (d *database) close() error { return d.Close() }

func (d *database) shelves(thread int) env.Shelves { return shelves{d.DB, thread} }

type shelves struct {
	db     *pebble.DB
	thread int
}

func (s shelves) Open(name string) env.Shelf {
	return &shelf{db: s.db, prefix: slices.Clip(fmt.Appendf(nil, "%d/%s\x00", s.thread, name))}
}

type shelf struct {
	db         *pebble.DB
	prefix     []byte
	key, value []byte // of the last call
}

func (s *shelf) place(key []byte) []byte {
	s.key = append(append(s.key[:0], s.prefix...), key...)
	return s.key
}

func (s *shelf) Get(key []byte) ([]byte, error) {
	value, hold, err := s.db.Get(s.place(key))
	if errors.Is(err, pebble.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s.value = append(s.value[:0], value...)
	return s.value, hold.Close()
}

func (s *shelf) Scan(from, below []byte, visit func(key, value []byte) bool) error {
	if bytes.Compare(from, below) >= 0 {
		return nil
	}
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: slices.Concat(s.prefix, from), UpperBound: slices.Concat(s.prefix, below)})
	if err != nil {
		return err
	}
	for more := it.First(); more; {
		value, err := it.ValueAndErr()
		more = err == nil && visit(it.Key()[len(s.prefix):], value) && it.Next()
	}
	return it.Close() // which reports any error of the scan
}

func (s *shelf) Write(changes iter.Seq2[[]byte, []byte]) (err error) {
	batch := s.db.NewBatch()
	for key, value := range changes {
		if len(value) == 0 {
			err = batch.Delete(s.place(key), nil)
		} else {
			err = batch.Set(s.place(key), value, nil)
		}
		if err != nil {
			return errors.Join(err, batch.Close())
		}
	}
	return errors.Join(batch.Commit(pebble.NoSync), batch.Close())
}

func (s *shelf) Clear() error {
	end := slices.Clone(s.prefix)
	end[len(end)-1]++
	return s.db.DeleteRange(s.prefix, end, pebble.NoSync)
}

type logger struct{ log *slog.Logger }

func (l logger) Infof(format string, args ...any)  { l.log.Debug(fmt.Sprintf(format, args...)) }
func (l logger) Errorf(format string, args ...any) { l.log.Error(fmt.Sprintf(format, args...)) }

// Fatalf must not return. Pebble calls it when it cannot write its log, and has no way on from there.
func (l logger) Fatalf(format string, args ...any) {
	panic("the state's disk has failed: " + fmt.Sprintf(format, args...))
}
