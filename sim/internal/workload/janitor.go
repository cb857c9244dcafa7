package workload

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// wrongDescription is the kind of failure in which an admin's question is answered with what never was so.
const wrongDescription = "wrong-description"

// The janitor does an operator's chores, one at a time, and judges each answer as it comes.
// It asks once: a chore that fails is left for another.
type janitor struct {
	*agent
	chores []func()
	open   int // requests
	turn   int // makes each value unique

	settings map[setting]*cell
	parked   cell
}

func (l *Workload) startJanitor(settings plan.Client) {
	j := &janitor{settings: map[setting]*cell{}}
	j.chores = []func(){j.changeSetting, j.askAmiss, j.listMoves}
	if len(l.plan.Members) > 0 {
		j.chores = append(j.chores, j.describeGroup, j.park, j.unpark, j.lookForParked)
	}
	if len(l.plan.Writers) > 0 {
		j.chores = append(j.chores, j.describeTransaction, j.listTransactions)
	}
	j.agent = l.newAgent("janitor", settings, client.Options{}, j)
}

func (j *janitor) act() {
	if j.open == 0 && !j.winding && len(j.steady) > 0 && j.oracle.TopicsKnown() {
		j.turn++
		oneOf(j, j.chores)()
	}
}

func (j *janitor) waiting() string {
	if j.open > 0 {
		return "the answer to a chore"
	}
	return ""
}

func oneOf[T any](j *janitor, options []T) T { return options[j.random.IntN(len(options))] }

// ask sends a request to a broker, and calls answered only if there is an answer.
func ask[R kmsg.Response](j *janitor, broker int32, request kmsg.Request, answered func(R)) {
	j.open++
	j.client.Request(j.plan.Address(broker), request, func(response kmsg.Response, err error) {
		if j.open--; err == nil {
			j.world.Tracef(j.host.Name, "node %d has answered %s", broker, kmsg.NameForKey(request.Key()))
			answered(response.(R))
		}
	})
}

// served reports whether an answer has no error. One that is neither expected nor passing fails the run.
func (j *janitor) served(what string, code int16, expected ...*kerr.Error) bool {
	if code != 0 && !slices.Contains(expected, kerr.TypedErrorForCode(code)) {
		j.mayRetry(what, kerr.ErrorForCode(code))
	}
	return code == 0
}

// withLeader does nothing while a partition has none.
func (j *janitor) withLeader(p client.Partition, do func(broker int32)) {
	if state, _ := j.oracle.State(p); state.Leader > 0 {
		do(state.Leader)
	}
}

// A cell is a value that only the janitor writes. The empty one is its absence.
type cell struct {
	acknowledged string
	refused      []string // since then; each may be stored all the same, but before the next write
	adrift       []string // each may land at any time
}

// write returns what to call once the write cannot be on its way any more.
func (c *cell) write(value string) (settle func(acknowledged bool)) {
	c.adrift = append(c.adrift, value)
	return func(acknowledged bool) {
		if c.adrift, c.refused = c.adrift[:len(c.adrift)-1], append(c.refused, value); acknowledged {
			c.acknowledged, c.refused = value, nil
		}
	}
}

func (c *cell) mayBe(value string) bool {
	return value == c.acknowledged || slices.Contains(c.refused, value) || slices.Contains(c.adrift, value)
}
