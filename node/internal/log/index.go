package log

import (
	"errors"
	"io"
	"io/fs"
	"sort"

	"odradek/node/env"
	"odradek/node/internal/record"
)

// pageEntries is how many entries are buffered before a write, and read for a lookup.
const pageEntries = 256

// errBadIndex says that an index's file is not what was written to it.
var errBadIndex = errors.New("the index does not match its checksum")

// An index is one of a segment's indexes. It stays on disk: memory
// holds a fence for each page, and the newest entries until they fill one.
type index struct {
	format Format
	path   string
	file   env.File

	written  indexSummary
	pending  []byte  // the entries behind the written ones
	last     Entry   // of all
	fences   []fence // after a restart, none until the first lookup
	unsynced bool
}

// indexSummary is what a checkpoint knows of an index's file.
type indexSummary struct {
	Count int64
	Last  Entry
	CRC   uint32
}

// A fence finds a page and vouches for the one before it.
type fence struct {
	first     Entry
	crcBefore uint32
	// reach is, for aborts, how far before the first marker a transaction of the page began.
	reach uint32
}

func newIndex(format Format) index {
	none := Entry{Key: beforeFirst}
	return index{format: format, written: indexSummary{Last: none}, last: none}
}

func (x *index) count() int64 { return x.written.Count + int64(x.format.Count(x.pending)) }

func (x *index) add(e Entry) { x.pending, x.last = x.format.append(x.pending, e), e }

func (x *index) create(disk env.Disk) (err error) {
	x.file, err = disk.Create(x.path)
	x.unsynced = true
	return err
}

// open goes back to the file as a checkpoint saw it. It reads only the last
// entry, and leaves the checksum to the first lookup.
func (x *index) open(disk env.Disk, saved indexSummary) (err error) {
	x.written, x.last = saved, saved.Last
	if x.file, err = disk.Open(x.path); errors.Is(err, fs.ErrNotExist) {
		return errBadIndex
	} else if err != nil {
		return err
	}
	size := x.format.bytes(saved.Count)
	if size > 0 {
		last := make([]byte, x.format)
		if err := x.read(last, size-int64(x.format)); err != nil {
			return err
		}
		if x.format.At(last, 0) != saved.Last {
			return errBadIndex
		}
	}
	return x.trimFile()
}

// trimFile cuts off what the file holds behind the written entries.
func (x *index) trimFile() error {
	size := x.format.bytes(x.written.Count)
	if x.file == nil || x.file.Size() == size {
		return nil
	}
	x.unsynced = true
	return x.file.Truncate(size)
}

// flush writes the pending entries if there are at least so many.
func (x *index) flush(atLeast int) error {
	if x.format.Count(x.pending) < atLeast {
		return nil
	}
	if err := x.file.WriteAt(x.format.bytes(x.written.Count), x.pending); err != nil {
		return err
	}
	fenced := x.fenced()
	if !fenced {
		x.fences = []fence{{}} // stands in for that of the last page
	}
	x.written, x.fences = x.extend(x.written, x.fences, x.pending)
	if !fenced {
		x.fences = nil
	}
	x.pending, x.unsynced = x.pending[:0], true
	return nil
}

// settle writes every entry and lets go of the buffer.
func (x *index) settle() error {
	err := x.flush(1)
	if err == nil {
		x.pending = nil
	}
	return err
}

func (x *index) fenced() bool { return x.written.Count == 0 || len(x.fences) > 0 }

// extend accounts for entries that follow those of a summary and its fences.
func (x *index) extend(s indexSummary, fences []fence, data []byte) (indexSummary, []fence) {
	for len(data) > 0 {
		inPage := int(s.Count % pageEntries)
		if inPage == 0 {
			fences = append(fences, fence{first: x.format.At(data, 0), crcBefore: s.CRC})
		}
		n := min(pageEntries-inPage, x.format.Count(data))
		size := x.format.bytes(int64(n))
		if x.format == AbortIndex {
			fences[len(fences)-1].cover(data[:size])
		}
		s = indexSummary{Count: s.Count + int64(n), Last: x.format.At(data, n-1), CRC: record.Checksum(s.CRC, data[:size])}
		data = data[size:]
	}
	return s, fences
}

