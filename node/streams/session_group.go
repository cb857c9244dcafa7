package streams

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/streams/internal/state"
)

// cleanupDelay is how long the state of a task that has moved is kept, in case it comes back.
const cleanupDelay = 10 * time.Minute

type taskID struct {
	part  int
	index int32
}

func (t *task) id() taskID { return taskID{t.part.number, t.index} }

func (s *session) join(l *layout) {
	s.layout, s.outbox = l, newOutbox(l, s.config.BatchBytes, s.send)
	options := client.GroupOptions{
		Group: s.config.ApplicationID, InstanceID: s.config.InstanceID, Tag: s.config.Address, Protocol: client.Cooperative,
		SessionTimeout: s.config.SessionTimeout, HeartbeatInterval: min(s.config.SessionTimeout/5, time.Second),
		// Before it joins, an instance only has to commit.
		RebalanceTimeout: s.config.SessionTimeout + s.config.TransactionTimeout,
		Rejoining:        func(proceed func()) { s.rebalancing, s.proceed, s.stirred = true, proceed, true },
	}
	for _, p := range s.topology.parts {
		bundle := client.Bundle{Partitions: l.sizes[p.number]}
		for _, source := range p.sources {
			bundle.Topics = append(bundle.Topics, source.topic(l.application))
		}
		options.Bundles = append(options.Bundles, bundle)
	}
	s.member = s.client.Join(options, listener{s})
	if s.config.Guarantee == ExactlyOnce || len(s.topology.stores) > 0 {
		s.transactor = s.client.NewTransactor(client.TransactorOptions{ID: s.transactionalID, Timeout: s.config.TransactionTimeout})
		s.begin()
	}
}

// A listener is a session as its member sees it.
type listener struct{ *session }

// leads returns the part whose bundle a topic is the first of, or nil.
func (s *session) leads(topic string) *part {
	for _, p := range s.topology.parts {
		if p.sources[0].topic(s.layout.application) == topic {
			return p
		}
	}
	return nil
}

func (s listener) Assigned(added []client.Partition) {
	s.announced, s.rebalancing, s.stirred = true, false, true
	for _, partition := range added {
		p := s.leads(partition.Topic)
		switch known := s.layout.topics[partition.Topic].Partitions > 0; {
		case s.ended || known && p == nil:
		case !known:
			s.end(ending{fmt.Errorf("it is given %q, which it does not read: another instance of the application has another topology", partition.Topic), true})
		case partition.Index < 0 || partition.Index >= s.layout.sizes[p.number]:
			s.end(ending{cause: fmt.Errorf("it is given partition %d of %s, which it has not heard of", partition.Index, partition.Topic)})
		default:
			s.tasks = append(s.tasks, newTask(&s.host, s.layout, s.outbox, p, partition.Index))
		}
	}
	if len(added) > 0 && !s.ended {
		s.log.Info("assigned", "tasks", fmt.Sprint(s.tasks))
	}
}

// Revoked has nothing to commit: that was done before the rebalance.
func (s listener) Revoked(partitions []client.Partition, release func()) {
	s.tasks = slices.DeleteFunc(s.tasks, func(t *task) bool {
		if slices.ContainsFunc(partitions, func(p client.Partition) bool { return p.Index == t.index && s.leads(p.Topic) == t.part }) {
			s.closeTask(t)
		}
		return t.phase == closed
	})
	release()
}

func (s listener) Lost([]client.Partition) {
	s.end(ending{cause: errors.New("the group has gone on without this instance")})
}

func (s listener) Ended(err error) {
	if s.member = nil; err == nil {
		return
	}
	// The loss of its partitions came first, and has ended the session for a lesser reason.
	if s.fail("the group", err); errors.Is(err, kerr.FencedInstanceID) {
		s.ending = ending{fmt.Errorf("another instance has taken the InstanceID %q: %w", s.config.InstanceID, err), true}
	}
}

func (s *session) closeTask(t *task) {
	t.phase, s.unusedSince[t.id()] = closed, s.clock.Now()
	for _, in := range t.inputs {
		s.client.StopFetching(in.partition)
	}
	for _, store := range t.stores {
		s.client.StopFetching(store.changelog)
	}
}

// tidy frees the shelves of tasks that are elsewhere, and what has been consumed of the repartition topics.
func (s *session) tidy() {
	for _, plan := range s.topology.parts {
		for index := range s.layout.sizes[plan.number] {
			id := taskID{plan.number, index}
			if since := max(s.unusedSince[id], s.startedAt); since.Add(cleanupDelay) > s.clock.Now() || slices.ContainsFunc(s.tasks, func(t *task) bool { return t.id() == id }) {
				continue
			}
			s.unusedSince[id] = env.Never
			for _, store := range plan.stores {
				state.New(s.shelf(store, index), func(err error) { s.end(ending{err, true}) }).Clear()
			}
		}
	}
	for _, t := range s.tasks {
		for _, in := range t.inputs {
			if before := in.committed; in.source.writer != nil && before > in.purged {
				s.client.DeleteRecords(in.partition, before, func(err error) {
					if err == nil {
						in.purged = before
					} else if isFatal(err) {
						s.survey.complain(s, fmt.Errorf("deleting what was consumed of %s: %w", in.partition.Topic, err))
					}
				})
			}
		}
		s.reportStall(t)
	}
}
