package workload

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"odradek/checker"
)

// Real clusters meet this package in scenarios/process.

// judgeLog has one producer's records acknowledged at the offsets, in turn as a, b, c and so on. A negative one gets no answer.
func judgeLog(log string, offsets ...int64) (Report, error) {
	r := New(Options{Topic: "t", Partitions: 1})
	defer r.Close()
	for i, offset := range offsets {
		if acknowledge := r.call(0, 0, string(rune('a'+i))); offset >= 0 {
			acknowledge(offset)
		}
	}
	r.history.Partitions[0].Log = strings.Fields(log)
	return r.judge(Report{})
}

func TestEachKindOfHarmIsCounted(t *testing.T) {
	harm := func(records int, first, last int64) []Harm {
		return []Harm{{Records: records, FirstOffset: first, LastOffset: last}}
	}
	for _, c := range []struct {
		log     string
		offsets []int64
		kind    checker.Kind
		want    Report
	}{
		{"a b c", []int64{0, 1, 2}, "", Report{}},
		{"a c b", []int64{0, -1, 1, -1}, "", Report{}},
		{"a d", []int64{0, 1, 2, 1}, checker.LostWrite, Report{Lost: harm(2, 1, 2)}},
		{"", []int64{0, 1}, checker.Unseen, Report{Lost: harm(2, 0, 1)}},
		{"a b b a", []int64{0, -1}, checker.Duplicate, Report{Duplicated: harm(2, 2, 3)}},
		{"b c a", []int64{2, 0, 1}, checker.NonmonotonicSend, Report{Reordered: harm(2, 0, 1)}},
	} {
		got, err := judgeLog(c.log, c.offsets...)
		var kind checker.Kind
		if len(got.Violations) > 0 {
			kind = got.Violations[0].Kind
		}
		diff := cmp.Diff(c.want, got, cmpopts.IgnoreFields(Report{}, "Violations", "LongestWait"), cmpopts.IgnoreFields(Harm{}, "FirstSent", "LastSent"))
		if err != nil || kind != c.kind || diff != "" {
			t.Errorf("%q after %v: %v, %v\n%s", c.log, c.offsets, got.Violations, err, diff)
		}
	}
}

func TestNoAcknowledgementIsNoPass(t *testing.T) {
	if _, err := judgeLog("a", -1, -1); err == nil || !strings.Contains(err.Error(), "acknowledged no record") {
		t.Errorf("got %v", err)
	}
}

func TestADamagedValueIsNotTakenForTheOneThatWasSent(t *testing.T) {
	r := New(Options{ValueBytes: 100})
	defer r.Close()
	value := r.pad("0/7")
	if got := r.nameOf([]byte(value)); got != "0/7" {
		t.Errorf("the name is %q", got)
	}
	for _, damaged := range []string{value[:99], value + " ", value[:99] + "x", r.pad(checker.Marker(0, false))} {
		if got := r.nameOf([]byte(damaged)); !strings.Contains(got, " bytes: ") || len(got) > 50 {
			t.Errorf("%q has the name %q", damaged, got)
		}
	}
}
