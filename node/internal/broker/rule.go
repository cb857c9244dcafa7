package broker

import (
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/acl"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/wire"
)

// A rule is the rights that an API takes. Each operation is needed on every resource of
// its kind that a request names, and a part that lacks it is refused without the rest.
type rule struct {
	cluster, topics, groups, transactions acl.Operation
	// waiver is a right on the cluster that does in place of those.
	waiver acl.Operation
	// screen, if set, sees the request first. It may take parts out, leave amendments for
	// the response, or return that itself. It is not run for those who may do everything.
	screen func(*connection, kmsg.Request) kmsg.Response
	// public says that it takes none, on purpose.
	public bool
}

var (
	public    = rule{public: true}
	nodesOnly = rule{cluster: acl.ClusterAction}
)

// One connection adds at most maxDenials to the log in a denialWindow.
const (
	maxDenials   = 20
	denialWindow = 10 * time.Second
)

type denials struct {
	until  env.Time
	logged int
}

// loaded reports whether an image has all that was committed before this process started.
func (b *Broker) loaded(image *metadata.Image) bool {
	if b.shards != nil || !b.settings.IsBroker {
		return image.Position > 0
	}
	self := image.Broker(b.id)
	return self != nil && self.Incarnation == b.incarnation
}

// judge goes by the newest image, so an ACL counts no more once the node has seen its deletion.
func (c *connection) judge() *acl.Judge {
	j, image := &c.login.judge, c.image()
	if j.Table = nil; c.broker.loaded(image) {
		j.Table = image.ACLs
	}
	return j
}

// sees is for what is left out of a listing, which is no denial.
func (c *connection) sees(op acl.Operation, kind acl.Kind, name string) bool {
	if !c.broker.settings.Security.Authorizer {
		return true
	}
	j := c.judge()
	return j.May(op, kind, name) || c.rule.waiver != 0 && j.May(c.rule.waiver, acl.Cluster, acl.ClusterName)
}

// may logs a denial. No operation is always allowed.
func (c *connection) may(op acl.Operation, kind acl.Kind, name string) bool {
	if op == 0 || c.sees(op, kind, name) {
		return true
	}
	if now := c.env.Clock.Now(); now >= c.denials.until {
		c.denials = denials{until: now.Add(denialWindow)}
	}
	if c.denials.logged++; c.denials.logged <= maxDenials {
		c.logRequest("denied", &c.header, slog.String("principal", clip(c.login.judge.Principal)),
			slog.String("operation", op.String()), slog.String("resource", kind.String()+":"+clip(name)))
	}
	return false
}

func (c *connection) mayOnCluster(op acl.Operation) bool {
	return c.may(op, acl.Cluster, acl.ClusterName)
}
func (c *connection) mayTopic(name string) bool { return c.may(c.rule.topics, acl.Topic, name) }
func (c *connection) mayGroup(id string) bool   { return c.may(c.rule.groups, acl.Group, id) }
func (c *connection) mayTransact(id string) bool {
	return c.may(c.rule.transactions, acl.TransactionalID, id)
}

// mayReach leaves an id that the image does not know to be refused for that.
func (c *connection) mayReach(image *metadata.Image, topic wire.Topic, byID bool) bool {
	switch {
	case !c.broker.settings.Security.Authorizer:
		return true
	case !byID:
		return c.mayTopic(topic.Name)
	}
	t := image.TopicByID(topic.ID)
	return t == nil || c.mayTopic(t.Name)
}

// denied is what a client is told. It names the right, and not whether the resource exists.
func (c *connection) denied(op acl.Operation, kind acl.Kind) *kafka.Error {
	code := map[acl.Kind]kafka.Code{
		acl.Topic: kafka.TopicAuthorizationFailed, acl.Group: kafka.GroupAuthorizationFailed,
		acl.Cluster: kafka.ClusterAuthorizationFailed, acl.TransactionalID: kafka.TransactionalIDAuthorizationFailed,
	}[kind]
	return code.Errorf("Authorization failed: %s lacks %v on the %v.", clip(c.login.judge.Principal), op, kind)
}

// screen returns the response to a request that goes no further, or nil.
func (c *connection) screen(req kmsg.Request) kmsg.Response {
	switch {
	case c.login.judge.Unbound():
	case !c.mayOnCluster(c.rule.cluster):
		return refusal(req, c.denied(c.rule.cluster, acl.Cluster))
	case c.rule.screen != nil:
		return c.rule.screen(c, req)
	}
	return nil
}

func screened[Request kmsg.Request](screen func(*connection, Request) kmsg.Response) func(*connection, kmsg.Request) kmsg.Response {
	return func(c *connection, req kmsg.Request) kmsg.Response { return screen(c, req.(Request)) }
}

// amend has the response to the latest request changed before it leaves.
func amend[Response kmsg.Response](c *connection, change func(Response)) {
	c.amendments = append(c.amendments, func(resp kmsg.Response) { change(resp.(Response)) })
}

// withhold takes the rows that are not allowed out of a request, and returns them.
func withhold[Row any](rows *[]Row, allowed func(*Row) bool) (withheld []Row) {
	kept := (*rows)[:0]
	for _, row := range *rows {
		if allowed(&row) {
			kept = append(kept, row)
		} else {
			withheld = append(withheld, row)
		}
	}
	*rows = kept
	return withheld
}

// refuseLater adds the refusal of what was withheld from a request to the response to the rest.
func (c *connection) refuseLater(withheld kmsg.Request, err *kafka.Error) {
	amend(c, func(resp kmsg.Response) { addRows(resp, refusal(withheld, err)) })
}

// clip bounds a client's text for a log or a message.
func clip(text string) string {
	const most = 200
	return text[:min(len(text), most)]
}
