package replica

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
)

// do takes a step such as "data 1 0 3", for a producer, an epoch and a sequence. A
// marker has its coordinator's epoch in that place, and is of version 2 with a "+".
func (s *shard) do(step string) kafka.Code {
	s.t.Helper()
	var (
		verb   string
		id     kafka.ProducerID
		epoch  kafka.ProducerEpoch
		number int32
	)
	_, err := fmt.Sscan(step, &verb, &id, &epoch, &number)
	ok(s.t, err)
	b := logtest.Batch(1, 0)
	switch verb, bumped := strings.CutSuffix(verb, "+"); verb {
	case "commit", "abort":
		_, err = s.Mark(record.Marker{Producer: id, Epoch: epoch, Commit: verb == "commit", CoordinatorEpoch: kafka.LeaderEpoch(number)}, bumped)
	case "plain":
		b.SetProducer(id, epoch, number)
		_, err = s.Append(b)
	case "refused":
		b.SetTransaction(id, epoch, number)
		s.TurnAway(b)
	default:
		b.SetTransaction(id, epoch, number)
		_, err = s.Append(b)
	}
	return codeOf(err)
}

// run takes steps that must succeed, and commits them.
func (s *shard) run(steps ...string) {
	s.t.Helper()
	for _, step := range steps {
		if code := s.do(step); code != kafka.None {
			s.t.Fatalf("%s: %v", step, code)
		}
	}
	ok(s.t, errors.Join(s.Write(), s.Commit(s.EndOffset())))
}

func TestTransactionRules(t *testing.T) {
	const fenced, disordered = kafka.InvalidProducerEpoch, kafka.OutOfOrderSequenceNumber
	for _, test := range []struct {
		name, before, step string
		want               kafka.Code
		written            kafka.Offset
	}{
		{"sequences go on in one epoch", "data 1 0 0, commit 1 0 0", "data 1 0 1", kafka.None, 1},
		{"a retry is known across a marker", "data 1 0 0, commit 1 0 0", "data 1 0 0", kafka.None, 0},
		{"a marker's epoch fences retries", "data 1 0 0, abort+ 1 1 0", "data 1 0 0", fenced, 0},
		{"a marker's epoch starts at 0", "data 1 0 0, abort+ 1 1 0", "data 1 1 0", kafka.None, 1},
		{"and at no later sequence", "data 1 0 0, abort+ 1 1 0", "data 1 1 1", disordered, 0},
		{"a marker alone fences", "abort 1 5 0", "data 1 4 0", fenced, 0},
		{"a marker alone wants sequence 0", "abort 1 5 0", "data 1 5 1", disordered, 0},
		{"an old marker", "data 1 3 0", "commit 1 2 0", fenced, 0},
		{"a late marker of version 2", "data 1 0 0, commit+ 1 1 0, data 1 1 0", "commit+ 1 1 0", fenced, 0},
		{"a repeated marker of version 2", "data 1 0 0, commit+ 1 1 0", "commit+ 1 1 0", kafka.None, 1},
		{"the last epoch cannot be bumped", "data 1 32767 0", "abort+ 1 32767 0", kafka.None, 1},
		{"an old coordinator", "abort 1 0 4, data 1 0 0", "commit 1 0 3", kafka.TransactionCoordinatorFenced, 0},
		{"a plain batch in a transaction", "data 1 0 0", "plain 1 0 1", kafka.InvalidTxnState, 0},
		{"a plain batch after one", "data 1 0 0, commit 1 0 0", "plain 1 0 1", kafka.None, 1},
		{"a coordinator's batch is no duplicate", "data 1 0 -1", "data 1 0 -1", kafka.None, 1},
		{"but can be fenced", "abort+ 1 1 0", "data 1 0 -1", fenced, 0},
		{"a refused first batch is not overtaken", "plain 9 0 0, refused 1 7 0", "data 1 7 1", disordered, 0},
		{"a transaction needs a producer", "plain 9 0 0", "data -1 0 0", kafka.InvalidRecord, 0},
		{"so does a marker", "plain 9 0 0", "abort -1 0 0", kafka.InvalidRequest, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newShard(t, logtest.Settings())
			s.run(strings.Split(test.before, ", ")...)
			before, got := s.EndOffset(), s.do(test.step)
			if s.run(); got != test.want || s.EndOffset()-before != test.written {
				t.Errorf("got %v and %d offsets", got, s.EndOffset()-before)
			}
		})
	}
}

