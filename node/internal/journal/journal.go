package journal

import (
	"fmt"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
	"odradek/node/internal/replica"
)

// Everything is the key of a reply that rests on all keys.
const Everything = ""

// A Journal is one leader epoch of a coordinator's partition.
type Journal struct {
	env     *env.Env
	replica *replica.Partition
	timeout time.Duration

	loadedTo kafka.Offset
	end      kafka.Offset            // of the log, with what is staged
	written  map[string]kafka.Offset // the end of each key's last batch, until that is committed
	writes   []write                 // the same, oldest first
	held     []held                  // oldest first
}

type write struct {
	key string
	end kafka.Offset
}

type held struct {
	reply    Reply
	after    kafka.Offset
	deadline env.Time
}

// New takes a replica that has just become the leader. A reply waits for the followers as long as timeout.
func New(e *env.Env, r *replica.Partition, timeout time.Duration) *Journal {
	return &Journal{env: e, replica: r, timeout: timeout, loadedTo: r.StartOffset(), end: r.EndOffset(), written: map[string]kafka.Offset{}}
}

// Loading reports whether [Journal.Load] has more to read. It is for before the first write.
func (j *Journal) Loading() bool { return j.loadedTo < j.end }

// Ready reports whether all that was loaded is committed. It is for before the first write.
func (j *Journal) Ready() bool { return !j.Loading() && j.replica.HighWatermark() >= j.end }

// A Reader is a coordinator that loads. What it is given lasts only during the call.
type Reader interface {
	Replay(record.Batch, record.Record) error
	// End takes a marker, also a new one, and returns the keys that it has changed.
	End(record.Marker) (keys []string)
}

// Load replays the next maxBytes of the log.
func (j *Journal) Load(maxBytes int64, to Reader) error {
	slice, err := j.replica.ReadAll(max(j.loadedTo, j.replica.StartOffset()), maxBytes)
	if err != nil {
		return err
	}
	defer slice.Range.Release()
	if slice.Range.Size == 0 {
		j.loadedTo = j.end
		return nil
	}
	buffer, codecs := j.env.Memory.Buffer(int(slice.Range.Size)), record.BorrowCodecs(j.env.Memory)
	defer buffer.Release()
	defer j.env.Memory.PutScratch(codecs)
	data := buffer.Bytes()[:slice.Range.Size]
	if _, err := slice.Range.Pin.ReadAt(data, slice.Range.Position); err != nil {
		return err
	}
	before := j.loadedTo
	for batch := range record.Batches(data) {
		if err := replayBatch(codecs, batch, to); err != nil {
			return fmt.Errorf("the batch at offset %d: %w", batch.BaseOffset(), err)
		}
		j.loadedTo = batch.LastOffset() + 1
	}
	if j.loadedTo <= before {
		return fmt.Errorf("there is no whole batch at offset %d", before)
	}
	return nil
}

func replayBatch(codecs *record.Codecs, batch record.Batch, to Reader) error {
	if err := batch.CheckCRC(); err != nil {
		return err
	}
	if batch.Control() {
		if marker, ok := batch.Marker(); ok {
			to.End(marker)
		}
		return nil
	}
	for r, err := range codecs.Records(batch) {
		if err == nil {
			err = to.Replay(batch, r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Record stages each outcome's records as one batch, so that a successor finds all or
// none, and holds its replies. After an error the coordinator is ahead of its log, and must be dropped.
func (j *Journal) Record(outcomes []*Outcome) (sizeBytes int64, err error) {
	for _, o := range outcomes {
		if (o.Records.Count() > 0 || o.Confirm) && err == nil {
			sizeBytes, err = sizeBytes+int64(o.Records.Size()), j.append(o)
		}
		for _, reply := range o.Replies {
			j.hold(o.Key, reply)
		}
	}
	return sizeBytes, err
}

func (j *Journal) append(o *Outcome) error {
	batch, err := o.batch(j.env.Clock.WallMs())
	if err != nil {
		return err
	}
	appended, err := j.replica.Append(batch)
	if err == nil {
		j.Wrote(o.Key, appended.EndOffset)
	}
	return err
}

// Wrote has a key's replies wait for the log's new end.
func (j *Journal) Wrote(key string, end kafka.Offset) {
	j.end, j.written[key], j.writes = end, end, append(j.writes, write{key, end})
}

// hold keeps a reply until what it may rest on is committed.
func (j *Journal) hold(key string, reply Reply) {
	after := j.written[key]
	if key == Everything {
		after = j.end
	}
	j.held = append(j.held, held{reply, after, j.env.Clock.Now().Add(j.timeout)})
}

// Release lets go of the replies that are safe, and of those that have waited too
// long, or cannot become safe while the partition is stalled.
func (j *Journal) Release(stalled bool, send func(reply Reply, safe bool)) {
	committed, now := j.replica.HighWatermark(), j.env.Clock.Now()
	for ; len(j.writes) > 0 && j.writes[0].end <= committed; j.writes = j.writes[1:] {
		if w := j.writes[0]; j.written[w.key] == w.end {
			delete(j.written, w.key)
		}
	}
	j.held = slices.DeleteFunc(j.held, func(h held) bool {
		safe := h.after <= committed
		if !safe && !stalled && now < h.deadline {
			return false
		}
		send(h.reply, safe)
		return true
	})
}

// Deadline is when the oldest reply has waited too long.
func (j *Journal) Deadline() env.Time {
	if len(j.held) == 0 {
		return env.Never
	}
	return j.held[0].deadline
}

// Close returns the replies that it holds, and those that it was yet to. A high watermark
// that passes their offsets from now on may be passing another leader's records.
func (j *Journal) Close(unrecorded []*Outcome) (unsafe []Reply) {
	for _, h := range j.held {
		unsafe = append(unsafe, h.reply)
	}
	for _, o := range unrecorded {
		unsafe = append(unsafe, o.Replies...)
	}
	j.held = nil
	return unsafe
}