// around returns the entries on both sides of key, for one read at most once
// the fences are there.
func (x *index) around(key int64, memory env.Memory) (bracket, error) {
	return x.split(func(e Entry) bool { return e.Key >= key }, memory)
}

// split is around for any condition that holds from some entry on.
func (x *index) split(reached func(Entry) bool, memory env.Memory) (bracket, error) {
	if x.written.Count == 0 || !reached(x.written.Last) {
		return x.format.narrow(bracket{below: x.written.Last, countBelow: x.written.Count}, x.pending, reached), nil
	}
	if err := x.loadFences(memory); err != nil {
		return bracket{}, err
	}
	b := bracket{below: Entry{Key: beforeFirst}}
	next := sort.Search(len(x.fences), func(i int) bool { return reached(x.fences[i].first) })
	if next < len(x.fences) {
		b.above, b.hasAbove = x.fences[next].first, true
	}
	if next == 0 {
		return b, nil
	}
	b.countBelow = int64(next-1) * pageEntries
	err := x.page(next-1, memory, func(page []byte) { b = x.format.narrow(b, page, reached) })
	return b, err
}

// page reads the entries behind a fence, and gives them to use if they match their checksum.
func (x *index) page(i int, memory env.Memory, use func(page []byte)) error {
	first, wantCRC := int64(i)*pageEntries, x.written.CRC
	if i+1 < len(x.fences) {
		wantCRC = x.fences[i+1].crcBefore
	}
	size := x.format.bytes(min(pageEntries, x.written.Count-first))
	buffer := memory.Buffer(int(size))
	defer buffer.Release()
	page := buffer.Bytes()[:size]
	if err := x.read(page, x.format.bytes(first)); err != nil {
		return err
	}
	if record.Checksum(x.fences[i].crcBefore, page) != wantCRC {
		return errBadIndex
	}
	use(page)
	return nil
}

// forget drops the entries above a bracket that was just found, and leaves the file alone.
func (x *index) forget(b bracket) error {
	x.last = b.below
	if b.countBelow >= x.written.Count {
		x.pending = x.pending[:x.format.bytes(b.countBelow-x.written.Count)]
		return nil
	}
	pages := b.countBelow / pageEntries
	whole := indexSummary{Count: pages * pageEntries, Last: b.below, CRC: x.fences[pages].crcBefore}
	rest := make([]byte, x.format.bytes(b.countBelow-whole.Count))
	if len(rest) > 0 {
		if err := x.read(rest, x.format.bytes(whole.Count)); err != nil {
			return err
		}
	}
	x.written, x.fences = x.extend(whole, x.fences[:pages], rest)
	x.pending = nil
	return nil
}

// loadFences reads the whole file once, and so checks it.
func (x *index) loadFences(memory env.Memory) error {
	if x.fenced() {
		return nil
	}
	const entriesPerRead = 64 * pageEntries
	buffer := memory.Buffer(int(x.format.bytes(min(entriesPerRead, x.written.Count))))
	defer buffer.Release()
	var seen indexSummary
	var fences []fence
	for seen.Count < x.written.Count {
		data := buffer.Bytes()[:x.format.bytes(min(entriesPerRead, x.written.Count-seen.Count))]
		if err := x.read(data, x.format.bytes(seen.Count)); err != nil {
			return err
		}
		seen, fences = x.extend(seen, fences, data)
	}
	if seen != x.written {
		return errBadIndex
	}
	x.fences = fences
	return nil
}

func (x *index) read(into []byte, position int64) error {
	_, err := x.file.ReadAt(into, position)
	if errors.Is(err, io.EOF) {
		return errBadIndex
	}
	return err
}
