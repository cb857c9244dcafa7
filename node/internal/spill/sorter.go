package spill

import (
	"bytes"
	"cmp"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

// An Item is sorted by Rank and then by Key. Of those that agree in both, only the
// one with the highest Offset comes out.
type Item struct {
	Rank   uint64
	Key    []byte
	Offset kafka.Offset
}

// compare puts the latest of a key first.
func (a *Item) compare(b *Item) int {
	if a.Rank != b.Rank {
		return cmp.Compare(a.Rank, b.Rank)
	}
	return cmp.Or(bytes.Compare(a.Key, b.Key), cmp.Compare(b.Offset, a.Offset))
}

func (a *Item) sameKey(b *Item) bool { return a.Rank == b.Rank && bytes.Equal(a.Key, b.Key) }

// An entry is an item in memory. It has no pointer for the collector to follow.
type entry struct {
	rank     uint64
	offset   kafka.Offset
	at, size uint32 // of the key
}

const (
	entryBytes = 24
	// The limits of a Sorter's memory.
	leastBytes, mostBytes = 4 * entryBytes, 1 << 30
)

// A Sorter takes items by Add, is made ready by Settle, and gives them back by Next.
type Sorter struct {
	env         *env.Env
	dir         string
	memoryBytes int

	entries []entry
	keys    []byte

	file    *runFile // nil while all fits in memory
	longest int      // of all keys
	pass    *runFile // takes the runs of file, merged
	merge   *merger
	settled bool
}

// New returns an empty sorter, whose files go to dir. It needs more than memoryBytes
// only for keys that are larger than a third of that.
func New(e *env.Env, dir string, memoryBytes int64) *Sorter {
	return &Sorter{env: e, dir: dir, memoryBytes: int(min(max(memoryBytes, leastBytes), mostBytes))}
}

// Add copies an item in.
func (s *Sorter) Add(item Item) error {
	half := s.memoryBytes / 2
	if len(s.entries) == half/entryBytes || len(s.keys)+len(item.Key) > half {
		if err := s.spill(); err != nil {
			return err
		}
	}
	s.entries = append(grow(s.entries, 1, half/entryBytes), entry{item.Rank, item.Offset, uint32(len(s.keys)), uint32(len(item.Key))})
	s.keys, s.longest = append(grow(s.keys, len(item.Key), half), item.Key...), max(s.longest, len(item.Key))
	return nil
}

// grow makes room for n more, in long steps that stop at a limit.
func grow[T byte | entry](list []T, n, limit int) []T {
	if len(list)+n <= cap(list) {
		return list
	}
	return append(make([]T, 0, max(min(8*cap(list)+256, limit), len(list)+n)), list...)
}

func (s *Sorter) item(e entry) Item { return Item{e.rank, s.keys[e.at:][:e.size], e.offset} }

func (s *Sorter) sort() {
	slices.SortFunc(s.entries, func(a, b entry) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		x, y := s.item(a), s.item(b)
		return x.compare(&y)
	})
	s.entries = slices.CompactFunc(s.entries, func(a, b entry) bool {
		x, y := s.item(a), s.item(b)
		return x.sameKey(&y)
	})
}

// spill writes what is in memory as a run.
func (s *Sorter) spill() (err error) {
	if s.file == nil {
		if s.file, err = createRunFile(s.env, s.dir, s.blockBytes()); err != nil {
			return err
		}
	}
	s.sort()
	for _, e := range s.entries {
		if err := s.file.add(s.item(e)); err != nil {
			return err
		}
	}
	s.entries, s.keys = s.entries[:0], s.keys[:0]
	return s.file.endRun()
}

// blockBytes trades the length of a read against the runs that one pass can merge.
func (s *Sorter) blockBytes() int { return min(s.memoryBytes/32, 64<<10) }

// Settle ends the adding, and merges up to so many items. Call it until it is done.
func (s *Sorter) Settle(items int) (done bool, err error) {
	if !s.settled {
		if s.settled = true; s.file == nil {
			s.sort()
			return true, nil
		}
		err = s.spill()
		s.entries, s.keys = nil, nil
	}
	ways := max(s.memoryBytes/(s.blockBytes()+s.longest+itemOverheadBytes)-1, 2)
	for ; err == nil && items > 0; items-- {
		if s.pass == nil && len(s.file.runs) <= ways {
			s.merge, err = s.file.merge(ways)
			return true, err
		}
		err = s.mergeOne(ways)
	}
	return false, err
}

// mergeOne takes a step of a pass that leaves fewer and longer runs.
func (s *Sorter) mergeOne(ways int) (err error) {
	switch {
	case s.pass == nil:
		s.pass, err = createRunFile(s.env, s.dir, s.blockBytes())
	case s.merge != nil:
		item, ok, err := s.merge.next()
		if ok || err != nil {
			return cmp.Or(err, s.pass.add(item))
		}
		s.merge = nil
		return s.pass.endRun()
	case len(s.file.runs) > 0:
		s.merge, err = s.file.merge(ways)
	default:
		s.file.discard()
		s.file, s.pass = s.pass, nil
	}
	return err
}

// Next returns the next item. Its key lasts until the next call.
func (s *Sorter) Next() (item Item, ok bool, err error) {
	if s.merge != nil {
		return s.merge.next()
	}
	if len(s.entries) == 0 {
		return item, false, nil
	}
	item, s.entries = s.item(s.entries[0]), s.entries[1:]
	return item, true, nil
}

// Close frees the memory and the files.
func (s *Sorter) Close() {
	s.file.discard()
	s.pass.discard()
	*s = Sorter{}
}
