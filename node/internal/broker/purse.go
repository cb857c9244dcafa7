package broker

import (
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/peer"
)

// All connections of a node share one budget, queued.max.request.bytes. It counts the
// frames that are arriving or not yet appended, the requests that are decoded, and
// the replies that clients have not taken. With over half of it spent, it is short.
const (
	// freeBytes is what a connection gets whatever the others hold, so that a small request never waits.
	freeBytes = env.UncountedBufferBytes
	// What costs more than largeBytes leaves an eighth of the budget to the usual batches.
	largeBytes = 2 << 20
	// A frame may decode, with its reply, to decodedFactor times its size.
	decodedFactor = 64
	// keptReplyBytes of unsent replies are no reason to drop a client.
	keptReplyBytes = 16 << 10

	// A connection that finds no room looks again after twice as long each time.
	minRoomWait, maxRoomWait = time.Millisecond, 250 * time.Millisecond
	// One that holds a buffer meanwhile gives up after deadlockTime, as the others may be waiting for that.
	deadlockTime = 5 * time.Second

	// While the budget is short, a client must send briskBytes of a frame that it has begun in
	// each paceInterval. Otherwise freeBytes in each frameTimeout will do.
	paceInterval, briskBytes = time.Second, 64 << 10
	frameTimeout             = 30 * time.Second
	// A slow reader shows progress only when the system has drained much of the socket's buffer.
	// So it has readTimeout while the budget is short, and paceInterval only when that is overdrawn.
	readTimeout = 5 * time.Second
)

// A purse is one connection's part in the budget. A controller's listener has none, as
// the quorum must go on whatever clients do.
type purse struct {
	budget env.Budget // or nil
	limit  int64

	decodedBytes, unsentBytes int64 // that it has spent; the budget counts its buffers itself

	retryAt env.Time      // while it waits for room
	waited  time.Duration // so far

	judgeAt env.Time // while the client owes it bytes, or has some to take
	paced   pace     // at the start of this interval
	moved   pace     // when it last sent freeBytes
	heardAt env.Time // when it last took some of its replies
}

// A pace is how far a client had come at some time.
type pace struct {
	at                       env.Time
	receivedBytes, sentBytes int64
}

func (p *purse) deadline() env.Time { return min(p.retryAt, p.judgeAt) }

func (p *purse) short() bool { return p.budget != nil && p.budget.Spend(0) > p.limit/2 }

func (p *purse) refund(spent *int64) {
	if *spent != 0 {
		p.budget.Spend(-*spent)
		*spent = 0
	}
}

// afford spends some bytes beside those that a request holds already, or sets the time to ask
// again. It charges no more than could fit, so that any request gets its turn in any budget.
func (p *purse) afford(bytes, held int64, now env.Time) (spent int64, ok bool) {
	limit := p.limit
	if bytes = min(bytes, p.limit/4*3-held); bytes > largeBytes {
		limit -= limit / 8
	}
	if bytes = max(bytes, 0); p.budget.Spend(bytes) <= limit || bytes == 0 {
		p.retryAt, p.waited = env.Never, 0
		return bytes, true
	}
	if p.budget.Spend(-bytes); p.retryAt == env.Never {
		wait := min(max(p.waited, minRoomWait), maxRoomWait)
		p.retryAt, p.waited = now.Add(wait), p.waited+wait
	}
	return 0, false
}

// makeRoom reports whether the next frame has memory to be read into. It gets all that it
// needs at once, as frames that each had a part could wait for each other. And it gets none
// while it could not start, as what it waits for may need that memory, such as a follower's fetch.
func (c *connection) makeRoom(a *api) bool {
	p := &c.purse
	if p.budget == nil {
		return true
	}
	if p.short() {
		c.in.Distrust()
	}
	if size := c.in.Outgrown(); size > freeBytes {
		if !c.mayStart(a) {
			return false
		}
		spent, ok := p.afford(int64(size), 0, c.env.Clock.Now())
		if !ok {
			return false
		}
		c.in.Fit()
		p.refund(&spent)
		p.judgeAt = env.Never // its time starts now
	}
	return true
}

