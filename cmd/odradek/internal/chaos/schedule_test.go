package chaos

import (
	"slices"
	"testing"
	"time"
)

func first(n int, s Schedule) (faults []fault) {
	for f := range s.faults() {
		if faults = append(faults, f); len(faults) == n {
			break
		}
	}
	return faults
}

// People write a seed down beside their bug, so a release must not change its meaning.
func TestASeedKeepsItsSchedule(t *testing.T) {
	const ms = time.Millisecond
	want := []fault{{pause, 1, 1700 * ms}, {isolate, 3, 6500 * ms}, {kill, 3, 4500 * ms}, {isolate, 3, 2100 * ms}}
	if got := first(len(want), Schedule{Seed: 7, Brokers: 3}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSchedulesDifferAndStayWithinBounds(t *testing.T) {
	for brokers := 1; brokers <= 5; brokers++ {
		var previous []fault
		for seed := range uint64(50) {
			faults := first(60, Schedule{Seed: seed, Brokers: brokers})
			if slices.Equal(faults, previous) || !slices.Equal(faults, first(60, Schedule{Seed: seed, Brokers: brokers, Calm: time.Hour})) {
				t.Fatalf("seed %d does not decide the schedule", seed)
			}
			for _, f := range faults {
				if f.broker < 1 || f.broker > brokers || f.length < shortestFault || f.length > longestFault {
					t.Fatalf("seed %d has %+v among %d brokers", seed, f, brokers)
				}
			}
			for _, k := range []kind{kill, pause, isolate} {
				if got, want := slices.ContainsFunc(faults[:3], func(f fault) bool { return f.kind == k }), k != isolate || brokers > 1; got != want {
					t.Fatalf("seed %d begins with %+v among %d brokers", seed, faults[:3], brokers)
				}
			}
			previous = faults
		}
	}
}
