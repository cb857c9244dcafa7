package web

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/acl"
	"odradek/node/internal/http1"
	"odradek/node/internal/metadata"
	"odradek/node/internal/warden"
)

// How long a client may take.
const (
	idleTime     = 2 * time.Minute  // between two requests
	transferTime = 30 * time.Second // for its first byte, and for a head, a body or a response
	drainTime    = 2 * time.Second  // to notice a refusal
)

const (
	// maxDrainBytes is how much of a refused request is read and dropped.
	maxDrainBytes = 8 << 20
	// complaintInterval limits the refusals that one connection adds to the log.
	complaintInterval = time.Second
)

// A phase is what a connection waits for.
type phase int

const (
	away     phase = iota // the warden or a handler
	resting               // its turn: the rate of new connections, or others that have work
	idle                  // a request
	inHead                // the rest of its head
	stalling              // the end of a failed login's delay
	inBody                // the rest of its body
	sending               // the client to take the response
	draining              // the client to hang up. To close on unread bytes would reset the stream, and lose the response.
	closed
)

// A connection is the machine of one client's socket.
type connection struct {
	env  *env.Env
	site *Site
	conn env.Conn
	in   http1.Reader

	phase    phase
	deadline env.Time
	served   bool // it has had a response
	login    login
	exchange

	drainedBytes  int
	nextComplaint env.Time
}

// An exchange is what is known of the current request.
type exchange struct {
	head      *http1.Head
	request   *http1.Request
	route     *Route
	headOnly  bool // its method was HEAD
	principal string
	whole     bool         // all of it has been read
	refusal   *http1.Error // while stalling
}

func (c *connection) image() *metadata.Image { return c.env.Mail.Posted().(*metadata.Image) }

func (c *connection) host() string {
	remote := c.conn.Remote()
	return config.CanonicalHost(remote[:max(strings.LastIndexByte(remote, ':'), 0)])
}

func (c *connection) enter(p phase, patience time.Duration) {
	c.phase, c.deadline = p, c.env.Clock.Now().Add(patience)
}

func (c *connection) await(from env.Address, m env.Message) {
	c.phase, c.deadline = away, env.Never
	c.env.Mail.Send(from, m)
}

func (c *connection) Step(event *env.Event) {
	switch event.Kind {
	case env.Start:
		c.await(c.site.Warden, &warden.Arrival{From: c.env.Mail.Self(), Listener: config.HTTPGuard, Host: c.host(), Waits: true})
	case env.Mailed:
		c.receive(event.Message)
	case env.Timer:
		c.expire()
	case env.Readable, env.Drained, env.Synced, env.Stop: // Flush tries the socket
	}
}

func (c *connection) receive(message env.Message) {
	switch m := message.(type) {
	case *warden.Arrival:
		if c.phase, c.deadline = resting, m.Until; m.Refused {
			c.close()
		}
	case *warden.KeysWanted:
		c.keysBack(m)
	case *Call:
		if d := m.denial; d != nil {
			c.complain("denied", "principal", clip(c.principal), "operation", d.op.String(), "resource", d.kind.String()+":"+clip(d.name))
		}
		c.respond(m.response)
	}
}

func (c *connection) expire() {
	switch {
	case c.env.Clock.Now() < c.deadline:
	case c.phase == resting && c.served:
		c.enter(idle, idleTime)
	case c.phase == resting:
		c.enter(idle, transferTime)
	case c.phase == stalling:
		c.refuse(c.refusal)
	case c.phase == inHead || c.phase == inBody:
		c.refuse(http1.Errorf(408, "The request has not arrived within %v.", transferTime))
	default:
		c.close()
	}
}

func (c *connection) Deadline() env.Time { return c.deadline }

func (c *connection) Flush() {
	for c.advance() {
	}
}

// advance reports whether it has got any further.
func (c *connection) advance() bool {
	switch c.phase {
	case idle:
		if c.in.Idle() {
			return c.fill()
		}
		c.enter(inHead, transferTime)
		return true
	case inHead:
		return c.readHead() || c.fill()
	case inBody:
		return c.readBody() || c.fill()
	case sending:
		if c.conn.Unsent() == 0 {
			c.exchange, c.served = exchange{}, true
			c.enter(resting, 0)
		}
	case draining:
		return c.drain()
	case away, resting, stalling, closed:
	}
	return false
}

func (c *connection) fill() bool {
	progress, err := c.in.Fill(c.conn)
	if errors.Is(err, env.ErrHandshake) {
		c.complain("closing a connection", "error", err)
	}
	if err != nil {
		c.close()
	}
	return progress
}

