package spill

import (
	"encoding/binary"
	"fmt"
	"slices"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// A block is whole items and then their CRC-32C, with the size of both before them.
// An item is its rank, and then as varints its offset and the size of the key that follows.
const (
	sizeBytes, crcBytes = 4, 4
	itemOverheadBytes   = 8 + 2*binary.MaxVarintLen64 + sizeBytes + crcBytes
)

// A runFile is sorted runs, one after another.
type runFile struct {
	disk       env.Disk
	path       string
	file       env.File
	blockBytes int

	block []byte // being filled
	start int64  // of the run that is being written
	runs  []run  // that are not merged yet
}

type run struct{ position, end int64 }

func createRunFile(e *env.Env, dir string, blockBytes int) (*runFile, error) {
	if err := e.Disk.MkdirAll(dir); err != nil {
		return nil, err
	}
	path := fmt.Sprintf("%s/%016x.runs", dir, e.Random.Uint64())
	file, err := e.Disk.Create(path)
	if err != nil {
		return nil, err
	}
	return &runFile{disk: e.Disk, path: path, file: file, blockBytes: blockBytes, block: make([]byte, sizeBytes)}, nil
}

func (f *runFile) discard() {
	if f != nil {
		_ = f.file.Close() // nothing in it is needed
		f.disk.Discard(f.path)
	}
}

func (f *runFile) add(item Item) error {
	f.block = binary.BigEndian.AppendUint64(f.block, item.Rank)
	f.block = binary.AppendUvarint(binary.AppendUvarint(f.block, uint64(item.Offset)), uint64(len(item.Key)))
	if f.block = append(f.block, item.Key...); len(f.block) < f.blockBytes {
		return nil
	}
	return f.flush()
}

func (f *runFile) flush() error {
	if len(f.block) == sizeBytes {
		return nil
	}
	binary.BigEndian.PutUint32(f.block, uint32(len(f.block)-sizeBytes+crcBytes))
	whole := binary.BigEndian.AppendUint32(f.block, record.Checksum(0, f.block[sizeBytes:]))
	f.block = whole[:sizeBytes]
	return f.file.WriteAt(f.file.Size(), whole)
}

func (f *runFile) endRun() error {
	err := f.flush()
	if end := f.file.Size(); end > f.start {
		f.runs, f.start = append(f.runs, run{f.start, end}), end
	}
	return err
}

// A cursor reads a run.
type cursor struct {
	Item
	run
	block, rest []byte
}

func (f *runFile) advance(c *cursor) (ok bool, err error) {
	if len(c.rest) == 0 {
		if c.position == c.end {
			return false, nil
		}
		if err := f.readBlock(c); err != nil {
			return false, err
		}
	}
	offset, n := binary.Uvarint(c.rest[8:])
	size, m := binary.Uvarint(c.rest[8+n:])
	key := c.rest[8+n+m:]
	c.Item, c.rest = Item{binary.BigEndian.Uint64(c.rest), key[:size], kafka.Offset(offset)}, key[size:]
	return true, nil
}

func (f *runFile) readBlock(c *cursor) error {
	var head [sizeBytes]byte
	if _, err := f.file.ReadAt(head[:], c.position); err != nil {
		return err
	}
	if size := int64(binary.BigEndian.Uint32(head[:])); size > crcBytes && size <= c.end-c.position-sizeBytes {
		c.block = slices.Grow(c.block[:0], int(size))[:size]
		if _, err := f.file.ReadAt(c.block, c.position+sizeBytes); err != nil {
			return err
		}
		if items := c.block[:size-crcBytes]; record.Checksum(0, items) == binary.BigEndian.Uint32(c.block[len(items):]) {
			c.rest, c.position = items, c.position+sizeBytes+size
			return nil
		}
	}
	return fmt.Errorf("%s does not hold at position %d what was written there", f.path, c.position)
}
