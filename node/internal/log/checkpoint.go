package log

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"go.uber.org/multierr"

	"odradek/node/env"
	"odradek/node/internal/kafka"
)

const (
	checkpointMagic   = "ODRP"
	checkpointVersion = 4
)

// A checkpoint is the content of the file recovery-point: all that a restart
// would otherwise learn by reading the log up to there.
type checkpoint struct {
	topicID       kafka.UUID
	segments      []segmentSummary
	epochs        epochs
	highWatermark Mark
	bounds        bounds
	swapped       kafka.Offset   // the base of the segment whose files may still be named .swap
	writtenMs     []int64        // of each segment
	aborts        []abortSummary // likewise
	transactions  transactions
	state         State
}

// The body is a checkpointHead, the segments, the epochs, a savedMark (from
// version 2 on), bounds, swapped and writtenMs (from version 3 on), aborts, a
// transactionsHead and its two lists (from version 4 on) and then the state.
// Each struct is its fields in order, big-endian.
type checkpointHead struct {
	TopicID          kafka.UUID
	Segments, Epochs uint32
}

type savedMark struct {
	Offset, Segment kafka.Offset
	Position        int64
}

type segmentSummary struct {
	Extent         extent
	Offsets, Times indexSummary
}

type abortSummary struct {
	Unstable kafka.Offset
	Index    indexSummary
}

type transactionsHead struct {
	MarkersEnd   kafka.Offset
	Open, Ending uint32
}

func (c *checkpoint) end() Mark {
	if len(c.segments) == 0 {
		return Mark{Offset: c.bounds.Base}
	}
	return c.segments[len(c.segments)-1].Extent.end()
}

// has says whether a segment begins at base.
func (c *checkpoint) has(base kafka.Offset) bool {
	_, found := slices.BinarySearchFunc(c.segments, base, func(s segmentSummary, base kafka.Offset) int { return cmp.Compare(s.Extent.Base, base) })
	return found
}

func (c *checkpoint) save(m Mark) savedMark {
	saved := savedMark{Offset: m.Offset}
	for _, s := range c.segments {
		if s.Extent.Base <= m.Offset {
			saved.Segment, saved.Position = s.Extent.Base, m.endOf(&segment{extent: s.Extent})
		}
	}
	return saved
}

func (c *checkpoint) encode() ([]byte, error) {
	room := 256 + (binary.Size(segmentSummary{})+binary.Size(abortSummary{})+8)*len(c.segments) + len(c.state.Data)
	out, t := bytes.NewBuffer(beginEnvelope(make([]byte, 0, room), checkpointMagic, c.state.Version)), &c.transactions
	err := multierr.Combine(
		binary.Write(out, binary.BigEndian, checkpointHead{c.topicID, uint32(len(c.segments)), uint32(len(c.epochs))}),
		binary.Write(out, binary.BigEndian, c.segments),
		binary.Write(out, binary.BigEndian, c.epochs),
		binary.Write(out, binary.BigEndian, c.save(c.highWatermark)),
		binary.Write(out, binary.BigEndian, c.bounds),
		binary.Write(out, binary.BigEndian, c.swapped),
		binary.Write(out, binary.BigEndian, c.writtenMs),
		binary.Write(out, binary.BigEndian, c.aborts),
		binary.Write(out, binary.BigEndian, transactionsHead{t.markersEnd, uint32(len(t.open)), uint32(len(t.ending))}),
		binary.Write(out, binary.BigEndian, t.open),
		binary.Write(out, binary.BigEndian, t.ending),
	)
	return endEnvelope(append(out.Bytes(), c.state.Data...)), err
}

