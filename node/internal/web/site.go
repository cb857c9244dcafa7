package web

import (
	"slices"

	"odradek/node/env"
	"odradek/node/internal/acl"
	"odradek/node/internal/auth"
	"odradek/node/internal/http1"
	"odradek/node/internal/metadata"
)

// A Site is what a listener serves. It is immutable.
type Site struct {
	// Routes are tried in their order.
	Routes []Route
	// Home is the root that a browser gets for /.
	Home string

	Warden   env.Address
	OwnUsers auth.Users
	// Current reports whether an image has the cluster's users and ACLs.
	Current func(*metadata.Image) bool
}

// A Route is a family of paths, and the machine that answers for them.
type Route struct {
	// Roots are the first segments of its paths. That of / is empty.
	Roots []string
	// Public lets anybody in, also while the node is starting.
	Public       bool
	MaxBodyBytes int
	// Handler is mailed each [*Call].
	Handler env.Address
}

func (s *Site) route(path []string) *Route {
	root := ""
	if len(path) > 0 {
		root = path[0]
	}
	if i := slices.IndexFunc(s.Routes, func(r Route) bool { return slices.Contains(r.Roots, root) }); i >= 0 {
		return &s.Routes[i]
	}
	return nil
}

// Serve is what the listener does with a connection.
func (s *Site) Serve(e *env.Env, conn env.Conn) env.Machine {
	return &connection{env: e, site: s, conn: conn, deadline: env.Never}
}

// A Call is a request that a connection lends to a handler, which answers it once, by the deadline.
// A HEAD arrives as a GET.
type Call struct {
	Request  *http1.Request
	Deadline env.Time

	from     env.Address
	judge    acl.Judge
	denial   *denial // the last
	response http1.Response
}

type denial struct {
	op   acl.Operation
	kind acl.Kind
	name string
}

// Subject implements env.Message.
func (*Call) Subject() string { return "http" }

// Answer gives the call back.
func (c *Call) Answer(mail env.Mail, response http1.Response) {
	c.response = response
	mail.Send(c.from, c)
}

// Sees reports whether the sender has a right. It is for what is left out of a listing, which is no denial.
func (c *Call) Sees(op acl.Operation, kind acl.Kind, name string) bool {
	return c.judge.May(op, kind, name)
}

// SeesGroup is Sees for describing a group.
func (c *Call) SeesGroup(id string) bool { return c.Sees(acl.Describe, acl.Group, id) }

// Need returns nil, or a denial, which is logged too. It names the right, and not whether the resource exists.
func (c *Call) Need(op acl.Operation, kind acl.Kind, name string) *http1.Error {
	if c.Sees(op, kind, name) {
		return nil
	}
	c.denial = &denial{op, kind, name}
	return http1.Errorf(40301, "Authorization failed: %.200s lacks %v on %v:%.200s.", c.judge.Principal, op, kind, name)
}

// User is the sender.
func (c *Call) User() acl.Subject { return c.judge.Subject }

// Relay puts another request of the same sender to another handler. It returns the call that will come back, with its [Call.Response].
func (c *Call) Relay(mail env.Mail, to env.Address, request *http1.Request) *Call {
	relayed := &Call{Request: request, Deadline: c.Deadline, from: mail.Self(), judge: c.judge}
	mail.Send(to, relayed)
	return relayed
}

// Response is the answer.
func (c *Call) Response() http1.Response { return c.response }
