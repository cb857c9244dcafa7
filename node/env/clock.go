package env

import (
	"math"
	"time"
)

// Time is a reading of a process's monotonic clock, in nanoseconds.
type Time int64

// Never is the deadline of a machine that wants no timer.
const Never Time = math.MaxInt64

// Add returns the time d after t, or [Never] if that cannot be told.
func (t Time) Add(d time.Duration) Time {
	if d > 0 && t > Never-Time(d) {
		return Never
	}
	return t + Time(d)
}

// Sub returns how long after u the time t is.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// Clock tells the time. Timers use Now, and timestamps use WallMs.
type Clock interface {
	// Now never goes back, and is never negative.
	Now() Time
	// WallMs is the milliseconds since the Unix epoch. It may jump either way.
	WallMs() int64
}

// Random is a source for math/rand/v2. In production it is cryptographic.
type Random interface {
	Uint64() uint64
}
