package zookeeper

import (
	"errors"
	"path"
	"slices"

	"odradek/node/env"
)

var errEphemeralParent = errors.New("an ephemeral znode cannot have children")

// A Change replaces one znode. Before is nil for a creation, and After for a deletion. Neither lists children.
type Change struct {
	Path          string
	Before, After *env.Znode
}

// A Tree is the znodes at one point of the log.
type Tree struct {
	znodes   map[string]*env.Znode
	children map[string][]string
}

func newTree() *Tree {
	t := &Tree{znodes: map[string]*env.Znode{"/": {Exists: true}}, children: map[string][]string{}}
	t.put("/zookeeper", &env.Znode{Exists: true})
	return t
}

// Get returns a znode, which must not be changed, or nil.
func (t *Tree) Get(name string) *env.Znode { return t.znodes[name] }

// Children is sorted, and valid until the next write.
func (t *Tree) Children(name string) []string { return t.children[name] }

func (t *Tree) read(r env.ZnodeRead) env.Znode {
	if t.znodes[r.Path] == nil {
		return env.Znode{}
	}
	z := *t.znodes[r.Path]
	if z.Data = slices.Clone(z.Data); r.Children {
		z.Data, z.Children = nil, slices.Clone(t.children[r.Path])
	}
	return z
}

// put replaces a znode, or with nil removes it.
func (t *Tree) put(name string, z *env.Znode) {
	parent, base := path.Dir(name), path.Base(name)
	at, listed := slices.BinarySearch(t.children[parent], base)
	if z == nil {
		delete(t.znodes, name)
		t.children[parent] = slices.Delete(t.children[parent], at, at+1)
	} else if t.znodes[name] = z; !listed && name != "/" {
		t.children[parent] = slices.Insert(t.children[parent], at, base)
	}
}

// multi makes all the writes, or else none and says which is at fault.
func (t *Tree) multi(writes []env.ZnodeWrite, session, zxid int64) (changes []Change, culprit int, err error) {
	for i, w := range writes {
		before := t.znodes[w.Path]
		if err := t.refusal(w, before); err != nil {
			for _, c := range slices.Backward(changes) {
				t.put(c.Path, c.Before)
			}
			return nil, i, err
		}
		var after *env.Znode
		switch w.Op {
		case env.CheckZnode:
			continue
		case env.CreateZnode:
			after = &env.Znode{Exists: true, Data: w.Data, Created: zxid}
		case env.CreateEphemeral:
			after = &env.Znode{Exists: true, Data: w.Data, Created: zxid, Owner: session}
		case env.SetZnode:
			after = &env.Znode{Exists: true, Data: w.Data, Created: before.Created, Owner: before.Owner, Version: before.Version + 1}
		case env.DeleteZnode:
		}
		t.put(w.Path, after)
		changes = append(changes, Change{w.Path, before, after})
	}
	return changes, 0, nil
}

func (t *Tree) refusal(w env.ZnodeWrite, z *env.Znode) error {
	if w.Op == env.CreateZnode || w.Op == env.CreateEphemeral {
		switch parent := t.znodes[path.Dir(w.Path)]; {
		case parent == nil:
			return env.ErrNoZnode
		case z != nil:
			return env.ErrZnodeExists
		case parent.Owner != 0:
			return errEphemeralParent
		}
		return nil
	}
	switch {
	case z == nil:
		return env.ErrNoZnode
	case w.Version != env.AnyVersion && w.Version != z.Version:
		return env.ErrBadVersion
	case w.Op == env.DeleteZnode && len(t.children[w.Path]) > 0:
		return env.ErrNotEmpty
	}
	return nil
}

// A watch is a wish to hear of a change. Reads that ask for the same share one.
type watch struct {
	env.ZnodeRead
	missing bool // the read found no znode
}

func (w *watch) outdatedBy(c Change) bool {
	if w.Children {
		return c.Path == w.Path && c.After == nil || (c.Before == nil || c.After == nil) && path.Dir(c.Path) == w.Path
	}
	return c.Path == w.Path
}
