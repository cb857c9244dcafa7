package broker

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/wire"
)

// A lookupErrand takes questions about partitions to their shard.
type lookupErrand struct {
	errand
	lookups    []lookup
	anyReplica bool // may answer, and not only the leader
}

func (*lookupErrand) Subject() string { return "lookup" }

type lookup struct {
	key          partitionKey
	currentEpoch kafka.LeaderEpoch
	question     question
}

// A question fills in its own row of a reply. It runs on the partition's shard.
type question interface {
	ask(*partition) error
	fail(kafka.Code)
}

// lookups sorts the questions of one request by shard.
type lookups struct {
	c          *connection
	image      *metadata.Image
	errands    []lookupErrand
	anyReplica bool
}

func (c *connection) newLookups() *lookups {
	return &lookups{c: c, image: c.image(), errands: make([]lookupErrand, len(c.broker.shards))}
}

func (l *lookups) add(topic string, partition, currentEpoch int32, q question) {
	to, code := l.c.broker.route(l.image, wire.Topic{Name: topic}, false, partition)
	if !l.c.mayTopic(topic) {
		code = kafka.TopicAuthorizationFailed
	}
	if code != kafka.None {
		q.fail(code)
		return
	}
	e := &l.errands[to.shard]
	e.lookups = append(e.lookups, lookup{to.key, kafka.LeaderEpoch(currentEpoch), q})
}

// answer sends the questions off, and replies with the response that they fill in.
func (l *lookups) answer(resp filledReply) {
	for shard := range l.errands {
		if e := &l.errands[shard]; len(e.lookups) > 0 {
			e.errand, e.anyReplica = errand{l.c.env.Mail.Self(), l.image}, l.anyReplica
			l.c.dispatch(shard, e)
		}
	}
	l.c.await(resp)
}

// A filledReply is whole once its errands are back.
type filledReply struct{ kmsg.Response }

func (r filledReply) finish(c *connection) { c.reply(r.Response) }
