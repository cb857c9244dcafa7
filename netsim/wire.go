package netsim

import (
	"math/rand/v2"
	"time"
)

// A Wire is one direction of a stream that carries calls in place of bytes, for
// a model of a program that is not ours. It meets the same obstacles.
type Wire struct{ path path }

// WireTo returns a wire of a stream that was dialed to port. The end of an
// obstacle may break it, which calls timeOut and loses what was held back.
func (h *Host) WireTo(to *Host, port int, random *rand.Rand, timeOut func()) *Wire {
	return &Wire{path{from: h, to: to, port: port, random: random, timeOut: timeOut}}
}

// Send makes a call at the far end, behind those sent before it.
func (w *Wire) Send(sizeBytes int, arrive func()) { w.path.send(packet{sizeBytes, arrive}) }

// Hindrance is what the obstacles would now do to a packet on a stream that was dialed to port.
func (h *Host) Hindrance(to *Host, port int) (delay time.Duration, hindered, blocked bool) {
	p := path{from: h, to: to, port: port}
	for _, o := range h.network.obstacles {
		if o.hinders(&p) {
			delay, hindered, blocked = delay+o.Delay, true, blocked || o.Blocks
		}
	}
	return delay, hindered, blocked
}
