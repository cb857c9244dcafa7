package checker

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestEachResendExcusesOneCopy(t *testing.T) {
	for resends, want := range [][]Kind{{Duplicate}, {Duplicate}, nil} {
		a := acked(0, 1, 2, "a", 2)
		a.Resends = resends
		got := kinds(Check(&History{Partitions: []*Partition{{Appends: []Append{a}, Log: values("aaa")}}}))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("with %d resends: %s", resends, diff)
		}
	}
}

func TestDrawingsShowWhereTheOrderEnds(t *testing.T) {
	long := func() *Partition {
		p := &Partition{Name: "p"}
		for i := range 200 {
			p.Log = append(p.Log, strconv.Itoa(i))
			p.Appends = append(p.Appends, Append{Call: Time(10 * i), Return: Time(10*i + 5), Values: p.Log[i : i+1], Outcome: Written, Offset: int64(i)})
		}
		return p
	}
	sound, lossy := long(), long()
	lossy.Appends = append(lossy.Appends, acked(1, 991, 992, "x", 100))
	stale := &Partition{Name: "s", Appends: []Append{acked(0, 1, 2, "a", 0)}, Log: values("a"), Latests: []Latest{{Call: 3, Return: 4, Fresh: true}}}
	twice := []TopicChange{{Call: 1, Return: 2, Topic: Topic{"t", "<b>", 1}, Outcome: Acknowledged}, {Call: 3, Return: 4, Topic: Topic{"t", "b", 1}, Outcome: Acknowledged}}
	tests := []struct {
		history History
		asked   []*Partition
		want    []Drawing
		label   string
	}{
		{History{Partitions: []*Partition{sound}}, nil, nil, ""},
		{History{}, []*Partition{sound}, []Drawing{{Name: "p", Linearizable: true, Stuck: 1<<63 - 1}}, "append 1 at 199"},
		{History{}, []*Partition{lossy}, []Drawing{{Name: "p", Stuck: 1005}}, "append 1 at 100"},
		{History{Partitions: []*Partition{stale}}, nil, []Drawing{{Name: "s", Stuck: 4}}, "end = 0"},
		{History{Partitions: []*Partition{stale}}, []*Partition{stale}, []Drawing{{Name: "s", Stuck: 4}}, "end = 0"},
		{History{Changes: twice}, nil, []Drawing{{Name: "the topic t", Stuck: 4}}, `ID:\u0026lt;b`},
	}
	for i, test := range tests {
		got := Draw(&test.history, test.asked...)
		if diff := cmp.Diff(test.want, got, cmpopts.IgnoreFields(Drawing{}, "HTML")); diff != "" {
			t.Errorf("%d: %s", i, diff)
		} else if got != nil && !strings.Contains(got[0].HTML, test.label) {
			t.Errorf("%d: the drawing lacks %q", i, test.label)
		}
	}
}
