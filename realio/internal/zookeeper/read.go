package zookeeper

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-zookeeper/zk"

	"odradek/node/env"
)

// pipelineDepth is how many reads are under way at most. A server throttles all its clients at 1,000.
const pipelineDepth = 256

// Read implements env.Session.
func (s *Session) Read(token env.Token, reads ...env.ZnodeRead) {
	s.enqueue(func(conn *zk.Conn) {
		znodes := make([]env.Znode, len(reads))
		err := pipeline(len(reads), func(i int) (err error) {
			var w *watch
			if znodes[i], w, err = fetch(conn, reads[i]); w != nil {
				s.keep(reads[i], w)
			}
			return err
		})
		if err != nil {
			znodes = nil
		}
		s.reply(&env.ZooKeeperReply{Token: token, Err: err, Znodes: znodes})
	})
}

// pipeline does a count of things side by side, until one fails. The library has only calls that block.
func pipeline(count int, do func(int) error) error {
	var (
		group   sync.WaitGroup
		taken   atomic.Int64
		failure atomic.Pointer[error]
	)
	for range min(count, pipelineDepth) {
		group.Go(func() {
			for i := int(taken.Add(1)); i <= count && failure.Load() == nil; i = int(taken.Add(1)) {
				if err := do(i - 1); err != nil {
					failure.CompareAndSwap(nil, &err)
				}
			}
		})
	}
	if group.Wait(); failure.Load() != nil {
		return *failure.Load()
	}
	return nil
}

// fetch returns the watch too, if it has set one.
func fetch(conn *zk.Conn, read env.ZnodeRead) (z env.Znode, w *watch, err error) {
	var (
		stat  *zk.Stat
		fired <-chan zk.Event
	)
	switch {
	case read.Children && read.Watch:
		z.Children, stat, fired, err = conn.ChildrenW(read.Path)
	case read.Children:
		z.Children, stat, err = conn.Children(read.Path)
	case read.Watch:
		z.Data, stat, fired, err = getOrWatch(conn, read.Path)
	default:
		z.Data, stat, err = conn.Get(read.Path)
	}
	if fired != nil {
		w = &watch{fired: fired, replaced: make(chan struct{})}
	}
	if errors.Is(err, zk.ErrNoNode) {
		return env.Znode{}, w, nil
	} else if err != nil {
		return env.Znode{}, nil, translate(err, read.Path)
	}
	slices.Sort(z.Children)
	z.Exists, z.Version, z.Created, z.Owner = true, stat.Version, stat.Czxid, stat.EphemeralOwner
	if w != nil && read.Children {
		w.zxid = stat.Pzxid
	} else if w != nil {
		w.zxid = stat.Mzxid
	}
	return z, w, nil
}

// getOrWatch is GetW, but watches a missing znode too, which takes another kind of request.
func getOrWatch(conn *zk.Conn, path string) ([]byte, *zk.Stat, <-chan zk.Event, error) {
	for {
		data, stat, fired, err := conn.GetW(path)
		if !errors.Is(err, zk.ErrNoNode) {
			return data, stat, fired, err
		}
		exists, _, fired, err := conn.ExistsW(path)
		if err != nil {
			return nil, nil, nil, err
		} else if !exists {
			return nil, nil, fired, zk.ErrNoNode
		}
	}
}
