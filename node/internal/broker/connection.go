package broker

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/group"
	"odradek/node/internal/peer"
	"odradek/node/internal/txn"
	"odradek/node/internal/vitals"
	"odradek/node/internal/warden"
	"odradek/node/internal/wire"
)

// A connection over one of these budgets is not read, which pushes back on its
// client. Each lets in one whole frame, however large.
const (
	maxProduces     = 128     // unanswered
	maxProduceBytes = 2 << 20 // in unanswered produces
	maxUnsentBytes  = 1 << 20 // of replies that the client has not taken
)

// A run yields after this many bytes, so that a batch is appended while it is
// still in the processor's cache. A small frame counts as minFrameCost.
const (
	runBytes     = 256 << 10
	minFrameCost = 4 << 10
)

// complaintInterval limits the refusals that one connection adds to the log.
const complaintInterval = time.Second

// A connection is the machine of one client's socket.
type connection struct {
	env      *env.Env
	broker   *Broker
	listener config.Listener
	apis     []api
	conn     env.Conn
	in       wire.Input
	out      wire.Output

	login   login
	meter   meter
	purse   purse
	denials denials
	tally   tallying

	arriving bool // the warden has not let it in yet
	readable bool // Read may have something
	ended    bool // the client will send no more
	closed   bool
	called   bool // the voter has had letters, and is yet to be told of either
	knocked  bool
	resuming bool // a resume is in the mail
	runCost  int  // of this run so far, in bytes
	away     int  // errands and proposals that have not come back

	// header is the latest request's. If that is waiting, nothing starts after it.
	header     wire.Header
	rule       *rule
	amendments []func(kmsg.Response)
	waiting    bool

	produces produceQueue
	fetcher  fetcher
	pending  pendingReply

	sentBytes     int64
	lastActive    env.Time
	nextComplaint env.Time
}

// A pendingReply finishes a request when its errands or its proposal are back.
type pendingReply interface {
	finish(c *connection)
}

func newConnection(e *env.Env, b *Broker, listener config.Listener, apis []api, conn env.Conn) *connection {
	c := &connection{
		env: e, broker: b, listener: listener, apis: apis, conn: conn, in: wire.Input{Memory: e.Memory},
		tally: tallying{on: b.settings.HTTP.Used(), dueAt: env.Never},
		purse: purse{limit: b.settings.BudgetBytes, retryAt: env.Never, judgeAt: env.Never},
	}
	if e.Budget != nil && !listener.Controller {
		c.purse.budget, c.in.Memory = e.Budget, e.Budget
	}
	return c
}

func (c *connection) Step(event *env.Event) {
	switch event.Kind {
	case env.Start:
		c.open()
	case env.Readable:
		c.readable = true
	case env.Drained:
		c.lastActive = c.env.Clock.Now()
	case env.Timer:
		c.expire()
	case env.Mailed:
		c.receive(event.Message)
	case env.Synced, env.Stop: // never sent to a connection
	}
}

func (c *connection) receive(message env.Message) {
	switch m := message.(type) {
	case resume:
		c.resuming = false
	case *Broker:
		c.broker = m
	case *watch:
		c.woken(m)
	case *appendErrand:
		c.away--
		m.produce.away--
		c.countAppends(m)
	case *readErrand:
		c.away--
		c.readBack(m)
	case *warden.Arrival:
		c.admitted(m)
	case *warden.Charge:
		if m == &c.meter.charge {
			c.chargeBack()
		} else {
			c.fetcher.throttle.paid()
		}
	case *warden.KeysWanted, *lookupErrand, *deleteErrand, *vitals.Census, *vitals.Inquiry, *batchErrand, *Proposal, *noteErrand, *markErrand, *peer.Letter, *group.Call, *txn.Call, *Visit:
		if c.away--; c.away == 0 && !c.closed {
			pending := c.pending
			c.pending, c.waiting = nil, false
			pending.finish(c)
		}
	}
}

