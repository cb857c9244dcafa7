package cleaner

import (
	"cmp"
	"math"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
)

// An output is the segment that is being made of a run of inputs.
type output struct {
	open      bool
	base      kafka.Offset
	sizeBytes int64
	purged    kafka.Offset
	// spare is the last batch, if that is empty and needed only should it end the segment.
	spare []byte

	batches       []byte // not delivered yet
	due           bool   // for the owner
	whole, sealed bool   // no batch follows; and the owner has written all
	unsyncedBytes int64
	unsynced      []string // for the machine to sync before it goes on
}

// rewrite is the third phase.
func (j *Job) rewrite(e *env.Env, settings *config.Cleanup) error {
	out := &j.out
	switch {
	case out.whole: // and synced
		out.due = true
		return nil
	case j.sifting:
	case out.open && !j.fits(j.at, out.base, out.sizeBytes):
		j.emit(append(out.batches, out.spare...))
		out.whole, out.due = true, true
		return nil
	case j.at == len(j.inputs):
		j.end(nil)
		return nil
	default:
		in := &j.inputs[j.at]
		if !out.open && !in.stale && in.survivors == in.keyed && !j.fits(j.at+1, in.Base, in.SizeBytes) {
			j.at++
			_, err := j.survives(in.End - 1)
			return err
		}
		if !out.open {
			out.open, out.base = true, in.Base
		}
		j.sifting, in.tombstones, j.RewrittenBytes = true, log.Tombstones{}, j.RewrittenBytes+in.SizeBytes
	}
	ended, err := j.read(e, settings, j.sift)
	if ended {
		j.at, j.sifting = j.at+1, false
	}
	out.due = len(out.batches) >= sliceBytes(settings)/2+1
	return err
}

// fits says that an input may be added to a segment.
func (j *Job) fits(input int, base kafka.Offset, sizeBytes int64) bool {
	return input < len(j.inputs) && sizeBytes+j.inputs[input].SizeBytes <= j.mergeLimit() && j.inputs[input].End-base <= math.MaxInt32
}

func (j *Job) emit(batches []byte) {
	grown := int64(len(batches) - len(j.out.batches))
	j.out.batches, j.out.sizeBytes, j.WrittenBytes = batches, j.out.sizeBytes+grown, j.WrittenBytes+grown
}

func (j *Job) sift(codecs *record.Codecs, b record.Batch, aborted bool) (err error) {
	out := &j.out
	var batches []byte
	var kept int32
	if m, isMarker := b.Marker(); isMarker {
		batches, kept, err = j.siftMarker(codecs, b, m)
	} else {
		batches, kept, err = j.siftRecords(codecs, b, aborted)
	}
	if out.spare = out.spare[:0]; kept == 0 && !j.needsHeader(b) {
		out.spare, batches = append(out.spare, batches[len(out.batches):]...), batches[:len(out.batches)]
	}
	j.emit(batches)
	return err
}

func (j *Job) siftRecords(codecs *record.Codecs, b record.Batch, aborted bool) (batches []byte, kept int32, err error) {
	horizonMs, _ := j.horizon(b)
	var failure error
	batches, kept, err = codecs.Sift(j.out.batches, b, horizonMs, func(r record.Keyed) bool {
		latest, err := j.survives(r.Offset)
		if failure = cmp.Or(failure, err); !latest {
			return r.Key == nil && !aborted // it was written before the topic was compacted, and nothing replaces it
		}
		return !r.Tombstone || j.keepsTombstone(b, r.Offset)
	})
	return batches, kept, cmp.Or(err, failure)
}

// keepsTombstone decides on a tombstone that is the latest of its key, or on a marker
// that nothing needs.
func (j *Job) keepsTombstone(b record.Batch, offset kafka.Offset) bool {
	if j.purges(b) {
		j.out.purged = offset + 1
		return false
	}
	in := &j.inputs[j.at]
	horizonMs, _ := j.horizon(b)
	in.tombstones = in.tombstones.Sooner(log.Tombstones{HorizonMs: horizonMs, End: b.LastOffset() + 1})
	return true
}

// survives says that a record is the latest of its key. The offsets asked for must not fall.
func (j *Job) survives(offset kafka.Offset) (bool, error) {
	for j.survivor < offset {
		next, ok, err := j.survivors.Next()
		if err != nil {
			return false, err
		}
		if j.survivor = kafka.Offset(next.Rank); !ok {
			j.survivor = math.MaxInt64
		}
	}
	return j.survivor == offset, nil
}
