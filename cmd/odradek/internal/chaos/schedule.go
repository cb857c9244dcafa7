package chaos

import (
	"iter"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"odradek/node/config"
)

// A fault may be shorter than a session, and pass unnoticed, but most are longer.
const (
	session       = 2 * time.Second
	shortestFault = 500 * time.Millisecond
	longestFault  = 8 * time.Second
	faultStep     = 100 * time.Millisecond
)

// WithTimeouts adds the settings that let a cluster notice a fault within seconds, unless they are given.
func WithTimeouts(given []config.Property) []config.Property {
	has := func(key string) bool {
		return slices.ContainsFunc(given, func(p config.Property) bool { return p.Key == key && p.Value != "" })
	}
	add := func(key string, d time.Duration) {
		if !has(key) {
			given = append(given, config.Property{Key: key, Value: strconv.FormatInt(d.Milliseconds(), 10), Origin: "--chaos"})
		}
	}
	add("replica.lag.time.max.ms", 2*session)
	add("replica.socket.timeout.ms", 2*session)
	if has("zookeeper.connect") {
		add("zookeeper.session.timeout.ms", 2*session) // the least that a server grants by default
		add("zookeeper.connection.timeout.ms", 18*time.Second)
	} else {
		add("broker.session.timeout.ms", session)
		add("broker.heartbeat.interval.ms", session/8)
		add("controller.quorum.request.timeout.ms", session/2)
	}
	return given
}

type kind uint8

const (
	kill kind = iota
	pause
	isolate
)

type fault struct {
	kind   kind
	broker int
	length time.Duration
}

// A Schedule is an endless list of faults, which Seed and Brokers decide.
type Schedule struct {
	Seed    uint64
	Brokers int
	// Calm is how long the cluster is left whole before each.
	Calm time.Duration
}

// faults deals the kinds in rounds, so that a short run meets all of them.
func (s Schedule) faults() iter.Seq[fault] {
	return func(yield func(fault) bool) {
		random, kinds := rand.New(rand.NewPCG(s.Seed, 0)), []kind{kill, pause, isolate}
		if s.Brokers == 1 {
			kinds = []kind{kill, pause}
		}
		for {
			for _, i := range random.Perm(len(kinds)) {
				broker, steps := 1+random.IntN(s.Brokers), random.IntN(int((longestFault-shortestFault)/faultStep)+1)
				if !yield(fault{kinds[i], broker, shortestFault + time.Duration(steps)*faultStep}) {
					return
				}
			}
		}
	}
}
