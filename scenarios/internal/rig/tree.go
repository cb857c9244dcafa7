package rig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"
)

// An operator looks at the tree and changes it, with none of Odradek's code.
type operator struct {
	mu   sync.Mutex
	conn *zk.Conn
}

func (o *operator) leave() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.conn != nil {
		o.conn.Close()
		o.conn = nil
	}
}

// operate runs do on a server that is up to date, and again if the connection is lost.
func (e *Ensemble) operate(do func(*zk.Conn) error) (outcome error) {
	o := &e.operator
	o.mu.Lock()
	defer o.mu.Unlock()
	err := Await(func() (err error) {
		if o.conn == nil {
			if o.conn, _, err = zk.Connect(strings.Split(e.Addresses(), ","), 20*time.Second, zk.WithLogger(log.New(io.Discard, "", 0))); err != nil {
				return err
			}
		}
		if _, err := o.conn.Sync("/"); err != nil {
			return err
		}
		if outcome = do(o.conn); errors.Is(outcome, zk.ErrConnectionClosed) {
			return outcome
		}
		return nil
	})
	return errors.Join(err, outcome)
}

// A Znode is what a [Tree] knows of one.
type Znode struct {
	Data    string
	Owner   int64 // the session, if it is ephemeral
	Changed int64 // the zxid
}

// A Tree is znodes by path. It is no snapshot: each was read at a time of its own.
type Tree map[string]Znode

// Tree reads all that is below root, and leaves root out of the paths.
func (e *Ensemble) Tree(root string) (Tree, error) {
	tree := Tree{}
	var walk func(*zk.Conn, string) error
	walk = func(conn *zk.Conn, at string) error {
		data, stat, err := conn.Get(path.Join("/", root, at))
		var children []string
		if err == nil && stat.NumChildren > 0 {
			children, _, err = conn.Children(path.Join("/", root, at))
		}
		if errors.Is(err, zk.ErrNoNode) {
			return nil
		} else if err == nil {
			tree[at] = Znode{string(data), stat.EphemeralOwner, stat.Mzxid}
		}
		for i := 0; err == nil && i < len(children); i++ {
			err = walk(conn, path.Join(at, children[i]))
		}
		return err
	}
	return tree, e.operate(func(conn *zk.Conn) error {
		clear(tree)
		return walk(conn, "/")
	})
}

// Children returns the names below a path, sorted.
func (t Tree) Children(parent string) (names []string) {
	for _, p := range slices.Sorted(maps.Keys(t)) {
		if p != "/" && path.Dir(p) == parent {
			names = append(names, path.Base(p))
		}
	}
	return names
}

// ReadJSON decodes one znode.
func (e *Ensemble) ReadJSON(znode string, into any) error {
	return e.operate(func(conn *zk.Conn) error {
		data, _, err := conn.Get(znode)
		if err != nil {
			return fmt.Errorf("%s: %w", znode, err)
		}
		return json.Unmarshal(data, into)
	})
}

// Create makes a znode, and those above it that are missing.
func (e *Ensemble) Create(znode, data string) error {
	return e.operate(func(conn *zk.Conn) error { return create(conn, znode, []byte(data)) })
}

func create(conn *zk.Conn, znode string, data []byte) error {
	_, err := conn.Create(znode, data, 0, zk.WorldACL(zk.PermAll))
	if errors.Is(err, zk.ErrNoNode) {
		return errors.Join(create(conn, path.Dir(znode), nil), create(conn, znode, data))
	}
	return err
}

// Delete removes a znode that has no children.
func (e *Ensemble) Delete(znode string) error {
	return e.operate(func(conn *zk.Conn) error { return conn.Delete(znode, -1) })
}