func readCheckpoint(disk env.Disk, dir string) (checkpoint, error) {
	body, version, err := readEnvelope(disk, dir+"/"+checkpointName, checkpointMagic, checkpointVersion)
	if err != nil {
		return checkpoint{}, err
	}
	in := bytes.NewBuffer(body)
	var head checkpointHead
	if binary.Read(in, binary.BigEndian, &head) != nil || int64(head.Segments)+int64(head.Epochs) > int64(in.Len()) {
		return checkpoint{}, errUnreadable
	}
	c := checkpoint{topicID: head.TopicID, swapped: noSwap, segments: make([]segmentSummary, head.Segments), epochs: make(epochs, head.Epochs)}
	if binary.Read(in, binary.BigEndian, c.segments) != nil || binary.Read(in, binary.BigEndian, c.epochs) != nil || !c.plausible() {
		return checkpoint{}, errUnreadable
	}
	c.highWatermark = c.end() // all that version 1 wrote was a single node's
	if version >= 2 {
		var m savedMark
		if binary.Read(in, binary.BigEndian, &m) != nil || !c.reaches(m) {
			return checkpoint{}, errUnreadable
		}
		c.highWatermark = Mark{m.Offset, m.Position}
	}
	if version >= 3 {
		c.writtenMs = make([]int64, head.Segments)
		err := multierr.Combine(binary.Read(in, binary.BigEndian, &c.bounds), binary.Read(in, binary.BigEndian, &c.swapped), binary.Read(in, binary.BigEndian, c.writtenMs))
		if b := c.bounds; err != nil || b.Base < 0 || b.Start < b.Base || b.Start > c.highWatermark.Offset || c.highWatermark.Offset > c.end().Offset || head.Segments > 0 && b.Base != c.segments[0].Extent.Base {
			return checkpoint{}, errUnreadable
		}
	}
	if version >= 4 && !c.readTransactions(in) {
		return checkpoint{}, errUnreadable
	}
	c.state = State{version, in.Bytes()}
	return c, nil
}

func (c *checkpoint) readTransactions(in *bytes.Buffer) (ok bool) {
	var head transactionsHead
	c.aborts = make([]abortSummary, len(c.segments))
	if binary.Read(in, binary.BigEndian, c.aborts) != nil || binary.Read(in, binary.BigEndian, &head) != nil || int64(head.Open)+int64(head.Ending) > int64(in.Len()) {
		return false
	}
	t, open := &c.transactions, make([]Transaction, head.Open)
	t.markersEnd, t.ending = head.MarkersEnd, make([]ending, head.Ending)
	if binary.Read(in, binary.BigEndian, open) != nil || binary.Read(in, binary.BigEndian, t.ending) != nil {
		return false
	}
	for i, s := range c.aborts {
		if s.Index.Count < 0 || s.Index.Count > c.segments[i].Extent.SizeBytes {
			return false
		}
	}
	return t.markersEnd <= c.end().Offset && t.adopt(open, c.end().Offset)
}

// plausible checks what lookups rely on without asking.
func (c *checkpoint) plausible() bool {
	for i, s := range c.segments {
		e := s.Extent
		follows := i == 0 || e.Base == c.segments[i-1].Extent.End
		sized := e.Base >= 0 && e.End >= e.Base && e.End-e.Base <= math.MaxInt32+1 && e.SizeBytes >= 0 && e.SizeBytes <= math.MaxInt32
		if !follows || !sized || !s.Offsets.plausible(e) || !s.Times.plausible(e) {
			return false
		}
	}
	return true
}

// reaches says that a mark lies within one of the segments.
func (c *checkpoint) reaches(m savedMark) bool {
	return m == savedMark{} || len(c.segments) == 0 || slices.ContainsFunc(c.segments, func(s segmentSummary) bool {
		e := s.Extent
		return m.Segment == e.Base && m.Offset >= e.Base && m.Offset <= e.End && m.Position >= 0 && m.Position <= e.SizeBytes
	})
}

func (s indexSummary) plausible(e extent) bool {
	return s.Count >= 0 && s.Count <= e.SizeBytes && s.Last.Value >= 0 && s.Last.Value <= math.MaxInt32
}
