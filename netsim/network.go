package netsim

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"odradek/node/env"
)

// A Scheduler is the simulation's time. Actions that are due together run in
// the order in which they were scheduled.
type Scheduler interface {
	Now() env.Time
	After(time.Duration, func())
}

// Options is the weather of a [Network].
type Options struct {
	// Delay is the longest that a packet takes. The shortest is a tenth of it.
	Delay time.Duration
	// BufferBytes is how far a writer can be ahead of its reader. It is at least 1.
	BufferBytes int
	// SplitPercent is the chance that a packet is cut in two, and below 100.
	SplitPercent int
	// ReadBytes, if above zero, is the most that one Read returns.
	ReadBytes int
	// BytesPerSecond, if above zero, is the bandwidth of each direction of a stream.
	BytesPerSecond int
}

// A Network joins hosts.
type Network struct {
	scheduler Scheduler
	options   Options
	hosts     map[string]*Host
	documents map[string][]byte
	checksum  uint32
	sentBytes map[int]int64 // by port
	parcels   []*parcel     // that are idle
	block     []byte        // what is left of one

	obstacles   []*Obstacle
	stalled     []*path
	lastArrival env.Time
}

// New returns a network without hosts.
func New(scheduler Scheduler, options Options) *Network {
	return &Network{sentBytes: map[int]int64{}, scheduler: scheduler, options: options, hosts: map[string]*Host{}, documents: map[string][]byte{}}
}

// Publish is what a Fetch of a URL gets from now on. With nil it fails.
func (n *Network) Publish(url string, body []byte) { n.documents[url] = body }

// Checksum covers every byte that has been transmitted so far.
func (n *Network) Checksum() uint32 { return n.checksum }

// SentBytes counts what has been sent, either way, on the streams that were dialed to a port.
func (n *Network) SentBytes(port int) int64 { return n.sentBytes[port] }

// LastArrival is when the packets that are under way will all have arrived.
func (n *Network) LastArrival() env.Time { return n.lastArrival }

const firstFreePort = 32768

// A Host is a computer with one name, on which one process runs at a time.
type Host struct {
	network *Network
	name    string
	random  *rand.Rand

	off       bool
	retries   []func() // packets that came while it was off, which their senders repeat
	listeners []*listener
	conns     []*conn
	nextPort  int
}

// AddHost adds a host. The streams that it dials draw their noise from random.
func (n *Network) AddHost(name string, random env.Random) *Host {
	h := &Host{network: n, name: name, random: rand.New(random), nextPort: firstFreePort}
	n.hosts[name] = h
	return h
}

// Crash frees the sockets of a process that has ended. What the transport had
// taken still arrives, and peers are told.
func (h *Host) Crash() {
	h.listeners = nil
	for _, c := range slices.Clone(h.conns) {
		c.abandoned = true
		c.hangUp()
	}
}

// PowerCut makes the host and its packets in flight vanish without a word.
func (h *Host) PowerCut() {
	h.off, h.listeners = true, nil
	for _, c := range slices.Clone(h.conns) {
		c.abandoned, c.vanished = true, true
		c.free()
		if c.peer != nil && c.peer.unsent > 0 {
			h.retries = append(h.retries, c.refuse) // a stalled writer probes the window
		}
	}
}

// PowerOn ends a power cut. The host resets each old stream on which its peer
// has sent something. The others stay half open.
func (h *Host) PowerOn() {
	retries := h.retries
	h.off, h.retries = false, nil
	for _, retry := range retries {
		retry()
	}
}

// Reset breaks each of the host's streams with the given chance, and returns
// how many it broke. One end learns of it at once, and the other by a packet.
func (h *Host) Reset(percent int) (broken int) { return h.ResetWith(nil, percent) }

// ResetWith is [Host.Reset] for its streams with some hosts. Nil stands for all.
func (h *Host) ResetWith(peers []*Host, percent int) (broken int) {
	for _, c := range slices.Clone(h.conns) {
		if c.peer == nil || peers != nil && !slices.Contains(peers, c.peer.host) || c.random.IntN(100) >= percent {
			continue
		}
		if !c.peer.gone && c.random.IntN(2) == 0 {
			c = c.peer
		}
		c.abort(env.ErrReset)
		broken++
	}
	return broken
}

// KeepAlive breaks the streams whose other end has vanished, as TCP's probes do in the end.
func (h *Host) KeepAlive() {
	for _, c := range slices.Clone(h.conns) {
		if c.peer != nil && c.peer.vanished {
			c.fail(env.ErrReset)
		}
	}
}

// receive handles a packet now, or when the power is back.
func (h *Host) receive(handle func()) {
	if h.off {
		h.retries = append(h.retries, handle)
		return
	}
	handle()
}

func (h *Host) listening(port int) *listener {
	if i := slices.IndexFunc(h.listeners, func(l *listener) bool { return l.port == port }); i >= 0 {
		return h.listeners[i]
	}
	return nil
}

func (h *Host) freePort() int {
	for {
		if h.nextPort++; h.listening(h.nextPort) == nil {
			return h.nextPort
		}
	}
}

// resolve finds the host of an address, as seen from h. It is nil if there is none.
func (h *Host) resolve(address string) (host *Host, port int) {
	colon := strings.LastIndexByte(address, ':')
	number, err := strconv.ParseUint(address[colon+1:], 10, 16)
	if colon < 0 || err != nil {
		return nil, 0
	}
	switch name := address[:colon]; name {
	case "", "0.0.0.0", "[::]", "localhost", "127.0.0.1", "[::1]":
		return h, int(number)
	default:
		return h.network.hosts[name], int(number)
	}
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}
