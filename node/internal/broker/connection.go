package broker

import (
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
	knocked  bool // it has asked for the broker
	resuming bool // a resume is in the mail
	runCost  int  // of this run so far, in bytes
	away     int  // errands and proposals that have not come back

	// owesHangup says that the voter has had letters, and must be told when the client has ended or is closed.
	owesHangup bool

	// header is the latest request's. If that is waiting, nothing starts after it.
	header     wire.Header
	rule       *rule
	amendments []func(kmsg.Response)
	waiting    bool

	produces produceQueue
	fetcher  fetcher
	pending  pendingReply

	sentBytes     int64
	opened        env.Time
	lastActive    env.Time
	nextComplaint env.Time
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
		c.arrived(m)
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
	if (c.closed || c.ended) && c.owesHangup {
		c.owesHangup = false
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
