package checker

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// In these histories each letter is a value.
func values(letters string) []string { return strings.Split(letters, "") }

func acked(client int, call, ret Time, letters string, offset int64) Append {
	return Append{Client: client, Call: call, Return: ret, Values: values(letters), Outcome: Acknowledged, Offset: offset}
}

func unknown(call Time, letters string) Append {
	return Append{Call: call, Return: call + 1, Values: values(letters)}
}

func polled(call, ret Time, offset int64, letters string) Poll {
	poll := Poll{Call: call, Return: ret}
	for i, value := range values(letters) {
		poll.Entries = append(poll.Entries, Entry{offset + int64(i), value})
	}
	return poll
}

func kinds(violations []Violation) (all []Kind) {
	for _, v := range violations {
		all = append(all, v.Kind)
	}
	return all
}

func TestPartitionHistories(t *testing.T) {
	abc := []Append{acked(0, 1, 2, "ab", 0), acked(0, 3, 4, "c", 2)}
	rewound := polled(7, 8, 0, "a")
	rewound.Seek = true
	tests := []struct {
		name    string
		history Partition
		log     string
		want    []Kind
	}{
		{"writes that are read", Partition{Appends: abc, Polls: []Poll{polled(2, 5, 0, "abc"), rewound}}, "abc", nil},
		{"an unknown write that is absent", Partition{Appends: []Append{unknown(1, "a")}}, "", nil},
		{"an unknown write that lands late", Partition{Appends: []Append{unknown(1, "a"), acked(0, 5, 6, "b", 0)}}, "ba", nil},
		{"a stale answer that is behind", Partition{Appends: abc, Latests: []Latest{{5, 6, 2, false}}}, "abc", nil},
		{"a log that ends early", Partition{Appends: abc}, "ab", []Kind{Unseen}},
		{"an overwritten record", Partition{Appends: []Append{acked(0, 1, 2, "a", 0), unknown(3, "b")}}, "b", []Kind{LostWrite}},
		{"a retry that was stored again", Partition{Appends: abc}, "abcc", []Kind{Duplicate}},
		{"a false offset in an answer", Partition{Appends: []Append{unknown(1, "a"), acked(0, 3, 4, "b", 0)}}, "ab", []Kind{InconsistentOffsets}},
		{"a read that was taken back", Partition{Appends: []Append{unknown(1, "a")}, Polls: []Poll{polled(2, 3, 0, "a")}}, "", []Kind{InconsistentOffsets}},
		{"a refused write that is there", Partition{Appends: []Append{{Values: values("a"), Outcome: Failed}}}, "a", []Kind{FailedWriteRead}},
		{"another topic's record", Partition{}, "x", []Kind{Phantom}},
		{"half a batch", Partition{Appends: []Append{unknown(1, "ab")}}, "a", []Kind{TornAppend}},
		{"a consumer that jumps", Partition{Appends: abc, Polls: []Poll{polled(5, 6, 0, "a"), polled(7, 8, 2, "c")}}, "abc", []Kind{PollSkip}},
		{"one that passes over a compacted offset", Partition{Appends: abc, Polls: []Poll{polled(5, 6, 0, "a"), polled(7, 8, 2, "c")}, Compacted: []int64{1}}, "abc", nil},
		{"one that passes over another", Partition{Appends: abc, Polls: []Poll{polled(5, 6, 0, "a"), polled(7, 8, 2, "c")}, Compacted: []int64{0, 2}}, "abc", []Kind{PollSkip}},
		{"a consumer that goes back", Partition{Appends: abc, Polls: []Poll{polled(5, 6, 0, "ab"), polled(7, 8, 1, "b")}}, "abc", []Kind{NonmonotonicPoll}},
		{"pipelined sends that swap", Partition{Appends: []Append{acked(0, 1, 4, "a", 1), acked(0, 2, 3, "b", 0)}}, "ba", []Kind{NonmonotonicSend}},
		{"a write ahead of one that had returned", Partition{Appends: []Append{acked(0, 1, 2, "a", 1), acked(1, 3, 4, "b", 0)}}, "ba", []Kind{NotLinearizable}},
		{"a read of the future", Partition{Appends: abc, Polls: []Poll{polled(1, 2, 2, "c")}}, "abc", []Kind{NotLinearizable}},
		{"a high watermark past the end", Partition{Appends: abc, Polls: []Poll{{Call: 5, Return: 6, HighWatermark: 4}}}, "abc", []Kind{NotLinearizable}},
		{"a fresh answer that is behind", Partition{Appends: abc, Latests: []Latest{{5, 6, 2, true}}}, "abc", []Kind{NotLinearizable}},
		{"a value that is not unique", Partition{Appends: []Append{unknown(1, "a"), unknown(2, "a")}}, "a", []Kind{BadHistory}},
		{"an allowed loss", Partition{
			Appends:     []Append{abc[0], abc[1], acked(0, 8, 11, "d", 2)},
			Polls:       []Poll{polled(5, 6, 0, "abc")},
			Latests:     []Latest{{5, 6, 3, true}, {10, 11, 2, true}},
			Truncations: []Truncation{{At: 9, End: 2, Lost: values("c")}},
		}, "abd", nil},
		{"a retry that is stored again after its loss", Partition{
			Appends:     []Append{acked(0, 1, 12, "a", 1), acked(1, 10, 11, "b", 0)},
			Truncations: []Truncation{{At: 9, Lost: values("a")}},
		}, "ba", nil},
		{"a lost record that is read after the loss", Partition{
			Appends: abc, Polls: []Poll{polled(10, 11, 2, "c")}, Truncations: []Truncation{{At: 9, End: 2, Lost: values("c")}},
		}, "ab", []Kind{InconsistentOffsets}},
		{"a deposed leader that acknowledges after an unclean election", Partition{
			Appends:     []Append{abc[0], acked(0, 12, 13, "c", 2), acked(1, 10, 11, "d", 2)},
			Truncations: []Truncation{{At: 9, Until: 14, End: 2, Lost: values("c"), Unclean: true}},
		}, "abd", nil},
		{"a write with acks=1 that is lost", Partition{Appends: []Append{{Values: values("a"), Outcome: Written}}}, "", nil},
		{"or moved", Partition{Appends: []Append{{Values: values("a"), Outcome: Written, Offset: 1}}}, "a", []Kind{InconsistentOffsets}},
		{"a loss beyond the allowed one", Partition{Appends: abc, Truncations: []Truncation{{At: 9, End: 2, Lost: values("c")}}}, "", []Kind{Unseen}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			test.history.Log = values(test.log)
			got := Check(&History{Partitions: []*Partition{&test.history}})
			if diff := cmp.Diff(test.want, kinds(got)); diff != "" {
				t.Errorf("%v\n%s", got, diff)
			}
		})
	}
}