func (c *connection) drain() bool {
	buffer := c.env.Memory.Buffer(32 << 10)
	defer buffer.Release()
	n, err := c.conn.Read(buffer.Bytes())
	if c.drainedBytes += n; err != nil || c.drainedBytes > maxDrainBytes {
		c.close()
	}
	return n > 0
}

func (c *connection) readHead() bool {
	var refusal *http1.Error
	if c.head, refusal = c.in.Head(); c.head != nil {
		c.request, refusal = c.head.Request()
	} else if refusal == nil {
		return false
	}
	if refusal == nil {
		refusal = c.direct()
	}
	if refusal != nil {
		c.refuse(refusal)
	} else {
		c.identify(nil)
	}
	return true
}

// direct finds the route of a well-formed head.
func (c *connection) direct() *http1.Error {
	image, r := c.image(), c.request
	if c.whole, c.headOnly = !c.head.HasBody(), r.Method == http1.MethodHead; c.headOnly {
		r.Method = http1.MethodGet
	}
	if refusal := cmp.Or(checkHost(r, image.Local.HTTP.Names), checkOrigin(r)); refusal != nil {
		c.complain("refused a request", "error", refusal.Message)
		return refusal
	}
	if len(r.Path) == 0 && r.Header.Has("Accept", "text/html") && r.Header.Get("Sec-Fetch-Mode")+r.Header.Get("Upgrade-Insecure-Requests") != "" {
		r.Path = []string{c.site.Home} // a browser, and not Java, whose default Accept is the same
	}
	switch c.route = c.site.route(r.Path); {
	case c.route == nil:
		return http1.Errorf(404, "This node has no such path.")
	case !c.route.Public && !c.site.Current(image):
		return http1.Errorf(503, "The node is starting.")
	}
	return nil
}

// admit lets the body come.
func (c *connection) admit(principal string) {
	c.principal = principal
	if c.enter(inBody, transferTime); !c.readBody() && c.request.Header.Has("Expect", "100-continue") {
		c.conn.Send(env.Span{Bytes: []byte("HTTP/1.1 100 Continue\r\n\r\n")})
	}
}

func (c *connection) readBody() bool {
	var refusal *http1.Error
	if c.request.Body, c.whole, refusal = c.in.Body(c.head, c.route.MaxBodyBytes); refusal != nil {
		c.refuse(refusal)
	} else if image := c.image(); c.whole {
		c.await(c.route.Handler, &Call{
			Request: c.request, Deadline: c.env.Clock.Now().Add(image.Local.HTTP.RequestTimeout), from: c.env.Mail.Self(),
			judge: acl.Judge{Subject: acl.Subject{Principal: c.principal, Host: c.host()}, Settings: &image.Local.Security, Table: image.ACLs},
		})
	}
	return c.phase != inBody
}

func (c *connection) refuse(why *http1.Error) {
	response := why.Response()
	if response.Status == 401 {
		response.Header = append(response.Header, challenges(c.image().Local.Security.Guards[config.HTTPGuard])...)
	}
	c.respond(response)
}

func (c *connection) respond(r http1.Response) {
	// An answer may hold a user's text, which no browser is to take for a page.
	r.Header = append(slices.Clip(r.Header), http1.Field{Name: "X-Content-Type-Options", Value: "nosniff"})
	if r.Header.Get("Cache-Control") == "" {
		r.Header = append(r.Header, http1.Field{Name: "Cache-Control", Value: "no-store"})
	}
	if !c.whole || c.head.Last {
		r.Header = append(r.Header, http1.Field{Name: "Connection", Value: "close"})
	}
	head := r.AppendHead(nil)
	if c.headOnly {
		r.Body = nil
	}
	switch c.conn.Send(env.Span{Bytes: head}, env.Span{Bytes: r.Body}); {
	case !c.whole:
		c.in = http1.Reader{}
		c.enter(draining, drainTime)
	case c.head.Last:
		c.close()
	default:
		c.enter(sending, transferTime)
	}
}

func (c *connection) close() {
	c.phase, c.deadline = closed, env.Never
	c.conn.Close()
	c.env.Mail.Send(c.site.Warden, warden.Departure{From: c.env.Mail.Self()})
	c.env.Process.Exit()
}

func (c *connection) complain(what string, details ...any) {
	if now := c.env.Clock.Now(); now >= c.nextComplaint {
		c.nextComplaint = now.Add(complaintInterval)
		c.env.Log.Warn(what, append([]any{"client", c.conn.Remote(), "listener", config.HTTPGuard}, details...)...)
	}
}

// clip bounds a client's text for the log.
func clip(text string) string {
	const most = 200
	return text[:min(len(text), most)]
}
