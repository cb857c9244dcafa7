package zookeeper

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-zookeeper/zk"

	"odradek/node/env"
)

// libraryBufferBytes is what the library can encode. It may panic at more.
const libraryBufferBytes = 1536 << 10

var openToAll = zk.WorldACL(zk.PermAll)

// Write implements env.Session.
func (s *Session) Write(token env.Token, writes ...env.ZnodeWrite) {
	s.enqueue(func(conn *zk.Conn) {
		reply := &env.ZooKeeperReply{Token: token}
		defer s.reply(reply)
		requests, sizeBytes := encode(writes)
		if sizeBytes > libraryBufferBytes {
			s.hangUp(fmt.Errorf("a request of %d bytes is too long", sizeBytes)) // as the server would
			reply.Err = env.ErrConnectionLoss
			return
		}
		results, err := conn.Multi(requests...)
		if err == nil {
			return
		}
		path := "a multi"
		if i := slices.IndexFunc(results, func(r zk.MultiResponse) bool { return r.Error != nil }); i >= 0 && i < len(writes) {
			reply.Culprit, path = i, writes[i].Path
		}
		reply.Err = translate(err, path)
	})
}

// encode returns the library's requests, and the size of their frame.
func encode(writes []env.ZnodeWrite) (requests []any, sizeBytes int) {
	const frameBytes, writeBytes, dataBytes, aclBytes = 21, 17, 4, 27 // besides paths and data
	sizeBytes = frameBytes
	for _, w := range writes {
		sizeBytes += writeBytes + len(w.Path)
		switch w.Op {
		case env.CreateZnode, env.CreateEphemeral:
			create := &zk.CreateRequest{Path: w.Path, Data: w.Data, Acl: openToAll}
			if w.Op == env.CreateEphemeral {
				create.Flags = zk.FlagEphemeral
			}
			requests, sizeBytes = append(requests, create), sizeBytes+dataBytes+len(w.Data)+aclBytes
		case env.SetZnode:
			requests, sizeBytes = append(requests, &zk.SetDataRequest{Path: w.Path, Data: w.Data, Version: w.Version}), sizeBytes+dataBytes+len(w.Data)
		case env.DeleteZnode:
			requests = append(requests, &zk.DeleteRequest{Path: w.Path, Version: w.Version})
		case env.CheckZnode:
			requests = append(requests, &zk.CheckVersionRequest{Path: w.Path, Version: w.Version})
		default:
			panic(fmt.Sprintf("a write of %s has the op %d", w.Path, w.Op))
		}
	}
	return requests, sizeBytes
}

func (s *Session) hangUp(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil {
		s.link.fail(err)
	}
}

func (s *Session) reply(reply *env.ZooKeeperReply) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply.Session = s
	s.mail(reply)
}

// translate gives an error the identity that package env promises.
func translate(err error, path string) error {
	is := func(known ...error) bool {
		return slices.ContainsFunc(known, func(target error) bool { return errors.Is(err, target) })
	}
	switch {
	case is(zk.ErrNoNode):
		return env.ErrNoZnode
	case is(zk.ErrNodeExists):
		return env.ErrZnodeExists
	case is(zk.ErrBadVersion):
		return env.ErrBadVersion
	case is(zk.ErrNotEmpty):
		return env.ErrNotEmpty
	case is(zk.ErrConnectionClosed, zk.ErrNoServer, zk.ErrClosing, zk.ErrSessionExpired, zk.ErrSessionMoved, zk.ErrShortBuffer):
		return env.ErrConnectionLoss
	case is(zk.ErrNoAuth):
		return fmt.Errorf("%s: ZooKeeper's ACLs forbid it", path)
	}
	return fmt.Errorf("%s: %w", path, err)
}