func TestTopicHistories(t *testing.T) {
	first, second := Topic{"t", "1", 2}, Topic{"t", "2", 2}
	created := TopicChange{Call: 1, Return: 2, Topic: first, Outcome: Acknowledged}
	deleted := TopicChange{Call: 3, Return: 4, Topic: first, Delete: true, Outcome: Acknowledged}
	again := TopicChange{Call: 5, Return: 6, Topic: second, Outcome: Acknowledged}
	grown := func(call Time) TopicChange {
		return TopicChange{Call: call, Return: call + 1, Topic: Topic{"t", "", 3}, Grow: true, Outcome: Acknowledged}
	}
	listed := func(topics ...Topic) []Listing { return []Listing{{Call: 5, Return: 6, Topics: topics}} }
	tests := []struct {
		name    string
		history History
		want    []Kind
	}{
		{"a topic that stays", History{Changes: []TopicChange{created}, Listings: listed(first)}, nil},
		{"a topic that is made anew", History{Changes: []TopicChange{created, deleted}, Listings: listed(second)}, nil},
		{"one that may be new, listed without ids", History{Changes: []TopicChange{created, deleted}, Listings: listed(Topic{"t", "", 2})}, nil},
		{"a creation that may have failed", History{Changes: []TopicChange{{Topic: first}}, Listings: listed()}, nil},
		{"a topic that vanishes", History{Changes: []TopicChange{created}, Listings: listed()}, []Kind{LostTopic}},
		{"a topic that changes its id", History{Listings: append(listed(second), Listing{Call: 1, Return: 2, Topics: []Topic{first}})}, []Kind{LostTopic}},
		{"a topic that shrinks", History{Changes: []TopicChange{created}, Listings: listed(Topic{"t", "1", 1})}, []Kind{LostTopic}},
		{"a stale listing that lacks a topic", History{Changes: []TopicChange{created}, Listings: []Listing{{Call: 5, Return: 6, Stale: true}}}, nil},
		{"a name that is created twice", History{Changes: []TopicChange{created, again}}, []Kind{NotLinearizable}},
		{"with a deletion between that had no answer", History{Changes: []TopicChange{created, {Call: 3, Topic: first, Delete: true}, again}}, nil},
		{"a deletion of what nobody created", History{Changes: []TopicChange{deleted}}, []Kind{NotLinearizable}},
		{"a growth that is acknowledged twice", History{Changes: []TopicChange{created, grown(3), grown(5)}}, []Kind{NotLinearizable}},
		{"a growth", History{Changes: []TopicChange{created, grown(3)}}, nil},
		{"a deletion that is undone", History{Changes: []TopicChange{created, deleted}, Listings: listed(first)}, []Kind{UndeadTopic}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, kinds(Check(&test.history))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestASearchThatRunsOutOfStepsIsNoPass(t *testing.T) {
	c := &partitionCheck{Partition: &Partition{Appends: []Append{acked(0, 1, 2, "a", 0)}, Log: values("a")}}
	c.findWriters()
	c.findEras()
	c.checkLinearizable(&c.eras[0], searcher{budget: 1})
	if diff := cmp.Diff([]Kind{Undecided}, kinds(c.violations)); diff != "" {
		t.Error(diff)
	}
}

// Offsets fix the order of appends, so the naive model only has to ask whether
// one returned before an earlier one was called.
func TestWindowsAgreeWithTheNaiveModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const count = 2*windowOperations + 10
		p := &Partition{}
		for i := range count {
			p.Log = append(p.Log, strconv.Itoa(i))
			p.Appends = append(p.Appends, Append{i, Time(i), Time(i + 3), p.Log[i : i+1], Acknowledged, int64(i), nil, 0})
		}
		late := &p.Appends[windowOperations+rapid.IntRange(-6, 3).Draw(t, "late")]
		late.Call += Time(rapid.IntRange(0, 8).Draw(t, "by"))
		late.Return = late.Call + 3

		var want []Kind
		for _, later := range p.Appends[late.Offset:] {
			if later.Return < late.Call {
				want = []Kind{NotLinearizable}
			}
		}
		if diff := cmp.Diff(want, kinds(checkPartition(p, searcher{budget: searchBudget}))); diff != "" {
			t.Error(diff)
		}
	})
}
