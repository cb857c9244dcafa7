package zookeeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"odradek/node/env"
)

// A request is reads or a multi, with paths below the chroot. What takes its reply
// may set the next.
type request struct {
	reads  []env.ZnodeRead
	found  func([]env.Znode) error
	writes []env.ZnodeWrite
	ended  func(outcome) error
	sent   bool
}

// An outcome is how a multi has ended.
type outcome struct {
	err     error
	culprit string // the path that was refused
}

func (o outcome) unknown() bool { return errors.Is(o.err, env.ErrConnectionLoss) }

// refusal is the error of a multi that has failed for good.
func (o outcome) refusal() error { return fmt.Errorf("cannot write %s: %w", o.culprit, o.err) }

// raced returns nil if the multi has only lost a race or its connection, so that
// reading will tell what to do.
func (o outcome) raced(expected ...error) error {
	if o.err == nil || o.unknown() || slices.ContainsFunc(expected, func(e error) bool { return errors.Is(o.err, e) }) {
		return nil
	}
	return o.refusal()
}

func read(found func([]env.Znode) error, reads ...env.ZnodeRead) *request {
	return &request{reads: reads, found: found}
}

func write(ended func(outcome) error, writes ...env.ZnodeWrite) *request {
	return &request{writes: writes, ended: ended}
}

func create(path string, data []byte) env.ZnodeWrite {
	return env.ZnodeWrite{Op: env.CreateZnode, Path: path, Data: data}
}

func set(path string, data []byte) env.ZnodeWrite {
	return env.ZnodeWrite{Op: env.SetZnode, Path: path, Data: data, Version: env.AnyVersion}
}

func remove(path string) env.ZnodeWrite {
	return env.ZnodeWrite{Op: env.DeleteZnode, Path: path, Version: env.AnyVersion}
}

// absolute takes a path below the chroot, or one that starts with [above].
func (s *Store) absolute(path string) string {
	if path != "" && path[0] == above {
		return path[1:]
	}
	return cmp.Or(s.settings.ZooKeeper.Chroot+path, "/")
}

// above marks the path of a parent of the chroot.
const above = '^'

func (s *Store) send() {
	r := s.request
	if r == nil || r.sent {
		return
	}
	r.sent = true
	s.token++
	if r.found != nil {
		reads := slices.Clone(r.reads)
		for i := range reads {
			reads[i].Path = s.absolute(reads[i].Path)
		}
		s.link.Read(s.token, reads...)
		return
	}
	writes := slices.Clone(r.writes)
	for i := range writes {
		writes[i].Path = s.absolute(writes[i].Path)
	}
	s.link.Write(s.token, writes...)
}

// answered repeats reads that have lost their connection, and never a write.
func (s *Store) answered(reply *env.ZooKeeperReply) error {
	r, result := s.request, outcome{err: reply.Err}
	if s.request = nil; result.unknown() {
		s.resumeAt = s.env.Clock.Now().Add(lossPause)
	}
	switch {
	case r.found == nil:
		result.culprit = r.writes[min(max(reply.Culprit, 0), len(r.writes)-1)].Path
		return r.ended(result)
	case result.unknown():
		s.request, r.sent = r, false
		return nil
	case reply.Err != nil:
		return fmt.Errorf("cannot read %s or its neighbours: %w", s.absolute(r.reads[0].Path), reply.Err)
	}
	return r.found(reply.Znodes)
}
