package perf

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// These run on a fake clock.

func TestAStallCountsAgainstEveryRecordThatItDelays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, sent := newMeter("sent", 0, Progress{io.Discard, time.Hour}), 0
		for turn := range (Load{Records: 1000, Rate: 1000}).turns(t.Context()) {
			if sent++; sent == 100 {
				time.Sleep(200 * time.Millisecond)
			}
			m.note(1, 10, turn.since)
		}
		// A fifth of the records were due in the stall, and waited for 200 ms, 199 ms and so on.
		r := m.report()
		if l := r.Latency; r.Records != 1000 || r.Seconds != 0.999 || l.P50 != 0 || int(l.P95) != 150 || int(l.Max) != 200 {
			t.Error(r)
		}
	})
}

func TestALoadEndsAtItsFirstLimitAfterTheWarmup(t *testing.T) {
	for load, want := range map[Load]int{
		{Records: 5, Warmup: 30, Rate: 10, Duration: time.Second}:  5,
		{Records: 50, Warmup: 30, Rate: 10, Duration: time.Second}: 10,
		{Warmup: 30, Rate: 10, Duration: 2 * time.Second}:          20,
	} {
		synctest.Test(t, func(t *testing.T) {
			count := map[bool]int{}
			for turn := range load.turns(t.Context()) {
				count[turn.measured]++
			}
			if count[false] != 30 || count[true] != want {
				t.Errorf("%+v: %d records warmed up, and %d were measured", load, count[false], count[true])
			}
		})
	}
}

func TestAReportHasTheWholeLastTurnAndWhatHasNotArrived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMeter("acknowledged", 1, Progress{Every: time.Hour})
		for i := range 7 {
			m.expect(turn{measured: i >= 2})
		}
		m.note(1, 10, time.Now())
		time.Sleep(time.Second)
		m.note(1, 10, time.Now())
		if r := m.report(); r.RecordsPerSecond != 1 || !strings.HasSuffix(r.String(), "; 3 more were still under way") {
			t.Error(r)
		}
	})
}
