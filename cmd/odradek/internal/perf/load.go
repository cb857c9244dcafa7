package perf

import (
	"context"
	"iter"
	"math/rand/v2"
	"time"
)

// A Load is the records to send. It ends at whichever of its limits comes first, and zero is no limit.
type Load struct {
	Records  int64
	Duration time.Duration
	// Warmup is how many records go before those, and are not measured.
	Warmup    int64
	SizeBytes int
	// Rate is in records a second.
	Rate float64
}

// A turn is one record's place in a load.
type turn struct {
	// since is when its latency begins. At a set rate that is when it was due, so that
	// a stall counts against each record that it delays, and not only against the first.
	since    time.Time
	measured bool
}

// turns yields each when it is due, until the load or ctx ends.
func (l Load) turns(ctx context.Context) iter.Seq[turn] {
	return func(yield func(turn) bool) {
		began := time.Now()
		woke, measuring := began, began
		for i := int64(0); (l.Records == 0 || i-l.Warmup < l.Records) && ctx.Err() == nil; i++ {
			t := turn{time.Now(), i >= l.Warmup}
			if l.Rate > 0 {
				due := began.Add(time.Duration(float64(i) / l.Rate * float64(time.Second)))
				if i > l.Warmup && l.Duration > 0 && due.Sub(measuring) >= l.Duration {
					return
				} else if due.After(t.since) {
					sleep(ctx, due.Sub(t.since))
					woke = time.Now()
				}
				// That this process overslept is not the cluster's doing.
				if t.since = due; woke.After(due) {
					t.since = woke
				}
			}
			if i == l.Warmup {
				measuring = time.Now()
			}
			if ctx.Err() != nil || t.measured && l.Duration > 0 && time.Since(measuring) >= l.Duration || !yield(t) {
				return
			}
		}
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// values returns a source of random letters, which compress by about two fifths. They share their memory.
func (l Load) values() func() []byte {
	const spreadBytes = 8 << 20 // more than a batch, so that a codec finds no repetition
	letters := make([]byte, spreadBytes+l.SizeBytes)
	for i := range letters {
		letters[i] = 'A' + byte(rand.IntN(26))
	}
	at := 0
	return func() []byte {
		at = (at + l.SizeBytes) % spreadBytes
		return letters[at:][:l.SizeBytes:l.SizeBytes]
	}
}
