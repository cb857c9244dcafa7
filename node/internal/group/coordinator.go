package group

import (
	"fmt"
	"math"
	"slices"

	"github.com/tidwall/btree"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/env"
	"odradek/node/internal/journal"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/record"
)

// maxNameBytes bounds the id of a group, a member or an instance, and the name of
// a protocol or a rack. They are repeated in many records.
const maxNameBytes = 4096

// A Coordinator is the groups of one partition, in one leader epoch.
type Coordinator struct {
	env      *env.Env
	settings *config.Groups
	image    *metadata.Image
	now      env.Time

	groups  btree.Map[string, *group]
	timers  journal.Timers[*group]
	pledges map[kafka.ProducerID][]pledge // of open transactions
	loading map[string]*stored            // nil once it is active
	sweep   sweep

	outcome  *journal.Outcome // of the step under way
	outcomes []*journal.Outcome
}

// A group has members of one protocol, or of neither if it only stores offsets.
type group struct {
	*Coordinator
	id string
	book
	classic  *classicGroup // exactly one of these two is set
	consumer *consumerGroup
}

// New returns a coordinator that takes [Coordinator.Replay] until [Coordinator.Activate].
func New(e *env.Env, settings *config.Groups) *Coordinator {
	return &Coordinator{env: e, settings: settings, loading: map[string]*stored{}, pledges: map[kafka.ProducerID][]pledge{}}
}

// Active reports whether it serves calls.
func (c *Coordinator) Active() bool { return c.loading == nil }

// Outcomes returns what has been decided since the last call, in order.
func (c *Coordinator) Outcomes() (all []*journal.Outcome) {
	all, c.outcomes = c.outcomes, nil
	return all
}

func (c *Coordinator) begin(image *metadata.Image, group string) {
	c.image, c.now, c.outcome = image, c.env.Clock.Now(), &journal.Outcome{Key: group}
	c.outcomes = append(c.outcomes, c.outcome)
}

func (c *Coordinator) write(key, value []byte) {
	c.outcome.Records.Add(record.Record{Timestamp: c.env.Clock.WallMs(), Key: key, Value: value})
}

func (c *Coordinator) reply(call *Call, resp kmsg.Response) {
	call.Response, c.outcome.Replies = resp, append(c.outcome.Replies, call)
}

func (c *Coordinator) refuse(call *Call, err *kafka.Error) {
	call.Refuse(err)
	c.reply(call, call.Response)
}

// Serve takes a *[Call]. A join or a sync may get its reply in a later outcome.
func (c *Coordinator) Serve(image *metadata.Image, asked journal.Reply) {
	call := asked.(*Call)
	c.begin(image, call.Group)
	if err := c.serve(call); err != nil {
		c.refuse(call, err)
	}
}

func (c *Coordinator) serve(call *Call) *kafka.Error {
	if len(call.Group) > maxNameBytes {
		return kafka.InvalidGroupID.Errorf("A group's id has at most %d bytes.", maxNameBytes)
	}
	g, _ := c.groups.Get(call.Group)
	switch req := call.Request.(type) {
	case *kmsg.JoinGroupRequest:
		return c.join(g, call, req)
	case *kmsg.SyncGroupRequest:
		return c.sync(g, call, req)
	case *kmsg.HeartbeatRequest:
		return c.heartbeat(g, call, req)
	case *kmsg.LeaveGroupRequest:
		return c.leave(g, call, req)
	case *kmsg.ConsumerGroupHeartbeatRequest:
		return c.consumerHeartbeat(g, call, req)
	case *kmsg.OffsetCommitRequest:
		return c.commit(g, call, req)
	case *kmsg.TxnOffsetCommitRequest:
		return c.commitInTransaction(g, call, req)
	case *kmsg.OffsetFetchRequest:
		return c.fetch(g, call, req)
	case *kmsg.OffsetDeleteRequest:
		return c.deleteOffsets(g, call, req)
	case *kmsg.DescribeGroupsRequest:
		return c.describeClassic(g, call, req)
	case *kmsg.ConsumerGroupDescribeRequest:
		return c.describeConsumer(g, call, req)
	case *kmsg.DeleteGroupsRequest:
		return c.deleteGroup(g, call)
	case *kmsg.ListGroupsRequest:
		c.reply(call, c.list(req))
	}
	return nil
}

func (c *Coordinator) newGroup(id string) *group {
	g := &group{Coordinator: c, id: id, book: newBook()}
	g.becomeClassic()
	c.groups.Set(id, g)
	return g
}

// newMemberID looks as Kafka's do.
func (c *Coordinator) newMemberID(prefix string) string {
	const maxPrefixBytes = 1024
	u := kafka.NewUUID(c.env.Random)
	return fmt.Sprintf("%s-%x-%x-%x-%x-%x", prefix[:min(len(prefix), maxPrefixBytes)], u[:4], u[4:6], u[6:8], u[8:10], u[10:])
}

func checkNames(names ...*string) *kafka.Error {
	if slices.ContainsFunc(names, func(name *string) bool { return name != nil && len(*name) > maxNameBytes }) {
		return kafka.InvalidRequest.Errorf("An id or a name has more than %d bytes.", maxNameBytes)
	}
	return nil
}

func (g *group) empty() bool {
	if g.classic != nil {
		return g.classic.state == empty
	}
	return g.consumer.members.Len() == 0
}

// wake has the group looked at by some time, which it returns.
func (g *group) wake(at env.Time) env.Time {
	g.timers.Set(g.id, g, at)
	return at
}

// Deadline is when [Coordinator.Expire] is next due.
func (c *Coordinator) Deadline() env.Time { return min(c.timers.Deadline(), c.sweep.at) }

// Expire acts on the deadlines that have passed.
func (c *Coordinator) Expire(image *metadata.Image) {
	now := c.env.Clock.Now()
	for g := range c.timers.Due(now) {
		if c.begin(image, g.id); g.classic != nil {
			g.classic.expire()
		} else {
			g.consumer.expire()
		}
	}
	if now >= c.sweep.at {
		c.sweepOffsets(image)
	}
}

// Close returns the calls that still wait for a rebalance.
func (c *Coordinator) Close() (waiting []journal.Reply) {
	for _, g := range c.groups.Values() {
		if g.classic != nil {
			for _, call := range g.classic.takeWaiting() {
				waiting = append(waiting, call)
			}
		}
	}
	return waiting
}

// next never makes an epoch negative, which has a meaning of its own.
func next(epoch int32) int32 { return epoch%math.MaxInt32 + 1 }
