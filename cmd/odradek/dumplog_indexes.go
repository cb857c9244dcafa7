package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/multierr"

	"odradek/node/segment"
)

func (d *dumpLog) dumpOffsetIndex(path string, base int64) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	entries, insane := segment.OffsetEntries(data, base)
	if len(data) == 0 {
		fmt.Fprintln(d.out, path, "is empty.")
		return nil
	}
	return d.checkIndex(path, insane, func(log *segment.Reader) (problems error) {
		for _, e := range entries {
			if !d.verifyIndexOnly {
				fmt.Fprintf(d.out, "offset: %d position: %d\n", e.Offset, e.Position)
			}
			b, err := log.BatchAt(e.Position)
			if err == nil && b.LastOffset != e.Offset {
				err = fmt.Errorf("the batch at position %d ends at offset %d", e.Position, b.LastOffset)
			}
			if err != nil {
				problems = multierr.Append(problems, fmt.Errorf("the entry for offset %d: %w", e.Offset, err))
			}
		}
		return problems
	})
}

func (d *dumpLog) dumpTimeIndex(path string, base int64) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	entries, insane := segment.TimeEntries(data, base)
	if len(entries) == 0 && !d.indexSanityCheck {
		return insane
	}
	return d.checkIndex(path, insane, func(log *segment.Reader) (problems error) {
		// One pass over the log, which does not depend on the offset index being right.
		var batches []segment.TimeEntry // every entry that the index could have
		err := eachBatch(log, func(b segment.Batch) {
			batches = append(batches, segment.TimeEntry{Timestamp: b.MaxTimestamp, Offset: b.LastOffset})
		})
		for _, e := range entries {
			if !d.verifyIndexOnly {
				fmt.Fprintf(d.out, "timestamp: %d offset: %d\n", e.Timestamp, e.Offset)
			}
			i, found := slices.BinarySearchFunc(batches, e, func(a, b segment.TimeEntry) int { return cmp.Compare(a.Offset, b.Offset) })
			if !found {
				problems = multierr.Append(problems, fmt.Errorf("the entry for timestamp %d: no batch ends at offset %d", e.Timestamp, e.Offset))
			} else if batches[i] != e {
				problems = multierr.Append(problems, fmt.Errorf("the entry for timestamp %d: the batch that ends at offset %d has %d", e.Timestamp, e.Offset, batches[i].Timestamp))
			}
		}
		return multierr.Append(problems, err)
	})
}

func (d *dumpLog) dumpAbortIndex(path string, base int64) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	entries, insane := segment.AbortEntries(data, base)
	return d.checkIndex(path, insane, func(log *segment.Reader) (problems error) {
		type marker struct{ offset, producer int64 }
		markers := map[marker]bool{}
		err := eachBatch(log, func(b segment.Batch) {
			if b.Control {
				markers[marker{b.BaseOffset, b.ProducerID}] = true
			}
		})
		for _, e := range entries {
			if !d.verifyIndexOnly {
				fmt.Fprintf(d.out, "version: %d producerId: %d firstOffset: %d lastOffset: %d lastStableOffset: %d\n",
					e.Version, e.ProducerID, e.FirstOffset, e.LastOffset, e.LastStableOffset)
			}
			if !markers[marker{e.LastOffset, e.ProducerID}] {
				problems = multierr.Append(problems, fmt.Errorf("the entry for offset %d: producer %d has no marker there", e.LastOffset, e.ProducerID))
			}
		}
		return multierr.Append(problems, err)
	})
}

// eachBatch visits the batches that an index can name.
func eachBatch(log *segment.Reader, visit func(segment.Batch)) error {
	for b, err := range log.Batches(0) {
		if _, torn := errors.AsType[*segment.NoBatchError](err); torn {
			break // which is the .log file's fault
		} else if err != nil {
			return err
		}
		visit(b)
	}
	return nil
}

// checkIndex ends a sanity check, or else goes on to verify the index against its log.
func (d *dumpLog) checkIndex(path string, insane error, verify func(*segment.Reader) error) error {
	if d.indexSanityCheck {
		if insane == nil {
			fmt.Fprintln(d.out, path, "passed sanity check.")
		}
		return insane
	}
	logPath := strings.TrimSuffix(path, filepath.Ext(path)) + segment.DataSuffix
	return multierr.Append(insane, readSegment(logPath, math.MaxInt64, func(log *segment.Reader, _ int64, _ bool) error { return verify(log) }))
}
