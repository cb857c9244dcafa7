package cleaner

import (
	"errors"
	"math"
	"path"
	"slices"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
	"odradek/node/internal/record"
	"odradek/node/internal/spill"
)

// A Plan says what a pass is to do.
type Plan struct {
	Dir      string // the partition's
	Settings *config.Topic
	// End is where the segments to be cleaned end.
	End kafka.Offset
	// Replicated is the offset below which every replica has synced the log.
	Replicated kafka.Offset
	// Remembered is the end offsets of the batches and markers that producers' states name.
	Remembered []kafka.Offset
	NowMs      int64
}

// A Job is one pass. It belongs to the machine that it was last mailed to.
type Job struct {
	Plan
	// Owner is the shard. It gets the job with each slice of output, and when it is Done.
	Owner env.Address
	// Done says that the machine is through with it, and Finished that the pass was whole.
	Done, Finished bool
	Err            error
	// What the pass has read, and what it has made of the segments that it rewrote.
	ReadBytes, RewrittenBytes, WrittenBytes int64

	cleaning  *log.Cleaning  // for the owner only
	clean     kafka.Offset   // before this pass
	epochEnds []kafka.Offset // sorted, as Remembered is
	inputs    []input
	hash      func(key []byte) uint64

	phase           func(*env.Env, *config.Cleanup) error
	at              int  // the input that is being read
	sifting         bool // the rewriting has begun on that input
	mark            log.Mark
	keys, survivors *spill.Sorter
	survivor        kafka.Offset // the first that the rewriting has not passed
	out             output
	window          window
	unmarked        map[kafka.ProducerID]bool // those whose records the survey has seen, and not yet their marker
	aborted         bool                      // it is to end before it is through
	failed          bool                      // and Err is why
	unsure          bool                      // Err is that of a sync
}

// An input is a segment, and what the first two phases have learned of it.
type input struct {
	log.Sealed
	keyed, survivors int64 // records
	// stale says that it has a tombstone to stamp or drop, a header that nobody needs,
	// aborted records or their marker.
	stale      bool
	tombstones log.Tombstones
}

// Begin starts a pass. Mail the job to the [Machine].
func Begin(l *log.Log, plan Plan) (*Job, error) {
	cleaning, segments, err := l.BeginCleaning(plan.End)
	if err != nil {
		return nil, err
	}
	j := &Job{Plan: plan, cleaning: cleaning, clean: l.Compacted().Clean, hash: hash, survivor: kafka.NoOffset, unmarked: map[kafka.ProducerID]bool{}}
	j.epochEnds, j.Remembered = l.EpochStarts(), slices.Sorted(slices.Values(plan.Remembered))
	for _, s := range segments {
		j.inputs = append(j.inputs, input{Sealed: s, stale: s.HasAborts})
	}
	j.phase = j.start
	return j, nil
}

// Subject implements env.Message.
func (*Job) Subject() string { return "cleaning" }

func hash(key []byte) uint64 { return uint64(record.Checksum(0, key)) }

// spillDir is the cleaner's own directory in one of log.dirs.
func spillDir(logDir string) string { return path.Join(logDir, "__odradek_cleaner") }

func (j *Job) start(e *env.Env, settings *config.Cleanup) error {
	dir := spillDir(path.Dir(j.Dir))
	j.keys, j.survivors = spill.New(e, dir, settings.DedupeBytes/4*3), spill.New(e, dir, settings.DedupeBytes/4)
	j.phase = j.collectKeys
	return nil
}

// Work does a slice of the job. It reports whether the owner is to have the job next.
func (j *Job) Work(e *env.Env, settings *config.Cleanup) (forOwner bool) {
	if j.aborted {
		j.end(j.Err)
	} else if err := j.phase(e, settings); err != nil {
		j.end(err)
	}
	return j.Done || j.out.due || j.window.wanted
}

// end frees all that the machine holds for the job.
func (j *Job) end(err error) {
	if j.Done {
		return
	}
	for i := range j.inputs {
		j.inputs[i].Release()
	}
	if j.keys != nil {
		j.keys.Close()
		j.survivors.Close()
	}
	j.Done, j.Err, j.out = true, err, output{}
}

// read gives visit a slice of the present input, and reports whether that was its end.
func (j *Job) read(e *env.Env, settings *config.Cleanup, visit func(c *record.Codecs, b record.Batch, aborted bool) error) (ended bool, err error) {
	codecs, in, budget := record.BorrowCodecs(e.Memory), &j.inputs[j.at], sliceBytes(settings)
	defer e.Memory.PutScratch(codecs)
	j.mark, err = in.Read(j.mark, budget, e.Memory, func(b record.Batch) (bool, error) {
		aborted, err := j.window.aborted(b)
		if err == nil {
			j.ReadBytes += b.Size()
			err = visit(codecs, b, aborted)
		}
		return codecs.Work() < 4*budget, err
	})
	if errors.Is(err, errAskOwner) {
		return false, nil
	}
	return j.mark.Offset == in.End, err
}

func sliceBytes(settings *config.Cleanup) int { return min(max(settings.SliceBytes, 1), 16<<20) }

// sliceItems is about as much work for a sorter as a slice of a segment is.
func sliceItems(settings *config.Cleanup) int { return max(sliceBytes(settings)/16, 16) }

// horizon is when a batch's tombstones may go. A stamp counts only if this replica made
// it: its consumers may have read the deleted values until just now.
func (j *Job) horizon(b record.Batch) (ms int64, stamped bool) {
	if ms, stamped = b.DeleteHorizon(); stamped && b.LastOffset() < j.clean {
		return ms, true
	}
	return log.Later(j.NowMs, j.Settings.DeleteRetentionMs), false
}

// purges says that a batch's tombstones go in this pass.
func (j *Job) purges(b record.Batch) bool {
	ms, stamped := j.horizon(b)
	return stamped && j.NowMs >= ms && b.LastOffset() < j.Replicated
}

// needsHeader says that a batch stays even if it is empty.
func (j *Job) needsHeader(b record.Batch) bool {
	_, found := slices.BinarySearch(j.epochEnds, b.LastOffset()+1)
	return found || j.remembers(b)
}

func (j *Job) remembers(b record.Batch) bool {
	_, found := slices.BinarySearch(j.Remembered, b.LastOffset()+1)
	return found
}

// mergeLimit is the size up to which segments are merged.
func (j *Job) mergeLimit() int64 {
	entries := int64(j.Settings.SegmentIndexBytes) / int64(log.TimeIndex)
	return min(j.Settings.SegmentBytes, entries*int64(max(j.Settings.IndexIntervalBytes, record.HeaderBytes)), math.MaxInt32)
}
