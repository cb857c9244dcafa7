package zookeeper

import (
	"errors"
	"path"

	"odradek/checker"
	"odradek/node/env"
)

// partBytes is about what a read or a write takes besides its path and its data.
const partBytes = 48

var errSilence = errors.New("the server is silent")

type request struct {
	reads  []env.ZnodeRead
	writes []env.ZnodeWrite
	record *checker.Multi // nil for reads
	reply  env.ZooKeeperReply
}

func mustBeAbsolute(name string) {
	if !path.IsAbs(name) || path.Clean(name) != name {
		panic("zookeeper: " + name + " is not a path")
	}
}

func (s *session) Read(token env.Token, reads ...env.ZnodeRead) {
	s.library.Called("Read")
	for _, r := range reads {
		mustBeAbsolute(r.Path)
	}
	s.enqueue(&request{reads: reads, reply: env.ZooKeeperReply{Session: s, Token: token, Znodes: make([]env.Znode, len(reads))}})
}

func (s *session) Write(token env.Token, writes ...env.ZnodeWrite) {
	s.library.Called("Write")
	for _, w := range writes {
		mustBeAbsolute(w.Path)
	}
	s.enqueue(&request{writes: writes, record: s.ensemble.recordCall(writes), reply: env.ZooKeeperReply{Session: s, Token: token}})
}

func (s *session) enqueue(r *request) {
	if !s.closing && !s.ended {
		s.queue = append(s.queue, r)
		s.sendNext()
	}
}

func (s *session) sendNext() {
	switch {
	case !s.connected || s.sent:
	case len(s.queue) == 0:
		if s.closing {
			s.sendClose()
		}
	case s.queue[0].record != nil:
		s.sent = true
		s.sendWrite(s.queue[0])
	default:
		s.sent = true
		s.sendReads(s.queue[0], s.ensemble.random.Perm(len(s.queue[0].reads)))
	}
}

// sendReads sends some reads now and the rest later, so that they see different states.
func (s *session) sendReads(r *request, indexes []int) {
	c, random, count := s.connection, s.ensemble.random, len(indexes)
	if count > 1 && random.IntN(2) == 0 {
		count = 1 + random.IntN(count)
	}
	c.request(0, func() {
		c.read(r, indexes[:count], func() {
			if count < len(indexes) {
				s.sendReads(r, indexes[count:])
			} else {
				s.finish(nil, 0)
			}
		})
	})
}

func (s *session) sendWrite(r *request) {
	c, sizeBytes := s.connection, 0
	for _, w := range r.writes {
		sizeBytes += len(w.Path) + len(w.Data) + partBytes
	}
	r.record.Session = s.lease.id
	c.request(sizeBytes, func() {
		if !s.ensemble.sabotage(c, r) {
			c.write(r, func() {})
		}
	})
}

// finish answers the first request of the queue.
func (s *session) finish(err error, culprit int) {
	r := s.queue[0]
	s.queue, s.sent = s.queue[1:], false
	reply := r.reply
	if reply.Err, reply.Culprit = err, culprit; err != nil {
		reply.Znodes = nil
	}
	if r.record != nil {
		s.ensemble.recordReturn(r.record, err, culprit)
	}
	s.library.Mail(&reply)
	s.sendNext()
}