func (c *connection) expire() {
	now := c.env.Clock.Now()
	if now >= c.tally.dueAt {
		c.sendTally()
	}
	if now >= c.purse.deadline() {
		// After a pause of this process, what the client has sent meanwhile must count for it.
		c.purse.retryAt, c.readable = env.Never, true
	}
	switch {
	case c.closed:
	case now >= c.login.deadline():
		c.expireLogin()
	case now < c.ownDeadline():
	case c.fetcher.parked:
		c.answerFetch()
	default:
		c.env.Log.Debug("closing an idle connection", "client", c.conn.Remote())
		c.close()
	}
}

func (c *connection) Deadline() env.Time {
	if c.closed {
		return env.Never
	}
	return min(c.ownDeadline(), c.login.deadline(), c.meter.deadline(), c.purse.deadline(), c.tally.dueAt)
}

func (c *connection) ownDeadline() env.Time {
	maxIdle := c.broker.settings.ConnectionMaxIdle
	switch {
	case c.away > 0:
		return env.Never
	case c.fetcher.parked:
		return c.fetcher.deadline
	case maxIdle > 0:
		return c.lastActive.Add(maxIdle)
	}
	return env.Never
}

func (c *connection) Flush() {
	if !c.closed {
		c.tendMeter()
		c.advance()
	}
	if memoryBytes := c.out.MemoryBytes(); !c.closed {
		c.send()
		c.keepAccounts(memoryBytes)
	}
	if (c.closed || c.ended) && c.called {
		c.called = false
		c.env.Mail.Send(c.broker.voter, peer.Hangup{From: c.env.Mail.Self()})
	}
	if c.closed && c.away == 0 {
		if call := c.produces.admitting(); call != nil {
			call.releaseFrame()
		}
		c.purse.refund(&c.purse.decodedBytes)
		c.fetcher.releaseRanges()
		c.cancelWatches()
		c.sendTally()
		if !c.listener.Controller {
			c.env.Mail.Send(c.broker.warden, warden.Departure{From: c.env.Mail.Self()})
		}
		c.env.Process.Exit()
	}
}

// advance answers what is done, then reads and starts requests until one must wait.
func (c *connection) advance() {
	c.runCost = 0
	c.continueProduce()
	c.answerProduces()
	c.pollFetch()
	for !c.closed && !c.arriving {
		if c.runCost+int(c.out.Size()) >= runBytes && (c.readable || c.in.Pending() > 0) {
			c.yield()
			return
		}
		size, key, announced := c.in.Next()
		var a *api
		if announced {
			var err error
			if a, err = c.admit(size, key); err != nil {
				c.refuseFrame(err)
				return
			}
		}
		switch frame := c.in.Frame(); {
		case frame == nil:
			if c.readable && !c.makeRoom(a) || !c.fill() {
				return
			}
		case c.broker.shards == nil && !c.listener.Controller && a.key != kmsg.Key(peer.Controller) && !isLogin(a.key):
			c.knock()
			return
		case c.mayStart(a) && c.mayDecode(a, len(frame)):
			c.runCost += max(len(frame), minFrameCost)
			c.start(a, frame)
		case a.key == kmsg.Key(peer.Nudge) && c.fetcher.parked:
			c.answerFetch()
		default:
			return
		}
	}
}

// knock asks for the broker. With ZooKeeper one listener is the controller's and the
// clients', so it accepts before the node serves.
func (c *connection) knock() {
	if !c.knocked {
		c.knocked = true
		c.env.Mail.Send(c.broker.control, Knock{c.env.Mail.Self()})
	}
}

func (c *connection) yield() {
	if !c.resuming {
		c.resuming = true
		c.env.Mail.Send(c.env.Mail.Self(), resume{})
	}
}

func (c *connection) busy() bool { return c.waiting || len(c.produces.calls) > 0 }

