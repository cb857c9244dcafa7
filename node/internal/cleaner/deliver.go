package cleaner

import (
	"odradek/node/internal/kafka"
	"odradek/node/internal/log"
)

// syncBytes bounds what a new segment has unsynced, so that neither the machine's
// syncs nor a producer's, which may wait for the same journal, are long.
const syncBytes = 8 << 20

// An Outcome says what the owner is to do with a job after [Job.Deliver].
type Outcome uint8

// The outcomes.
const (
	// Continue is to mail it to the [Machine].
	Continue Outcome = iota
	// Wait is to deliver it again when a sync of the log has ended.
	Wait
	// Ended is to forget it. Its Err says if it has failed.
	Ended
)

// Deliver is the owner's part: it takes what the job has brought to the log. Replicated
// is as in the [Plan], but of now. After an error, abandon the log.
func (j *Job) Deliver(replicated kafka.Offset) (Outcome, error) {
	c, out := j.cleaning, &j.out
	switch {
	case j.unsure && !c.Over(): // it took the log's directory too, and a second sync would not tell what was lost
		return Wait, j.Err
	case c.Over() || j.aborted || j.Err != nil || out.purged > replicated: // the last, if a replica has lost its log meanwhile
		if c.Over() && !j.failed {
			j.Err = nil // its files may have been cut or moved under it
		}
		j.failed = j.Err != nil
		if j.Cancel(); j.Done {
			return Ended, nil
		}
		j.aborted = true
	case j.Done && c.Swapping():
		return Wait, nil
	case j.Done:
		var left log.Tombstones
		for i := range j.inputs {
			left = left.Sooner(j.inputs[i].tombstones)
		}
		c.Finish(j.End, left)
		j.Finished = true
		return Ended, nil
	case j.window.wanted:
		if j.Err = j.window.fill(c); j.Err != nil || out.due {
			return j.Deliver(replicated)
		}
	case !out.sealed:
		if j.Err = j.write(); j.Err != nil {
			return j.Deliver(replicated)
		}
	case !c.MaySwap():
		return Wait, nil
	default:
		if err := c.Swap(out.purged); err != nil {
			return Wait, err
		}
		*out = output{batches: out.batches}
	}
	out.due = false
	return Continue, nil
}

// Cancel ends the pass on the owner's side, wherever the job is.
func (j *Job) Cancel() { j.cleaning.Cancel() }

func (j *Job) write() error {
	out := &j.out
	paths, err := j.cleaning.Write(out.base, out.batches)
	if err == nil && out.whole {
		out.sealed, err = true, j.cleaning.Seal()
	}
	if out.unsyncedBytes += int64(len(out.batches)); err == nil && (out.whole || out.unsyncedBytes >= syncBytes) {
		out.unsynced, out.unsyncedBytes = paths, 0
	}
	out.batches = out.batches[:0]
	return err
}
