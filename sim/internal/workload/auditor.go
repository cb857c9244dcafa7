package workload

import (
	"slices"
	"time"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// longPoll is longer than a run may take to become live, so a fetch that misses
// its wake-up is not saved by its timeout.
const longPoll = 24 * time.Hour

// The auditor works when the faults have healed and the others have wound down.
// It takes one partition after the other: appends a record, which must wake its
// parked fetch, reads the log from the start, and asks for its end, a time and its newest record.
// Where there are transactions, it appends in one and reads with read_committed.
type auditor struct {
	*agent
	started bool
	readers []*reader
	probed  int64 // the offset of the record for readers[0], or -1
	found   map[client.Partition]int64
	what    string
}

// Audit starts the auditor. Once it is done, the fetchers must reach the ends that it found.
func (l *Workload) Audit() {
	a := &auditor{found: map[client.Partition]int64{}, probed: -1, what: "the list of topics"}
	options := client.Options{FetchMaxWait: longPoll, ReadCommitted: l.plan.Transacts() && l.oracle.Intact()}
	if a.agent = l.addAgent("auditor", plan.Client{Every: time.Hour, Timeout: time.Hour, Backoff: 20 * time.Millisecond}, options, a); options.ReadCommitted {
		a.transact("auditor", 0, plan.Transacting{})
	}
	if a.start(); len(l.catalog.authors) > 0 {
		l.catalog.authors[0].audit()
	}
}

func (a *auditor) waiting() string { return a.what }

func (a *auditor) succeeded(err error) bool {
	if err != nil {
		a.fail(Liveness, "waited for %s, and got: %v", a.what, err)
	}
	return err == nil
}

func (a *auditor) act() {
	if a.started {
		return
	}
	a.started = true
	a.listTopics(func(topics []client.Topic, err error) {
		if !a.succeeded(err) {
			return
		}
		for _, t := range topics {
			for i := range t.Partitions {
				a.readers = append(a.readers, a.newReader(client.Partition{Topic: t.Name, Index: i, TopicID: t.ID}, a.checkProgress))
			}
		}
		a.probe()
	})
}

func (a *auditor) probe() {
	if len(a.readers) == 0 {
		a.ends, a.what = a.found, ""
		return
	}
	r := a.readers[0]
	a.what = "an append to " + r.history.Name
	a.append(r.partition, func(offset int64) {
		a.probed, a.what = offset, "a fetch to bring the last record of "+r.history.Name
		a.checkProgress()
	})
}

func (a *auditor) append(p client.Partition, done func(offset int64)) {
	t := a.transactor
	if t == nil {
		a.produce(p, 1, 1, func(ack client.Ack) {
			if a.succeeded(ack.Err) {
				done(ack.Offset)
			}
		})
		return
	}
	t.begin(func(x *transaction) {
		var offset int64
		a.produceIn(x, p, 1, 1, func(ack client.Ack) { offset = ack.Offset })
		t.end(true, func(committed bool) {
			if committed {
				done(offset)
			} else {
				a.append(p, done)
			}
		})
	})
}

func (a *auditor) checkProgress() {
	if a.probed < 0 || a.readers[0].position <= a.probed {
		return
	}
	a.probed, a.what = -1, "offsets of "+a.readers[0].history.Name
	a.checkEnd(a.readers[0])
}

// The lookups are retried, since a node may close an idle connection just as one is sent.

func (a *auditor) checkEnd(r *reader) {
	a.askForEnd(r.partition, func(end int64, err error) {
		if err != nil {
			a.checkEnd(r)
			return
		}
		a.found[client.Partition{Topic: r.partition.Topic, Index: r.partition.Index}] = end
		var timestampMs int64
		if len(r.view) > 0 { // or retention has taken all
			timestampMs = r.view[a.random.IntN(len(r.view))].TimestampMs + a.random.Int64N(2)
		}
		a.checkTime(r, timestampMs)
	})
}

func (a *auditor) checkTime(r *reader, timestampMs int64) {
	start, _ := a.oracle.Start(r.partition)
	a.client.ListOffset(r.partition, timestampMs, func(got int64, err error) {
		want, records := int64(-1), a.records(r)
		if i := slices.IndexFunc(records, func(record client.Record) bool {
			return record.TimestampMs >= timestampMs && record.Offset >= start && (record.Offset == got || a.mustCount(r, record.Offset))
		}); i >= 0 {
			want = records[i].Offset
		}
		switch {
		case err != nil:
			a.checkTime(r, timestampMs)
		case got != want:
			a.fail("wrong-offset-for-time", "%s: the first record from %d on is at offset %d, not %d", r.history.Name, timestampMs, want, got)
		default:
			a.checkNewest(r)
		}
	})
}

// largestTimestamp asks ListOffsets for the first record that has it (KIP-734).
const largestTimestamp = -3

func (a *auditor) checkNewest(r *reader) {
	end := a.found[client.Partition{Topic: r.partition.Topic, Index: r.partition.Index}]
	a.client.ListOffset(r.partition, largestTimestamp, func(got int64, err error) {
		if err != nil {
			a.checkNewest(r)
			return
		}
		records := a.records(r)
		at := slices.IndexFunc(records, func(record client.Record) bool { return record.Offset == got })
		appendedSince := got >= end && got < a.oracle.End(r.partition)
		for _, rival := range records {
			beats := at < 0 || rival.TimestampMs > records[at].TimestampMs || rival.TimestampMs == records[at].TimestampMs && rival.Offset < got
			if beats && !appendedSince && rival.Offset < end && a.mustCount(r, rival.Offset) {
				a.fail("wrong-offset-for-time", "%s: the largest timestamp is said to be at offset %d, but that at %d comes first", r.history.Name, got, rival.Offset)
			}
		}
		a.readers = a.readers[1:]
		a.probe()
	})
}

// records is all that a partition has had.
func (a *auditor) records(r *reader) []client.Record {
	if all := a.oracle.Uncleaned(r.partition); all != nil {
		return all
	}
	return r.view
}

// mustCount is false of a marker, and of a record that some replica has dropped. Those may or may not be the answer to a lookup.
func (a *auditor) mustCount(r *reader, offset int64) bool {
	return !r.deleted(offset) && !a.oracle.Passable(r.partition, offset, false)
}
