package zookeeper

import (
	"errors"

	"odradek/checker"
	"odradek/node/env"
)

// History is every write as its client saw it. Of the log it tells only whether
// a write without an answer has landed, and when a session's znodes went.
func (e *Ensemble) History() (multis []checker.Multi) {
	for _, m := range e.history {
		multis = append(multis, *m)
	}
	return multis
}

func (e *Ensemble) stamp() checker.Time {
	e.clock++
	return e.clock
}

func (e *Ensemble) recordCall(writes []env.ZnodeWrite) *checker.Multi {
	m := &checker.Multi{Call: e.stamp()}
	for _, w := range writes {
		op := [...]checker.ZnodeOp{
			env.CreateZnode: checker.CreateZnode, env.CreateEphemeral: checker.CreateEphemeral,
			env.SetZnode: checker.SetZnode, env.DeleteZnode: checker.DeleteZnode, env.CheckZnode: checker.CheckZnode,
		}[w.Op]
		// The checker takes every path to start empty, and the root does not.
		if w.Path == "/" {
			return m
		}
		m.Writes = append(m.Writes, checker.ZnodeWrite{Op: op, Path: w.Path, Version: w.Version})
	}
	e.history = append(e.history, m)
	return m
}

func (e *Ensemble) recordReturn(m *checker.Multi, err error, culprit int) {
	m.Return = e.stamp()
	switch {
	case err == nil:
		m.Outcome = checker.Acknowledged
	case !errors.Is(err, env.ErrConnectionLoss) && culprit < len(m.Writes):
		m.Outcome, m.Culprit, m.Refusal = checker.Failed, culprit, refusal(m.Writes[culprit].Op, err)
	}
}

func refusal(op checker.ZnodeOp, err error) checker.Refusal {
	switch {
	case errors.Is(err, env.ErrZnodeExists):
		return checker.ZnodeExists
	case errors.Is(err, env.ErrBadVersion):
		return checker.BadVersion
	case errors.Is(err, env.ErrNoZnode) && op != checker.CreateZnode && op != checker.CreateEphemeral:
		return checker.NoZnode
	}
	return checker.OtherRefusal
}

func (e *Ensemble) recordReaping(session int64, name string) {
	now := e.stamp()
	e.history = append(e.history, &checker.Multi{
		Session: session, Call: now, Return: now, Outcome: checker.Acknowledged,
		Writes: []checker.ZnodeWrite{{Op: checker.ReapZnode, Path: name, Version: env.AnyVersion}},
	})
}
