package workload

import (
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// The admin creates the topics that do not churn, then grows them, and lists
// all topics in between. It has one request open at a time.
type admin struct {
	*agent
	toCreate []plan.Topic
	toGrow   []client.Topic
	busy     bool
}

func (l *Workload) startAdmin() {
	a := &admin{toCreate: slices.DeleteFunc(slices.Clone(l.plan.Topics), func(t plan.Topic) bool { return t.Churn > 0 })}
	for _, t := range a.toCreate {
		for added := range t.Grow {
			a.toGrow = append(a.toGrow, client.Topic{Name: t.Name, Partitions: int32(t.Partitions + added + 1)})
		}
	}
	a.agent = l.newAgent("admin", l.plan.Admin, client.Options{}, a)
}

func (a *admin) act() {
	switch {
	case a.busy:
	case len(a.toCreate) > 0 && time.Duration(a.world.Now()) < a.toCreate[0].From:
		a.actSoon(a.toCreate[0].From - time.Duration(a.world.Now()))
	case len(a.toCreate) > 0:
		a.busy = true
		a.createTopic(a.toCreate[0], func(_ client.Topic, ok bool) {
			if a.busy = false; ok {
				a.toCreate = a.toCreate[1:]
				a.actSoon(0)
			}
		})
	case len(a.toGrow) > 0 && (a.winding || a.random.IntN(3) == 0):
		a.grow(a.toGrow[0])
	case !a.winding:
		a.busy = true
		a.listTopics(func([]client.Topic, error) { a.busy = false })
	}
}

func (a *admin) grow(t client.Topic) {
	a.busy = true
	acknowledge := a.beginChange(t, false)
	a.client.GrowTopic(t.Name, t.Partitions, func(err error) {
		a.busy = false
		if err == nil {
			acknowledge(t)
		} else if !errors.Is(err, kerr.InvalidPartitions) { // which says that an earlier attempt got through
			a.mayRetry("grow "+t.Name, err)
			return
		}
		a.toGrow = a.toGrow[1:]
		a.grown(t.Name, t.Partitions)
	})
}

func (a *admin) waiting() string {
	switch {
	case len(a.toCreate) > 0:
		return "the creation of " + a.toCreate[0].Name
	case len(a.toGrow) > 0:
		return "the growth of " + a.toGrow[0].Name
	}
	return ""
}