func TestOnlyDuplicatesAndFencedBatchesNeedNoCoordinator(t *testing.T) {
	s := newShard(t, logtest.Settings())
	s.run("data 1 3 0")
	settles := func(epoch kafka.ProducerEpoch, sequence int32) bool {
		b := logtest.Batch(1, 0)
		b.SetTransaction(1, epoch, sequence)
		return s.Settles(b)
	}
	got := []bool{settles(3, 0), settles(2, 5), settles(3, 1), settles(4, 0), s.InTransaction(1, 3), s.InTransaction(1, 4)}
	if want := []bool{true, true, false, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnOpenTransactionOutlivesExpiryRetentionAndAnOrigin(t *testing.T) {
	s := newShard(t, logtest.Settings())
	s.run("abort 1 2 6", "data 1 2 0", "plain 2 0 0")
	s.world.Elapsed += 2 * time.Hour
	s.Checkpoint()
	ok(t, errors.Join(s.DeleteBefore(3), s.Close()))
	s.disk.Crash()
	s.reopen()
	copied := newShard(t, logtest.Settings())
	ok(t, copied.Restart(s.Origin()))
	for _, s := range []*shard{s, copied} {
		s.Lead(1, s.settings)
		s.run("plain 3 0 0")
		if want := (Producer{1, 2, 0, 0, 6, 1}); s.DescribeProducers()[0] != want || s.Producers() != 2 || s.LastStableOffset() != 3 {
			t.Errorf("got %v, stable to %d", s.DescribeProducers(), s.LastStableOffset())
		}
		if s.run("commit+ 1 3 6"); s.LastStableOffset() != 5 {
			t.Errorf("after the marker, it is stable to %d", s.LastStableOffset())
		}
	}
}

func TestACutReopensTheTransactionOfAProducerThatHasExpired(t *testing.T) {
	s := newShard(t, logtest.Settings())
	s.run("plain 2 0 0", "data 1 4 0", "abort+ 1 5 0")
	s.world.Elapsed += 2 * time.Hour
	s.Checkpoint()
	ok(t, s.Reconcile(0, 2))
	if !s.InTransaction(1, 4) || s.LastStableOffset() != 1 {
		t.Errorf("got %v, stable to %d", s.DescribeProducers(), s.LastStableOffset())
	}
}

func TestAFloodOfProducersPushesOutOnlyTheIdle(t *testing.T) {
	s := newShard(t, logtest.Settings())
	s.run("data 0 0 0")
	const last = maxIdleProducers + 1
	for id := range kafka.ProducerID(last) {
		_, err := s.Mark(record.Marker{Producer: last - id}, false)
		ok(t, err)
	}
	if want := last + 1 - maxIdleProducers/10; s.Producers() != want || !s.InTransaction(0, 0) || s.producers[1] == nil || s.producers[last] != nil {
		t.Errorf("%d producers are left, want %d with the open one and the latest", s.Producers(), want)
	}
}

func TestAFetchReadsOnlyItsOwnAborts(t *testing.T) {
	s := newShard(t, logtest.Settings())
	const aborts = 5000
	s.run("data 0 0 0") // which is open all the while, so no entry says that the rest can be skipped
	for i := range aborts {
		s.run(fmt.Sprint("data 1 0 ", i), "abort 1 0 0")
	}
	s.run("abort 0 0 0")
	ok(t, s.Close())
	s.reopen()
	fetch := func(offset kafka.Offset) (told []Abort) {
		slice, err := s.ReadStable(offset, 0, func(a Abort) { told = append(told, a) })
		ok(t, err)
		slice.Range.Release()
		return told
	}
	fetch(1) // checks the whole file, once
	for _, offset := range []kafka.Offset{1, aborts + 1, 2*aborts - 1} {
		read, told := s.bytesRead(), fetch(offset)
		if *read > 40<<10 || len(told) > 64 || told[0].First != offset || told[len(told)-1].Producer != 0 {
			t.Errorf("a fetch at %d reads %d bytes, and is told of %v", offset, *read, told)
		}
	}
}

func TestAnOriginWithImpossibleTransactionsIsRefused(t *testing.T) {
	s := newShard(t, logtest.Settings())
	head, open := s.Origin(), "fffffffffffffffe"+"0000000000000001"+"0000000000000000"
	head[7] = 5 // its base
	for _, tail := range []string{open + open, open[:46], open[:46] + "05"} {
		data, err := hex.DecodeString(tail)
		ok(t, err)
		if err := s.Restart(slices.Concat(head, data)); codeOf(err) != kafka.InvalidRequest {
			t.Errorf("%s gives %v", tail, err)
		}
	}
}

func TestTheLargestTimestampOfAnOpenTransactionIsNotStable(t *testing.T) {
	s := newShard(t, logtest.Settings())
	s.run("plain 1 0 0")
	b := logtest.Batch(1, math.MaxInt32)
	b.SetTransaction(2, 0, 0)
	_, err := s.Append(b)
	ok(t, err)
	s.run()
	if found, err := s.StableOffsetOfMaxTimestamp(); found.Offset != 0 || err != nil {
		t.Errorf("got %v and %v", found, err)
	}
}
