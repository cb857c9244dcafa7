package netsim

import (
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/crc32"

	"odradek/node/env"
)

// signal sends a packet without bytes, which a power cut of this host takes back.
func (c *conn) signal(arrive func()) {
	c.out.send(packet{0, func() {
		if !c.vanished {
			arrive()
		}
	}})
}

// A parcel is a piece of a stream on its way, or with none its end, and is taken back likewise.
// Parcels are used again, since a closure for each would be much of a run's garbage.
type parcel struct {
	from   *conn
	piece  []byte
	arrive func()
}

func (c *conn) post(piece []byte) {
	var p *parcel
	if n, last := c.host.network, len(c.host.network.parcels)-1; last >= 0 {
		p, n.parcels = n.parcels[last], n.parcels[:last]
	} else {
		p = &parcel{}
		p.arrive = p.open
	}
	p.from, p.piece = c, piece
	c.out.send(packet{len(piece), p.arrive})
}

func (p *parcel) open() {
	switch peer := p.from.peer; {
	case p.from.vanished:
	case p.piece != nil:
		peer.arrive(p.piece)
	case peer.err == nil:
		peer.err = io.EOF
		peer.wake()
	}
	n := p.from.host.network
	n.parcels = append(n.parcels, p)
}

// allot returns memory for bytes in transit. Small pieces share a block.
func (n *Network) allot(size int) []byte {
	const blockBytes = 32 << 10
	if size > blockBytes/8 {
		return make([]byte, size)
	}
	if size > len(n.block) {
		n.block = make([]byte, blockBytes)
	}
	bytes := n.block[:size:size]
	n.block = n.block[size:]
	return bytes
}

func (c *conn) transmitLater() {
	if c.scheduled || c.unsent == 0 {
		return
	}
	c.scheduled = true
	c.host.network.scheduler.After(c.out.delay(), func() {
		c.scheduled = false
		c.transmit()
	})
}

// transmit sends as much of the queue as the peer has room for.
func (c *conn) transmit() {
	size := int(min(c.unsent, int64(c.window)))
	if !c.established || size == 0 {
		return
	}
	bytes, err := c.dequeue(size)
	if err != nil {
		c.abort(fmt.Errorf("%w: %w", env.ErrReset, err))
		return
	}
	network := c.host.network
	network.checksum = crc32.Update(network.checksum, crc32.IEEETable, bytes)
	c.window -= size
	c.unsent -= int64(size)
	for len(bytes) > 0 {
		piece := bytes[:c.packetSize(len(bytes))]
		bytes = bytes[len(piece):]
		c.post(piece)
	}
	switch {
	case c.unsent > 0:
	case c.abandoned:
		c.hangUp()
	case c.awaited:
		c.awaited = false
		c.notify(env.Drained)
	}
}

// dequeue takes bytes from the front of the queue.
func (c *conn) dequeue(size int) ([]byte, error) {
	if first := c.queue[0]; len(first.Bytes) == size && first.Range.Size == 0 {
		c.queue = slices.Delete(c.queue, 0, 1)
		return first.Bytes, nil
	}
	taken := c.host.network.allot(size)
	for bytes := taken; len(bytes) > 0; {
		span := &c.queue[0]
		n := copy(bytes, span.Bytes)
		span.Bytes, bytes = span.Bytes[n:], bytes[n:]

		r := &span.Range
		if size := min(r.Size, int64(len(bytes))); size > 0 {
			if n, err := r.Pin.ReadAt(bytes[:size], r.Position); int64(n) < size {
				return nil, err
			}
			r.Position, r.Size, bytes = r.Position+size, r.Size-size, bytes[size:]
		}
		if len(span.Bytes) == 0 && r.Size == 0 {
			r.Release()
			c.queue = slices.Delete(c.queue, 0, 1)
		}
	}
	return taken, nil
}

// packetSize favours cuts near the front, where lengths and headers are.
func (c *conn) packetSize(size int) int {
	if c.random.IntN(100) >= c.host.network.options.SplitPercent {
		return size
	}
	if c.random.IntN(2) == 0 {
		size = min(size, 8)
	}
	return 1 + c.random.IntN(size)
}

func (c *conn) arrive(piece []byte) {
	if c.gone {
		c.host.receive(c.refuse)
		return
	}
	if len(c.inbox) == 0 {
		c.inbox = slices.Clip(piece)
	} else {
		c.inbox = append(c.inbox, piece...)
	}
	c.wake()
}

// hangUp ends the stream behind what was transmitted. As in TCP, closing with
// unread bytes resets it.
func (c *conn) hangUp() {
	if c.gone {
		return
	}
	c.free()
	switch {
	case c.peer == nil:
	case len(c.inbox) > 0:
		c.refuse()
	default:
		c.post(nil)
	}
}

func (c *conn) abort(err error) {
	if !c.gone {
		c.fail(err)
		c.refuse()
	}
}

// refuse tells the peer that this end is no more. The packet is the host's, so
// it also leaves for an end that has vanished.
func (c *conn) refuse() {
	if c.peer == nil || c.peer.gone {
		return
	}
	c.out.send(packet{arrive: func() { c.peer.fail(env.ErrReset) }})
}

// timeOut gives up on packets that were never acknowledged.
func (c *conn) timeOut() {
	c.fail(env.ErrReset)
	c.refuse()
}
