package streams

import (
	"encoding/binary"
	"fmt"
	"time"

	"odradek/node/streams/internal/catalog"
	"odradek/node/streams/serde"
)

// maxOverlap is how many hopping windows a record may fall into.
const maxOverlap = 10_000

type windowKind uint8

const (
	hopping windowKind = iota + 1
	sessions
)

// Windows cuts event time into spans, in whole milliseconds. Each task has a clock: the
// latest time that its operator has seen. A window closes when that passes its end by the
// grace, and records that come for it afterwards are dropped.
type Windows struct {
	kind                     windowKind
	sizeMs, advanceMs, gapMs int64
	graceMs, retentionMs     int64
	final                    bool
}

// Tumbling windows follow each other, from the Unix epoch on.
func Tumbling(size time.Duration) Windows { return Hopping(size, size) }

// Hopping windows overlap: one starts at every multiple of advance.
func Hopping(size, advance time.Duration) Windows {
	return Windows{kind: hopping, sizeMs: size.Milliseconds(), advanceMs: advance.Milliseconds()}
}

// Sessions gather a key's records that are at most a gap apart. One closes a gap
// and the grace after its last record. When two grow together, both are deleted from the table.
func Sessions(gap time.Duration) Windows { return Windows{kind: sessions, gapMs: gap.Milliseconds()} }

// Grace keeps a window open for records that are out of order. The default is none.
func (w Windows) Grace(grace time.Duration) Windows {
	w.graceMs = grace.Milliseconds()
	return w
}

// Final passes on only each window's last value, when it closes. That takes a later record in the same task.
func (w Windows) Final() Windows {
	w.final = true
	return w
}

// Retain keeps a window readable for a time after it has closed. By default it is deleted at once.
func (w Windows) Retain(retention time.Duration) Windows {
	w.retentionMs = retention.Milliseconds()
	return w
}

func (w Windows) check() error {
	switch {
	case w.graceMs < 0 || w.retentionMs < 0:
		return fmt.Errorf("a grace of %d ms or a retention of %d ms is negative", w.graceMs, w.retentionMs)
	case w.kind == sessions && w.gapMs > 0:
	case w.kind == sessions:
		return fmt.Errorf("a gap of %d ms is less than 1", w.gapMs)
	case w.advanceMs < 1 || w.advanceMs > w.sizeMs:
		return fmt.Errorf("an advance of %d ms is not between 1 and the size of %d ms", w.advanceMs, w.sizeMs)
	case w.sizeMs/w.advanceMs > maxOverlap:
		return fmt.Errorf("a record would fall into %d windows, and the limit is %d", w.sizeMs/w.advanceMs, maxOverlap)
	}
	return nil
}

// WindowedBy groups a stream's records by window too.
func WindowedBy[K, V any](g *Grouped[K, V, K], windows Windows) *Grouped[K, V, Windowed[K]] {
	if err := windows.check(); err != nil {
		g.flow.part.builder.refuse("windows: %v", err)
		windows = Tumbling(time.Hour)
	}
	if g.swaps != nil {
		g.flow.part.builder.refuse("a table cannot have windows: group its Stream")
		g = &Grouped[K, V, K]{flow: g.flow}
		g.flow.out = &outlet[K, V]{}
	}
	return &Grouped[K, V, Windowed[K]]{flow: g.flow, windows: windows}
}

// Windowed is a key in a window. EndMs is the first instant after a tumbling
// or hopping window, and the time of a session's last record.
type Windowed[K any] struct {
	Key            K
	StartMs, EndMs int64
}

// TimeWindowed is Java's serde for keys in windows of a size: the key, then the start.
func TimeWindowed[K any](keys serde.Serde[K], size time.Duration) serde.Serde[Windowed[K]] {
	return windowedSerde[K]{keys, Tumbling(size)}
}

// SessionWindowed is Java's serde for keys in sessions: the key, the end, then the start.
func SessionWindowed[K any](keys serde.Serde[K]) serde.Serde[Windowed[K]] {
	return windowedSerde[K]{keys, Windows{kind: sessions}}
}

type windowedSerde[K any] struct {
	keys    serde.Serde[K]
	windows Windows
}

func (s windowedSerde[K]) Bind(site catalog.Site) serde.Serde[Windowed[K]] {
	return windowedSerde[K]{catalog.Bind(s.keys, site), s.windows}
}

func (s windowedSerde[K]) suffixBytes() int {
	if s.windows.kind == sessions {
		return 2 * timeBytes
	}
	return timeBytes
}

func (s windowedSerde[K]) Append(dst []byte, key Windowed[K]) ([]byte, error) {
	dst, err := s.keys.Append(dst, key.Key)
	if s.windows.kind == sessions {
		dst = appendTime(dst, key.EndMs)
	}
	return appendTime(dst, key.StartMs), err
}

func (s windowedSerde[K]) Decode(data []byte) (key Windowed[K], err error) {
	n := len(data) - s.suffixBytes()
	if n < 0 {
		return key, fmt.Errorf("%d bytes are too few for a key with a window", len(data))
	}
	key.StartMs = timeAt(data[len(data)-timeBytes:])
	if key.EndMs = key.StartMs + s.windows.sizeMs; s.windows.kind == sessions {
		key.EndMs = timeAt(data[n:])
	}
	key.Key, err = s.keys.Decode(data[:n])
	return key, err
}

// windowedFlow is where an aggregation in windows leads. Its records stay in the partitions of their plain keys.
func windowedFlow[K, A any](store *Store[K, A], windows Windows) flow[Windowed[K], A] {
	keys := keying[Windowed[K]]{serde: windowedSerde[K]{store.keys.serde, windows}, store: store.plan}
	if plain := store.keys.partitioner; plain != nil {
		keys.partitioner = func(key Windowed[K], partitions int32) int32 { return plain(key.Key, partitions) }
	}
	return flow[Windowed[K], A]{part: store.plan.part, out: &outlet[Windowed[K], A]{}, keys: keys, values: store.values}
}

// A windowLister finds the windows of a key that overlap a span, in order. It may name some that have no value.
type windowLister[K any] = func(key K, fromMs, toMs int64) []K

const timeBytes = 8

func appendTime(dst []byte, ms int64) []byte { return binary.BigEndian.AppendUint64(dst, uint64(ms)) }
func timeAt(data []byte) int64               { return int64(binary.BigEndian.Uint64(data)) }
