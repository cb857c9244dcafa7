package vitals

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAQuantileIsAtMostAQuarterAboveTheTrueOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h Histogram
		h.Observe(time.Minute)
		earlier, micros := h, rapid.SliceOfN(rapid.Int64Range(0, 1<<32-1), 1, 50).Draw(t, "micros")
		for _, m := range micros {
			h.Observe(time.Duration(m) * time.Microsecond)
		}
		slices.Sort(micros)
		thousandths := rapid.Int64Range(1, 1000).Draw(t, "thousandths")
		want := micros[(int64(len(micros))*thousandths+999)/1000-1]
		if got := h.Since(&earlier).Micros(thousandths); got < want || got > want+want/4 {
			t.Fatalf("got %d for %d", got, want)
		}
	})
}
