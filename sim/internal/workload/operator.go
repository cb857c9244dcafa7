package workload

import (
	"errors"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/checker"
	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// operatorAttempts is how often the operator asks before it gives an operation up.
const operatorAttempts = 6

// The operator makes the requests of a plan's steps. It also asks each new leader
// where its log ends, at the one time when that leader could be wrong.
type operator struct {
	*agent
	open int
}

func (l *Workload) startOperator() {
	l.operator = &operator{}
	l.operator.agent = l.newAgent("operator", plan.Client{Every: time.Hour, Timeout: l.plan.Admin.Timeout}, client.Options{}, l.operator)
	l.operator.scheduleReadBacks()
	// Connections that are open already win the race with a new leader's followers.
	for _, id := range l.plan.Brokers()[min(1, len(l.plan.Brokers())):] {
		l.operator.soon(func() {
			l.operator.client.Request(l.plan.Address(id), kmsg.NewPtrApiVersionsRequest(), func(kmsg.Response, error) {})
		})
	}
}

func (*operator) act() {}

func (o *operator) waiting() string {
	if o.open > 0 {
		return "the answers to its operations"
	}
	return ""
}

// Operate has the operator ask for what a step says.
func (l *Workload) Operate(s plan.Step) {
	l.operator.open++
	l.operator.soon(func() { l.operator.attempt(s, operatorAttempts) })
}

func (o *operator) attempt(s plan.Step, left int) {
	done := func(err error) {
		o.world.Tracef(o.host.Name, "%v: %v", s, err)
		refusal, refused := errors.AsType[*kerr.Error](err)
		switch {
		case refusal == kerr.UnknownServerError, refusal == kerr.UnsupportedVersion, refusal == kerr.InvalidRequest:
			o.fail("refused", "%v: %v", s, err)
		case err != nil && (!refused || refusal.Retriable && refusal != kerr.ElectionNotNeeded) && left > 1 && !o.winding:
			o.world.After(50*time.Millisecond, func() { o.soon(func() { o.attempt(s, left-1) }) })
		default:
			o.open--
		}
	}
	switch p := (client.Partition{Topic: s.Target.Topic, Index: s.Target.Index}); s.Kind {
	case plan.Elect:
		o.client.Elect(p, client.Preferred, done)
	case plan.ElectUnclean:
		o.oracle.AllowUncleanElection(p)
		o.client.Elect(p, client.Unclean, done)
	case plan.DeleteRecords:
		o.deleteRecords(p, s.Percent, done)
	case plan.SetMinISR:
		o.client.SetTopicSetting(p.Topic, "min.insync.replicas", strconv.Itoa(s.MinISR), done)
	default:
		o.client.Reassign(p, s.Replicas, done)
	}
}

// AskLeader has the operator ask one broker for the end of a log.
func (l *Workload) AskLeader(p client.Partition, leader int32) {
	if p.Topic == plan.OffsetsTopic && !l.winding {
		l.askCoordinator(p, leader)
		return
	}
	o := l.operator
	if l.winding || !l.plan.IsClients(p.Topic) || l.plan.Topic(p.Topic).Churn > 0 { // ListOffsets cannot tell the lives of a name apart
		return
	}
	o.soon(func() {
		row := kmsg.NewListOffsetsRequestTopicPartition()
		row.Partition, row.Timestamp = p.Index, client.Latest
		request := kmsg.NewPtrListOffsetsRequest()
		request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{row}}}
		call := o.Now()
		o.client.Request(l.plan.Address(leader), request, func(response kmsg.Response, err error) {
			if err == nil {
				row := response.(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0]
				o.recordEnd(p, call, client.Found{Offset: row.Offset, Broker: leader}, kerr.ErrorForCode(row.ErrorCode))
			}
		})
	})
}

// recordEnd records an answer to ListOffsets. Only one from the newest leader must be current,
// and a last stable offset may be short of the end.
func (a *agent) recordEnd(p client.Partition, call checker.Time, found client.Found, err error) {
	if errors.Is(err, kerr.OffsetNotAvailable) {
		a.oracle.Note(plan.OffsetNotAvailable, found.Broker)
	}
	if history := a.Partition(p); err == nil {
		a.world.Tracef(a.host.Name, "%s ends at %d, says node %d", history.Name, found.Offset, found.Broker)
		fresh := !a.options.ReadCommitted && a.oracle.LedSince(p, found.Broker, call)
		history.Latests = append(history.Latests, checker.Latest{Call: call, Return: a.Now(), End: found.Offset, Fresh: fresh})
	}
}
