package netsim

import (
	"math/rand/v2"
	"slices"
	"time"

	"odradek/node/env"
)

// An Obstacle is trouble for the packets that some hosts send to others. It has
// one direction, and never stands between a host and itself.
type Obstacle struct {
	From, To []*Host
	// Port, if above zero, spares the streams that were dialed to any other.
	Port int

	// Blocks holds every packet back without a word: streams stall and dials hang.
	Blocks bool
	// Delay is added to that of each packet.
	Delay time.Duration
	// BytesPerSecond, if above zero, limits each stream.
	BytesPerSecond int
}

func (o *Obstacle) hinders(p *path) bool {
	return p.from != p.to && (o.Port == 0 || o.Port == p.port) && slices.Contains(o.From, p.from) && slices.Contains(o.To, p.to)
}

// Raise puts an obstacle in the way of the packets that are sent from now on.
func (n *Network) Raise(o *Obstacle) { n.obstacles = append(n.obstacles, o) }

// Lift ends an obstacle. The streams that it has stalled go on where they were, as
// after a retransmission, but for resetPercent of them, which have timed out.
func (n *Network) Lift(o *Obstacle, resetPercent int) {
	n.obstacles = without(n.obstacles, o)
	stalled := n.stalled
	n.stalled = nil
	for _, p := range stalled {
		held := p.held
		if p.held = nil; o.hinders(p) && p.random.IntN(100) < resetPercent {
			p.timeOut()
			continue
		}
		for _, waiting := range held {
			p.send(waiting)
		}
	}
}

// A path is one direction of a stream.
type path struct {
	from, to *Host
	port     int // that was dialed
	random   *rand.Rand
	timeOut  func()

	lastArrival env.Time
	held        []packet
}

type packet struct {
	sizeBytes int
	arrive    func()
}

func (p *path) delay() time.Duration {
	longest := p.from.network.options.Delay
	return longest - time.Duration(p.random.Int64N(int64(longest-longest/10)+1))
}

// send makes a packet arrive behind those sent before it.
func (p *path) send(k packet) {
	n := p.from.network
	delay, transfer, blocked := p.delay(), transferTime(k.sizeBytes, n.options.BytesPerSecond), len(p.held) > 0
	for _, o := range n.obstacles {
		if o.hinders(p) {
			delay, transfer, blocked = delay+o.Delay, max(transfer, transferTime(k.sizeBytes, o.BytesPerSecond)), blocked || o.Blocks
		}
	}
	if blocked {
		if p.held = append(p.held, k); len(p.held) == 1 {
			n.stalled = append(n.stalled, p)
		}
		return
	}
	now := n.scheduler.Now()
	p.lastArrival = max(p.lastArrival, now.Add(delay)).Add(transfer)
	n.lastArrival = max(n.lastArrival, p.lastArrival)
	n.scheduler.After(p.lastArrival.Sub(now), k.arrive)
}

func transferTime(sizeBytes, bytesPerSecond int) time.Duration {
	if bytesPerSecond == 0 {
		return 0
	}
	return time.Duration(int64(sizeBytes) * int64(time.Second) / int64(bytesPerSecond))
}