func (c *connection) mayStart(a *api) bool {
	if c.meter.holds() {
		return false
	}
	if a.key == kmsg.Produce {
		return !c.waiting && c.produces.hasRoom() && c.maySend()
	}
	return !c.busy() && c.maySend()
}

func (c *connection) start(a *api, frame []byte) {
	if c.tally.on {
		c.tally.startedAt = c.env.Clock.Now()
	}
	err := c.serve(a, frame)
	c.lastActive = c.env.Clock.Now()
	if errors.Is(err, errLater) {
		return
	}
	if err != nil {
		c.fail(&c.header, err)
	}
	if !c.closed {
		c.in.Consume()
		c.answerProduces()
	}
}

// refuseFrame ends the connection, once the good requests before the bad frame are answered.
func (c *connection) refuseFrame(err error) {
	if !c.busy() {
		c.env.Log.Warn("closing a connection", "client", c.conn.Remote(), "error", err)
		c.close()
	}
}

// fill reads more of the next frame, and reports whether there was any. A client
// that has closed its side still gets the answers to what it sent.
func (c *connection) fill() (progress bool) {
	var err error
	if c.readable && !c.ended {
		progress, err = c.in.Fill(c.conn)
	}
	if errors.Is(err, env.ErrHandshake) {
		c.env.Log.Warn("closing a connection", "client", c.conn.Remote(), "listener", c.listener.Name, "error", err)
	}
	c.readable, c.ended = progress, c.ended || errors.Is(err, io.EOF)
	if c.ended && c.fetcher.parked {
		c.answerFetch()
	}
	switch {
	case c.ended && c.busy():
	case c.ended && c.hoards(c.out.MemoryBytes()):
		if c.out.Size() > 0 { // or it is told when they have left
			c.yield()
		}
	case c.ended || err != nil:
		c.close()
	}
	return progress
}

func (c *connection) send() {
	if c.out.Size() > 0 {
		c.sentBytes += c.out.Size()
		c.out.Send(c.conn)
		c.lastActive = c.env.Clock.Now()
	}
}

// close sends the replies that are written, unless that takes much memory, and drops everything else.
func (c *connection) close() {
	if !c.closed {
		memoryBytes := c.out.MemoryBytes()
		c.closed = true
		if c.send(); c.hoards(memoryBytes) {
			c.abort()
		}
		c.in.Release()
		c.purse.refund(&c.purse.unsentBytes)
		c.conn.Close()
	}
}

// reply answers the latest request.
func (c *connection) reply(resp kmsg.Response) {
	for _, change := range c.amendments {
		change(resp)
	}
	c.amendments = nil
	c.countReply()
	if err := c.out.Reply(&c.header, resp); err != nil {
		c.fail(&c.header, err)
	}
}

// await holds the latest request's reply until nothing is away.
func (c *connection) await(pending pendingReply) {
	if c.away == 0 {
		pending.finish(c)
	} else {
		c.pending, c.waiting = pending, true
	}
}

func (c *connection) fail(h *wire.Header, err error) {
	c.logRequest("closing a connection", h, slog.Any("error", err))
	c.close()
}

// complain logs a refusal that the client is told about too.
func (c *connection) complain(h *wire.Header, details ...slog.Attr) {
	if now := c.env.Clock.Now(); now >= c.nextComplaint {
		c.nextComplaint = now.Add(complaintInterval)
		c.logRequest("refused a request", h, details...)
	}
}

func (c *connection) logRequest(what string, h *wire.Header, details ...slog.Attr) {
	c.env.Log.LogAttrs(context.Background(), slog.LevelWarn, what, append([]slog.Attr{
		slog.String("client", c.conn.Remote()),
		slog.String("api", kmsg.NameForKey(h.Key)),
		slog.Int("version", int(h.Version)),
		slog.String("client_id", clip(h.ClientID)),
		slog.Int("correlation_id", int(h.CorrelationID)),
	}, details...)...)
}
