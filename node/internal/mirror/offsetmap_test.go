package mirror

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

// A placement is the model of a map: where one record went.
type placement struct{ source, target int64 }

// drawCopy notes records with gaps on both sides, and thins the map as rounds do.
func drawCopy(t *rapid.T, pins []int64) (m offsetMap, model []placement) {
	gaps, at := rapid.SampledFrom([]int64{0, 0, 1, 3, 1 << 40}), placement{-1, -1}
	for range rapid.IntRange(1, 300).Draw(t, "records") {
		at = placement{at.source + 1 + gaps.Draw(t, "source's gap"), at.target + 1 + gaps.Draw(t, "target's gap")%2}
		m.add(at.source, at.target)
		m.thin(pins)
		model = append(model, at)
	}
	return m, model
}

// count says how many records a reader would skip, and get again, if it moved from one offset to the other.
func count(model []placement, source, target int64) (skipped, repeated int) {
	for _, p := range model {
		if p.source >= source && p.target < target {
			skipped++
		} else if p.source < source && p.target >= target {
			repeated++
		}
	}
	return skipped, repeated
}

func TestATranslationNeverSkipsAndIsExactWhereItMatters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pins := rapid.SliceOfN(rapid.Int64Range(0, 50), 0, 3).Draw(t, "pins")
		m, model := drawCopy(t, pins)
		if len(m) > usualRuns {
			t.Fatalf("it has %d runs", len(m))
		}
		recent := model[max(len(model)-freshRuns, 0)].source
		for _, p := range model {
			for _, offset := range []int64{p.source - 1, p.source, p.source + 1} {
				exact := offset >= recent || slices.Contains(pins, offset)
				if skipped, repeated := count(model, offset, m.translate(offset)); skipped > 0 || exact && repeated > 0 {
					t.Fatalf("from offset %d a reader skips %d records and repeats %d", offset, skipped, repeated)
				}
			}
		}
	})
}

func TestTheWayBackNeverSkipsAndBeginsWhereTheCopyEnded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, model := drawCopy(t, nil)
		last := model[len(model)-1]
		back := m.inverse(last.source+5, last.target+1)
		for i, p := range model {
			model[i] = placement{p.target, p.source}
		}
		for _, p := range model {
			if skipped, _ := count(model, p.source, back.translate(p.source)); skipped > 0 {
				t.Fatalf("from offset %d a reader skips %d records", p.source, skipped)
			}
		}
		if end := back.translate(last.target + 1); end != last.source+5 {
			t.Fatalf("the end is taken for %d", end)
		}
	})
}

func TestAMapIsReadAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, _ := drawCopy(t, nil)
		stored, _ := get[checkpoint](state{"key": encode(checkpoint{Runs: m})}, "key")
		if diff := cmp.Diff(m, stored.Runs, cmpopts.EquateComparable(run{})); diff != "" {
			t.Fatal(diff)
		}
	})
}
