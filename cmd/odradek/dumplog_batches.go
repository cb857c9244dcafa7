package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strings"

	"go.uber.org/multierr"

	"odradek/node/segment"
)

// dumpBatches prints a .log file and returns what is wrong with it. A gap in the
// offsets is not wrong, as compaction leaves those.
func (d *dumpLog) dumpBatches(log *segment.Reader, name string, base, sizeBytes int64, whole bool) (problems error) {
	fmt.Fprintln(d.out, "Log starting offset:", base)
	next := base
	for b, err := range log.Batches(0) {
		if noBatch, ok := errors.AsType[*segment.NoBatchError](err); ok {
			if noBatch.CutShort && !whole {
				break
			}
			fmt.Fprintf(d.out, "Found %d invalid bytes at the end of %s\n", sizeBytes-noBatch.Position, name)
		}
		if err != nil {
			return multierr.Append(problems, err)
		}
		d.printBatch(b)
		switch {
		case !b.Valid:
			err = errors.New("its bytes do not match its CRC")
		case b.BaseOffset < next:
			err = fmt.Errorf("it starts at offset %d, below %d", b.BaseOffset, next)
		case d.deepIteration || d.printDataLog:
			err = d.printRecords(log, b)
		}
		if err != nil {
			problems = multierr.Append(problems, fmt.Errorf("the batch at position %d: %w", b.Position, err))
			continue
		}
		next = b.LastOffset + 1
	}
	return problems
}

func (d *dumpLog) printBatch(b segment.Batch) {
	horizon := "OptionalLong.empty"
	if b.HasDeleteHorizon {
		horizon = fmt.Sprintf("OptionalLong[%d]", b.DeleteHorizonMs)
	}
	fmt.Fprintf(d.out, "baseOffset: %d lastOffset: %d count: %d baseSequence: %d lastSequence: %d producerId: %d producerEpoch: %d",
		b.BaseOffset, b.LastOffset, b.Count, b.BaseSequence, b.LastSequence, b.ProducerID, b.ProducerEpoch)
	fmt.Fprintf(d.out, " partitionLeaderEpoch: %d isTransactional: %t isControl: %t deleteHorizonMs: %s",
		b.LeaderEpoch, b.Transactional, b.Control, horizon)
	fmt.Fprintf(d.out, " position: %d %s: %d size: %d magic: 2 compresscodec: %s crc: %d isvalid: %t\n",
		b.Position, timestampType(b), b.MaxTimestamp, b.SizeBytes, b.Codec, b.CRC, b.Valid)
}

func (d *dumpLog) printRecords(log *segment.Reader, b segment.Batch) error {
	for r, err := range log.Records() {
		if err != nil {
			return err
		}
		prefix := "| "
		if !d.skipRecordMetadata {
			fmt.Fprintf(d.out, "| offset: %d %s: %d keySize: %d valueSize: %d sequence: %d headerKeys: [%s]",
				r.Offset, timestampType(b), r.Timestamp, nullableSize(r.Key), nullableSize(r.Value), r.Sequence, strings.Join(r.HeaderKeys, ","))
			if b.Control {
				fmt.Fprint(d.out, " ", describeControl(r))
			}
			prefix = " "
		}
		if d.printDataLog && !b.Control {
			if r.Key != nil {
				fmt.Fprint(d.out, prefix, "key: ", replaceInvalidUTF8(r.Key))
				prefix = " "
			}
			if r.Value != nil {
				fmt.Fprint(d.out, prefix, "payload: ", replaceInvalidUTF8(r.Value))
			}
		}
		fmt.Fprintln(d.out)
	}
	return nil
}

// describeControl reads a key of version and type, and for the end of a
// transaction a value of version and coordinator epoch.
func describeControl(r segment.Record) string {
	const abort, commit = 0, 1
	names := []string{"ABORT", "COMMIT", "LEADER_CHANGE", "SNAPSHOT_HEADER", "SNAPSHOT_FOOTER", "KRAFT_VERSION", "KRAFT_VOTERS"}
	kind, name := -1, "UNKNOWN"
	if len(r.Key) >= 4 {
		kind = int(int16(binary.BigEndian.Uint16(r.Key[2:])))
	}
	if kind >= 0 && kind < len(names) {
		name = names[kind]
	}
	if (kind == abort || kind == commit) && len(r.Value) >= 6 {
		return fmt.Sprintf("endTxnMarker: %s coordinatorEpoch: %d", name, int32(binary.BigEndian.Uint32(r.Value[2:])))
	}
	return fmt.Sprintf("controlType: %s(%d)", name, kind)
}

func timestampType(b segment.Batch) string {
	if b.LogAppendTime {
		return "LogAppendTime"
	}
	return "CreateTime"
}

func nullableSize(data []byte) int {
	if data == nil {
		return -1
	}
	return len(data)
}

func replaceInvalidUTF8(data []byte) string { return string([]rune(string(data))) }