// mayDecode charges for a request until it is answered. The APIs that are left out either
// hardly grow, or wait for other requests, which must not then wait for them.
func (c *connection) mayDecode(a *api, frameBytes int) (ok bool) {
	p := &c.purse
	switch p.refund(&p.decodedBytes); {
	case p.budget == nil || frameBytes <= freeBytes || a.key >= kmsg.Key(peer.Hello):
	case a.key == kmsg.Produce || a.key == kmsg.Fetch || a.key == kmsg.JoinGroup || a.key == kmsg.SyncGroup:
	default:
		p.decodedBytes, ok = p.afford(int64(frameBytes)*decodedFactor, int64(c.in.Held()), c.env.Clock.Now())
		return ok
	}
	return true
}

// maySend reports whether the client has taken enough of its replies to be given more.
func (c *connection) maySend() bool {
	unsent := c.conn.Unsent()
	return unsent == 0 || unsent < maxUnsentBytes && !c.purse.short()
}

// keepAccounts ends a run, in which so many bytes of memory were sent.
func (c *connection) keepAccounts(memoryBytes int) {
	p := &c.purse
	if p.budget == nil {
		return
	}
	if !c.waiting {
		p.refund(&p.decodedBytes)
	}
	if p.unsentBytes > 0 || memoryBytes > 0 {
		before := p.unsentBytes
		p.unsentBytes = min(before+int64(memoryBytes), c.conn.Unsent())
		// Only replies can overdraw the budget, and it may have had no time to take this one.
		if others := p.budget.Spend(p.unsentBytes-before) - p.unsentBytes; others > p.limit+p.limit/4 && p.unsentBytes > max(before, keptReplyBytes) {
			c.evict(errors.New("its replies must wait, and those of others have used up queued.max.request.bytes"))
			return
		}
	}
	switch {
	case p.waited >= deadlockTime && p.retryAt != env.Never && (c.in.Held() > 2*freeBytes || c.produces.admitting() != nil):
		c.evict(errors.New("its request finds no room in queued.max.request.bytes"))
	case !c.halfSent() && p.unsentBytes <= keptReplyBytes:
		p.judgeAt = env.Never
	case p.judgeAt == env.Never:
		p.paced = c.pace()
		p.moved, p.heardAt, p.judgeAt = p.paced, p.paced.at, p.paced.at.Add(paceInterval)
	case c.env.Clock.Now() >= p.judgeAt:
		if err := c.judgePace(); err != nil {
			c.evict(err)
		}
	}
}

// halfSent says that a frame has begun to arrive, and is not whole.
func (c *connection) halfSent() bool { return c.in.Pending() > 0 && c.in.Frame() == nil }

func (c *connection) pace() pace {
	return pace{c.env.Clock.Now(), c.in.Received(), c.sentBytes - c.conn.Unsent()}
}

func (c *connection) judgePace() error {
	p, now := &c.purse, c.pace()
	// That it is not read is no fault of the client's.
	owes := c.halfSent() && !c.readable && !c.ended
	stalled := owes && now.receivedBytes-p.paced.receivedBytes < briskBytes
	if p.unsentBytes <= keptReplyBytes || now.sentBytes > p.paced.sentBytes {
		p.heardAt = now.at
	}
	if p.paced, p.judgeAt = now, now.at.Add(paceInterval); !owes || now.receivedBytes-p.moved.receivedBytes >= freeBytes {
		p.moved = now
	}
	switch {
	case now.at.Sub(p.moved.at) >= frameTimeout:
		return fmt.Errorf("it has sent %d bytes of a request, and hardly any for %v", c.in.Pending(), frameTimeout)
	case stalled && c.in.Held() > 2*freeBytes && p.short():
		return errors.New("its request does not arrive, and others need the memory of queued.max.request.bytes")
	case p.heardAt < now.at && p.budget.Spend(0) > p.limit, now.at.Sub(p.heardAt) >= readTimeout && p.short():
		return errors.New("it does not take its replies, and others need the memory of queued.max.request.bytes")
	}
	return nil
}

func (c *connection) evict(why error) {
	c.env.Log.Warn("closing a connection", "client", c.conn.Remote(), "error", why)
	c.abort()
	c.close()
}

func (c *connection) abort() {
	if conn, can := c.conn.(env.Abortable); can {
		conn.Abort()
	}
}

// hoards says that closing would leave much memory with the transport, where nobody counts it.
func (c *connection) hoards(memoryBytes int) bool {
	p := &c.purse
	return p.budget != nil && min(p.unsentBytes+int64(memoryBytes), c.conn.Unsent()+c.out.Size()) > keptReplyBytes
}
