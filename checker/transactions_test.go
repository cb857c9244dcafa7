package checker

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// In these logs + and - are the commit and abort markers of producer 7.
func marked(letters string) []string {
	log := values(letters)
	for i, value := range log {
		if value == "+" || value == "-" {
			log[i] = Marker(7, value == "+")
		}
	}
	return log
}

// A transfer is one transaction that writes a to the left, b to the right, and the offset o.
type transfer struct {
	outcome             Outcome
	left, right, offset string // the final logs
	polls               []Poll // of the left, where x and y are in no transaction
}

func (s transfer) history(excuse string) *History {
	t := &Transaction{Name: "t", Producer: 7, Outcome: s.outcome, Call: 10, Excuse: excuse}
	a, b := unknown(1, "a"), unknown(1, "b")
	a.Transaction, b.Transaction = t, t
	return &History{
		Partitions: []*Partition{
			{Name: "left", Appends: []Append{a, unknown(1, "x"), unknown(1, "y")}, Log: marked(s.left), Polls: s.polls},
			{Name: "right", Appends: []Append{b}, Log: marked(s.right)},
		},
		Offsets: []*CommittedOffset{{Name: "the offset", Commits: []Commit{{Call: 2, Return: 11, Token: "o", Transaction: t}}, Log: values(s.offset)}},
	}
}

func readCommitted(at Time, entries ...Entry) []Poll {
	return []Poll{{Call: at, Return: at + 1, Entries: entries, Committed: true}}
}

func TestTransactionHistories(t *testing.T) {
	x, a, y := Entry{0, "x"}, Entry{1, "a"}, Entry{3, "y"}
	tests := []struct {
		name string
		transfer
		want []Kind
	}{
		{"a commit that is read", transfer{Acknowledged, "xa+y", "b+", "o", readCommitted(11, x, a, y)}, nil},
		{"an abort that is passed over", transfer{Failed, "xa-y", "-", "", readCommitted(11, x, y)}, nil},
		{"an abort that read_uncommitted sees early", transfer{Failed, "xa-y", "", "", []Poll{polled(2, 3, 0, "xa")}}, nil},
		{"an unknown outcome with a repeated marker", transfer{Unknown, "a++", "b+-", "o", nil}, nil},
		{"an abort that is read", transfer{Unknown, "xa-y", "b-", "", readCommitted(11, x, a)}, []Kind{AbortedRead}},
		{"an abort that is committed", transfer{Failed, "a+", "b+", "o", nil}, []Kind{AbortedRead}},
		{"a read before the commit was asked for", transfer{Acknowledged, "xa+y", "b+", "o", readCommitted(5, x, a)}, []Kind{PrecommittedRead}},
		{"a read of what never ends", transfer{Unknown, "xa", "b", "", readCommitted(11, x, a)}, []Kind{PrecommittedRead}},
		{"a commit that is passed over", transfer{Acknowledged, "xa+y", "b+", "o", readCommitted(11, x, y)}, []Kind{PollSkip}},
		{"an abort that read_uncommitted passes over", transfer{Failed, "xa-y", "", "", []Poll{{Call: 2, Return: 3, Entries: []Entry{x, y}}}}, []Kind{PollSkip}},
		{"markers that disagree", transfer{Unknown, "a+", "b-", "o", nil}, []Kind{TornTransaction}},
		{"a batch behind its marker, which the next abort takes", transfer{Acknowledged, "a+", "+b-", "o", nil}, []Kind{TornTransaction}},
		{"a commit that is aborted", transfer{Acknowledged, "a-", "b-", "", nil}, []Kind{LostWrite}},
		{"output without offsets", transfer{Unknown, "a+", "b+", "", nil}, []Kind{OffsetsParted}},
		{"offsets without output", transfer{Unknown, "a-", "b-", "o", nil}, []Kind{OffsetsParted}},
		{"a batch in two transactions", transfer{Acknowledged, "a+a+", "b+", "o", nil}, []Kind{Duplicate}},
	}
	for _, test := range tests {
		if diff := cmp.Diff(test.want, kinds(Check(test.history("")))); diff != "" {
			t.Errorf("%s: %s", test.name, diff)
		}
	}
}

func TestAnExcusedAnomalyIsShownButBreaksNoPromise(t *testing.T) {
	h := transfer{Failed, "a+", "b-", "", readCommitted(5, Entry{0, "a"})}.history("bad luck")
	excused := Excused(h)
	if violations := Check(h); len(violations) > 0 || len(excused) != 1 || excused[0].Kind != TornTransaction || !strings.HasSuffix(excused[0].Message, "as bad luck allows") {
		t.Errorf("violations: %v; excused: %v", violations, excused)
	}
}

func TestTwoTransactionsMustNotGoOnFromOneCommit(t *testing.T) {
	for after, want := range map[string][]Kind{"a": nil, "": {Duplicate}} {
		h := &CommittedOffset{Log: values("ab"), Commits: []Commit{
			{Call: 1, Token: "a", Offset: 5, Transaction: &Transaction{}},
			{Call: 2, Token: "b", Offset: 6, Transaction: &Transaction{}, After: after},
		}}
		if diff := cmp.Diff(want, kinds(Check(&History{Offsets: []*CommittedOffset{h}}))); diff != "" {
			t.Errorf("after %q: %s", after, diff)
		}
	}
}
