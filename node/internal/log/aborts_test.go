package log

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"odradek/node/config"
	"odradek/node/internal/kafka"
	"odradek/node/internal/log/logtest"
	"odradek/node/internal/record"
)

// abortSome writes batches and abort markers, of which producer 0 has few, so that its
// transactions span pages and segments. It returns a producer for each offset, negated
// less one for a marker.
func (f *fixture) abortSome(random *rand.Rand, batches int) (written []kafka.ProducerID) {
	for range batches {
		id, b := kafka.ProducerID(1+random.IntN(3)), logtest.Batch(1, 0)
		if random.IntN(500) == 0 {
			id = 0
		}
		if b.SetTransaction(id, 0, -1); random.IntN(2) == 0 {
			id, b = -id-1, record.Marker{Producer: id}.Batch(0)
		}
		f.ok(f.Append(b))
		written = append(written, id)
	}
	f.ok(f.Write())
	return written
}

func abortsOf(written []kafka.ProducerID, from, to kafka.Offset) (aborts []Transaction) {
	firsts := map[kafka.ProducerID]kafka.Offset{}
	for i, id := range written {
		first, open := firsts[max(id, -id-1)]
		if id >= 0 && !open {
			firsts[id] = kafka.Offset(i)
		} else if id < 0 && open {
			if delete(firsts, -id-1); first < to && kafka.Offset(i) >= from {
				aborts = append(aborts, Transaction{-id - 1, first})
			}
		}
	}
	return aborts
}

func TestAbortsAreWhatAListWouldGiveThroughCutsRestartsAndDamage(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		segmentBytes := rapid.SampledFrom([]int64{50_000, 1 << 30}).Draw(r, "segment bytes")
		f := newFixture(t, func(topic *config.Topic) { topic.SegmentBytes = segmentBytes })
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))
		written := f.abortSome(random, 1500)
		for range 3 {
			switch rapid.IntRange(0, 3).Draw(r, "step") {
			case 0:
				written = append(written, f.abortSome(random, 500)...)
			case 1:
				written = written[:len(written)-random.IntN(len(written)/2)]
				to, err := f.MarkAt(kafka.Offset(len(written)))
				f.ok(err)
				f.ok(f.Truncate(to, nil))
			case 2:
				f.Commit(f.Written())
				f.ok(f.restart())
			case 3:
				f.Commit(f.Written())
				f.ok(f.Close(nil))
				if index := name(f.segments[random.IntN(len(f.segments))].Base, AbortIndexSuffix); len(f.file(index)) > 0 {
					f.edit(index, flip(random.IntN(len(f.file(index)))))
				}
				f.ok(f.restart())
			}
			for _, span := range []kafka.Offset{1, 50, math.MaxInt32} {
				from := kafka.Offset(random.IntN(len(written)))
				var got []Transaction
				f.ok(f.Aborts(from, from+span, func(a Abort) { got = append(got, a.Transaction) }))
				if want := abortsOf(written, from, from+span); !slices.Equal(got, want) {
					r.Fatalf("%d offsets from %d have the aborts %v, want %v", span, from, got, want)
				}
			}
		}
	})
}
