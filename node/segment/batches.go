package segment

import (
	"fmt"
	"io"
	"iter"

	"odradek/node/internal/record"
)

// Batch is a record batch and where it lies.
type Batch struct {
	Position, SizeBytes        int64
	BaseOffset, LastOffset     int64
	Count                      int32
	BaseSequence, LastSequence int32
	ProducerID                 int64
	ProducerEpoch              int16
	LeaderEpoch                int32
	Transactional, Control     bool
	LogAppendTime              bool
	MaxTimestamp               int64
	HasDeleteHorizon           bool
	DeleteHorizonMs            int64
	Codec                      string // by Kafka's name for it
	CRC                        uint32
	Valid                      bool // the bytes match the CRC
}

// Record is one record of a batch. A nil key or value is null.
type Record struct {
	Offset, Timestamp int64
	Sequence          int32
	Key, Value        []byte
	HeaderKeys        []string
}

// A NoBatchError says that the bytes at a position are not a whole batch.
type NoBatchError struct {
	Position int64
	Problem  string
	CutShort bool // they might be one, if the file went on
}

func (e *NoBatchError) Error() string {
	return fmt.Sprintf("no batch at position %d: %s", e.Position, e.Problem)
}

// Reader reads a .log file.
type Reader struct {
	file   *io.SectionReader
	bytes  record.Batch
	codecs record.Codecs
}

// NewReader returns a reader of the first sizeBytes of a file.
func NewReader(file io.ReaderAt, sizeBytes int64) *Reader {
	return &Reader{file: io.NewSectionReader(file, 0, sizeBytes), bytes: make(record.Batch, record.HeaderBytes)}
}

// Batches yields the batches from a position to the end, or up to an error.
func (r *Reader) Batches(from int64) iter.Seq2[Batch, error] {
	return func(yield func(Batch, error) bool) {
		for position := from; position < r.file.Size(); {
			b, err := r.BatchAt(position)
			if !yield(b, err) || err != nil {
				return
			}
			position += b.SizeBytes
		}
	}
}

// BatchAt reads the batch at a position.
func (r *Reader) BatchAt(position int64) (Batch, error) {
	if err := r.read(position, record.HeaderBytes); err != nil {
		return Batch{}, err
	}
	if err := r.bytes.CheckHeader(); err != nil {
		return Batch{}, &NoBatchError{Position: position, Problem: err.Error()}
	}
	if err := r.read(position, r.bytes.Size()); err != nil {
		return Batch{}, err
	}
	b := r.bytes
	horizon, hasHorizon := b.DeleteHorizon()
	if !hasHorizon {
		horizon = 0
	}
	return Batch{
		Position: position, SizeBytes: b.Size(),
		BaseOffset: int64(b.BaseOffset()), LastOffset: int64(b.LastOffset()), Count: b.Count(),
		BaseSequence: b.BaseSequence(), LastSequence: b.LastSequence(),
		ProducerID: int64(b.ProducerID()), ProducerEpoch: int16(b.ProducerEpoch()), LeaderEpoch: int32(b.LeaderEpoch()),
		Transactional: b.Transactional(), Control: b.Control(),
		LogAppendTime: b.LogAppendTime(), MaxTimestamp: b.MaxTimestamp(),
		HasDeleteHorizon: hasHorizon, DeleteHorizonMs: horizon,
		Codec: b.Codec().String(), CRC: b.CRC(), Valid: b.CheckCRC() == nil,
	}, nil
}

// Records yields the records of the batch that was read last, and then an error
// if they are malformed. Their bytes last until the next batch is read.
func (r *Reader) Records() iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for found, err := range r.codecs.Records(r.bytes) {
			if !yield(r.show(found), err) {
				return
			}
		}
	}
}

func (r *Reader) show(found record.Record) Record {
	shown := Record{
		Offset: int64(found.Offset), Timestamp: found.Timestamp, Sequence: r.bytes.SequenceAt(found.Offset),
		Key: found.Key, Value: found.Value,
	}
	for _, header := range found.Headers {
		shown.HeaderKeys = append(shown.HeaderKeys, header.Key)
	}
	return shown
}

func (r *Reader) read(position, size int64) error {
	if left := r.file.Size() - position; position < 0 || size > left {
		return &NoBatchError{Position: position, Problem: fmt.Sprintf("it needs %d bytes, and %d are left", size, max(left, 0)), CutShort: true}
	}
	if int64(cap(r.bytes)) < size {
		r.bytes = make(record.Batch, size)
	}
	r.bytes = r.bytes[:size]
	_, err := r.file.ReadAt(r.bytes, position)
	return err
}
