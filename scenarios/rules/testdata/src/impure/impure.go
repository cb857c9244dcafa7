// Package impure breaks each rule once, and keeps it once where that is subtle.
package impure

import (
	"maps"
	"math/rand/v2"
	_ "net" // want "import of net"
	_ "net/netip"
	_ "os" // want "import of os"
	"slices"
	_ "sync/atomic" // want "import of sync/atomic"
	"time"
)

var counts struct{ byName map[string]int }

type mailbox chan int // want "channel"

func concurrency(m mailbox) {
	go concurrency(m) // want "goroutine"
	m <- 1            // want "channel"
	<-m               // want "channel"
	select {}         // want "channel"
}

func clocks() time.Duration {
	now := time.Now // want "use of time.Now"
	return now().Sub(time.UnixMilli(0)) + 1.5*1000*time.Millisecond
}

func randomness() int {
	return rand.New(rand.NewPCG(1, 2)).IntN(6) + rand.IntN(6) // want "global randomness"
}

func floats(lag, limit int) bool {
	return float64(lag) > float64(limit) // want "floating point"
}

func order(m map[string]int) []string {
	for range m { // want "range over a map"
	}
	_ = slices.Collect(maps.Keys(m)) // want "map order"
	return slices.Sorted(maps.Keys(m))
}

func shared() {
	counts.byName["a"]++ // want "write to the package variable counts"
}
