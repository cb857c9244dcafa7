package checker

import (
	"fmt"
	"math"
	"slices"
)

// Kind names a way to break a promise.
type Kind string

// The kinds of violation that [Check] finds.
const (
	LostWrite           Kind = "lost-write"           // an acknowledged value's offset holds another
	Unseen              Kind = "unseen"               // the log ends before an acknowledged value
	Duplicate           Kind = "duplicate"            // one value at two offsets
	InconsistentOffsets Kind = "inconsistent-offsets" // an answer disagrees with the log
	FailedWriteRead     Kind = "G1a"                  // a refused value is there
	Phantom             Kind = "phantom"              // a value that was never sent to this partition
	TornAppend          Kind = "torn-append"          // a part of a batch
	PollSkip            Kind = "poll-skip"            // a consumer jumped
	NonmonotonicPoll    Kind = "nonmonotonic-poll"    // a consumer went back
	NonmonotonicSend    Kind = "nonmonotonic-send"    // a producer's writes landed out of order
	NotLinearizable     Kind = "not-linearizable"     // no single log could have given these answers
	Undecided           Kind = "undecided"            // the search ran out of steps
	LostTopic           Kind = "lost-topic"           // a topic, or some of its partitions, vanished
	UndeadTopic         Kind = "undead-topic"         // a deleted topic came back
	AbortedRead         Kind = "aborted-read"         // a transaction that was given up is committed, or was read as if it were
	PrecommittedRead    Kind = "precommitted-read"    // or one that was still open
	TornTransaction     Kind = "torn-transaction"     // a part of one is committed
	OffsetsParted       Kind = "offsets-parted"       // its offsets are committed without its records, or the reverse
	BadHistory          Kind = "bad-history"          // the recording breaks this package's assumptions
)

// A Violation is a broken promise.
type Violation struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
}

func (v Violation) String() string { return string(v.Kind) + ": " + v.Message }

// Check returns the first violation of each kind in each partition and committed offset, and among
// the topics, the znodes and the transactions.
func Check(h *History) []Violation { return check(h, searcher{budget: searchBudget}) }

func check(h *History, s searcher) []Violation {
	violations := append(checkTopics(h), checkTopicChanges(h.Changes, s)...)
	violations = append(violations, checkZnodes(h.Multis, s)...)
	for _, o := range h.Offsets {
		violations = append(violations, checkOffset(o, s)...)
	}
	for _, p := range h.Partitions {
		violations = append(violations, checkPartition(p, s)...)
	}
	return append(violations, checkTransactions(h, false)...)
}

// findings keeps one violation of each kind, since the rest mostly follow from it.
type findings struct {
	prefix     string
	violations []Violation
}

func (f *findings) report(kind Kind, format string, args ...any) {
	if !slices.ContainsFunc(f.violations, func(v Violation) bool { return v.Kind == kind }) {
		f.violations = append(f.violations, Violation{kind, f.prefix + fmt.Sprintf(format, args...)})
	}
}

// An era is the life of a log between two truncations. Most logs have one.
type era struct {
	from, to Time // when it could answer
	// When no other could:
	aloneFrom, aloneTo Time
	// revived says that it may hold what an earlier truncation took, which producers have sent again since.
	revived bool

	start int64    // the log's end when the era began
	log   []string // and its content when the era ended
	fates []fate
}

func (e *era) overlaps(call, ret Time) bool { return call <= e.to && ret >= e.from }
func (e *era) contains(call, ret Time) bool { return call > e.aloneFrom && ret < e.aloneTo }

func (e *era) holds(entry Entry) bool {
	return entry.Offset >= 0 && entry.Offset < int64(len(e.log)) && e.log[entry.Offset] == entry.Value
}

// partitionCheck is the state of checking one partition.
type partitionCheck struct {
	findings
	*Partition
	eras    []era
	writers map[string]*Append
}

func checkPartition(p *Partition, s searcher) []Violation {
	c := &partitionCheck{findings: findings{prefix: p.Name + ": "}, Partition: p}
	if c.findWriters() && c.findEras() {
		c.checkLogs()
		c.checkAcknowledgements()
		c.checkPolls()
	}
	// The model knows only offsets, so it has nothing to add about wrong contents.
	for i := 0; i < len(c.eras) && len(c.violations) == 0; i++ {
		c.checkLinearizable(&c.eras[i], s)
	}
	return c.violations
}

func (c *partitionCheck) findWriters() bool {
	c.writers = map[string]*Append{}
	for i := range c.Appends {
		for _, value := range c.Appends[i].Values {
			if c.writers[value] != nil {
				c.report(BadHistory, "%.40q was sent twice, but values must be unique", value)
				return false
			}
			c.writers[value] = &c.Appends[i]
		}
	}
	return true
}

// findEras works back from the final log, putting back what each truncation took.
func (c *partitionCheck) findEras() bool {
	c.eras = make([]era, len(c.Truncations)+1)
	c.eras[len(c.Truncations)] = era{to: math.MaxInt64, aloneTo: math.MaxInt64, log: c.Log}
	for i, t := range slices.Backward(c.Truncations) {
		after := &c.eras[i+1]
		if t.End > int64(len(after.log)) {
			c.report(Unseen, "a truncation left %d records, but later there were %d", t.End, len(after.log))
			return false
		}
		after.from, after.start = t.At, t.End
		c.eras[i] = era{to: max(t.At, t.Until), aloneTo: t.At, log: slices.Concat(after.log[:t.End], t.Lost)}
	}
	c.eras[0].from, c.eras[0].aloneFrom = math.MinInt64, math.MinInt64
	for i := range c.eras {
		c.eras[i].fates = fatesIn(c.eras[i].log, c.writers)
	}
	for i, t := range c.Truncations {
		before, after := &c.eras[i], &c.eras[i+1]
		after.aloneFrom, after.revived = max(before.aloneFrom, before.to), before.revived || i > 0 && t.Unclean
	}
	return true
}

// explain looks for an era in which an operation could have met these entries.
// Failing that, it returns the last era that it tried, and an entry that is not there.
func (c *partitionCheck) explain(call, ret Time, entries []Entry) (tried *era, absent Entry, ok bool) {
	tried = &c.eras[len(c.eras)-1]
	for i := range c.eras {
		if e := &c.eras[i]; e.overlaps(call, ret) {
			at := slices.IndexFunc(entries, func(entry Entry) bool { return !e.holds(entry) })
			if at < 0 {
				return e, Entry{}, true
			}
			tried, absent = e, entries[at]
		}
	}
	return tried, absent, false
}
