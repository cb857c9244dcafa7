package client

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"pgregory.net/rapid"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/record"
)

// A copyOf is a batch on the wire. Its name is its timestamp.
type copyOf struct {
	name     int64
	epoch    kafka.ProducerEpoch
	sequence int32
}

// naiveLeader applies Kafka's rules for one producer, in a log that others have written to.
type naiveLeader struct{ log []copyOf }

func (l *naiveLeader) append(c copyOf) (int64, error) {
	if n := len(l.log); n > 0 {
		switch last, at := l.log[n-1], slices.Index(l.log, c); {
		case c.epoch < last.epoch:
			return -1, kerr.InvalidProducerEpoch
		case at >= 0 && at >= n-window:
			return int64(at), nil
		case c.epoch == last.epoch && c.sequence != last.sequence+1, c.epoch > last.epoch && c.sequence != 0:
			return -1, kerr.OutOfOrderSequenceNumber
		}
	}
	l.log = append(l.log, c)
	return int64(len(l.log) - 1), nil
}

func TestAStreamStoresEachBatchOnceAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var (
			s      = &stream{id: noProducer}
			leader naiveLeader
			acks   []*Ack
			epoch  kafka.ProducerEpoch
			now    env.Time
			flying []*batch
			strays []copyOf // whose connection was given up, and which may yet land
		)
		send := func() {
			if s.deadline() <= now {
				s.expire(now)
			}
			if s.id < 0 && s.inFlight == 0 {
				epoch++
				s.begin(1, epoch)
			}
			for b := s.next(now); b != nil; b = s.next(now) {
				s.launch(b, "")
				flying = append(flying, b)
			}
		}
		wire := func(b *batch) copyOf {
			return copyOf{b.data.MaxTimestamp(), b.data.ProducerEpoch(), b.data.BaseSequence()}
		}
		answer := func(with func(copyOf) (int64, error)) {
			if len(flying) > 0 {
				b := flying[0]
				flying = flying[1:]
				offset, err := with(wire(b))
				s.land(b, true, offset, Attempt{Err: err})
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"produce": func(t *rapid.T) {
				for range rapid.IntRange(1, 7).Draw(t, "batches") {
					var builder record.Builder
					name := len(acks)
					builder.Add(record.Record{Timestamp: int64(name)})
					data, _ := builder.Build(nil, record.None)
					acks = append(acks, nil)
					s.queue = append(s.queue, &batch{data: data, deadline: now + 3, done: func(ack Ack) {
						if acks[name] != nil {
							t.Fatalf("batch %d was settled twice", name)
						}
						acks[name] = &ack
					}})
				}
			},
			"answer": func(*rapid.T) { answer(leader.append) },
			"refuse": func(t *rapid.T) {
				err := rapid.SampledFrom([]error{kerr.NotLeaderForPartition, kerr.MessageTooLarge}).Draw(t, "refusal")
				answer(func(copyOf) (int64, error) { return -1, err })
			},
			"disconnect": func(t *rapid.T) {
				for stored := rapid.IntRange(0, len(flying)).Draw(t, "stored"); len(flying) > 0; stored-- {
					answer(func(c copyOf) (int64, error) {
						if stored > 0 {
							_, _ = leader.append(c)
						} else {
							strays = append(strays, c)
						}
						return -1, env.ErrReset
					})
				}
			},
			"stray": func(*rapid.T) {
				if len(strays) > 0 {
					_, _ = leader.append(strays[0])
					strays = strays[1:]
				}
			},
			"wait": func(*rapid.T) { now++ },
			"":     func(*rapid.T) { send() },
		})
		for ; len(flying) > 0; send() {
			answer(leader.append)
		}

		previous := int64(-1)
		for name, ack := range acks {
			var offsets []int64
			for offset, c := range leader.log {
				if c.name == int64(name) {
					offsets = append(offsets, int64(offset))
				}
			}
			switch {
			case ack == nil:
				t.Fatalf("batch %d was never settled", name)
			case len(offsets) > 1, ack.Err != nil && !ack.Unknown && len(offsets) > 0:
				t.Fatalf("batch %d is at %v after %+v", name, offsets, ack)
			case ack.Err != nil:
			case !slices.Equal(offsets, []int64{ack.Offset}) || ack.Offset < previous:
				t.Fatalf("batch %d is at %v after %+v, and the one before it at %d", name, offsets, ack, previous)
			default:
				previous = ack.Offset
			}
		}
	})
}

func TestOnlyABatchThatCannotBeStoredIsNumberedAgain(t *testing.T) {
	for first, stored := range map[error]bool{env.ErrReset: true, kerr.NotEnoughReplicas: false} {
		var acks []Ack
		b := &batch{numbered: true, deadline: env.Never, done: func(a Ack) { acks = append(acks, a) }}
		s, refusal := &stream{queue: []*batch{b}}, Attempt{Broker: 2, Err: kerr.OutOfOrderSequenceNumber}
		for _, a := range []Attempt{{Broker: 1, Err: first}, refusal} {
			s.launch(b, "")
			s.land(b, true, -1, a)
		}
		s.begin(1, 1)
		if again := s.next(0) == b && !b.numbered; again == stored || stored && (!acks[0].Unknown || acks[0].Last != refusal) {
			t.Errorf("after %v: sent again is %v, with %+v", first, again, acks)
		}
	}
}

func TestBatchesInFlightAreWithOneBroker(t *testing.T) {
	s, b := &stream{}, &batch{numbered: true}
	s.queue = []*batch{b}
	if s.launch(b, "old"); s.mayGoTo("new") || !s.mayGoTo("old") {
		t.Error("a second batch could overtake the first, or cannot follow it")
	}
	if s.land(b, true, -1, Attempt{Err: env.ErrReset}); !s.mayGoTo("new") {
		t.Error("the retry cannot go to the new leader")
	}
}

func TestRetriesAndTheLimitInFlightTakeEffect(t *testing.T) {
	tests := []struct {
		stream         stream
		together, sent int
	}{
		{stream{plain: true}, window, 1},
		{stream{plain: true, retries: 2, maxInFlight: 7}, 7, 3},
		{stream{retries: 3, maxInFlight: 7}, window, 4},
		{stream{retries: 1, maxInFlight: 1}, 1, 2},
	}
	for _, test := range tests {
		s, together := &test.stream, 0
		var acks []Ack
		for range 8 {
			s.queue = append(s.queue, &batch{numbered: !s.plain, deadline: env.Never, done: func(a Ack) { acks = append(acks, a) }})
		}
		for s.eager = true; len(acks) == 0; {
			var flying []*batch
			for b := s.next(0); b != nil; b = s.next(0) {
				s.launch(b, "")
				flying = append(flying, b)
			}
			together = max(together, len(flying))
			for _, b := range flying {
				s.land(b, true, -1, Attempt{Err: kerr.NotLeaderForPartition})
			}
			if s.deadline() <= 0 {
				s.expire(0)
			}
		}
		if together != test.together || acks[0].Attempts != test.sent || !acks[0].Unknown {
			t.Errorf("retries=%d: %d in flight, and %+v", s.retries, together, acks[0])
		}
	}
}
