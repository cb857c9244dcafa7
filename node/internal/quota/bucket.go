package quota

import (
	"math/bits"
	"time"

	"odradek/node/env"
)

// maxDebt keeps the arithmetic in range.
const maxDebt = 365 * 24 * time.Hour

// A Bucket is an account's recent use. It lets anything through, and says how long the account
// must then wait to be back at its rate. Its zero value has been idle for ever.
type Bucket struct {
	clearAt env.Time // when the rate will have paid for all that was used
	rate    int64
}

// Charge adds an amount, and returns the wait. The use of the last burst is on credit.
func (b *Bucket) Charge(now env.Time, amount, rate int64, burst time.Duration) time.Duration {
	owed := max(b.clearAt.Sub(now), 0)
	if rate != b.rate { // the same use is paid for at the new rate
		owed = scale(int64(owed), b.rate, rate)
	}
	owed = min(owed+scale(amount, int64(time.Second), rate), maxDebt)
	b.clearAt, b.rate = now.Add(owed), rate
	return max(owed-burst, 0)
}

// Idle reports whether it is as good as the zero value.
func (b *Bucket) Idle(now env.Time) bool { return b.clearAt <= now }

// Allowance is what a rate lets through in one burst.
func Allowance(rate int64, burst time.Duration) int64 {
	return int64(scale(rate, int64(burst), int64(time.Second)))
}

// scale is a×b/c, or maxDebt if that is less. At a rate of 0 anything but nothing takes for ever.
func scale(a, b, c int64) time.Duration {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high|low == 0 {
		return 0
	}
	if high >= uint64(c) {
		return maxDebt
	}
	quotient, _ := bits.Div64(high, low, uint64(c))
	return time.Duration(min(quotient, uint64(maxDebt)))
}
