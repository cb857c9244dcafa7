package zookeeper

import (
	"path"
	"slices"
	"strings"

	"odradek/node/env"
	"odradek/node/internal/frozen"
	"odradek/node/internal/metadata"
	"odradek/node/internal/quota"
)

// accessRoots are where Kafka keeps ACLs, users and quotas. They and all below them exist only while they are needed.
var accessRoots = []string{literalACLsPath, path.Dir(prefixedACLsPath), usersPath, clientsPath, addressesPath}

func isAccess(at string) bool {
	return slices.ContainsFunc(accessRoots, func(root string) bool { return at == root || strings.HasPrefix(at, root+"/") })
}

// A use is what a znode below the roots is there for.
type use uint8

const (
	absent use = iota
	parentOnly
	holder
)

// A shelf is those znodes, by path.
type shelf struct{ uses frozen.Map[use] }

func (s *shelf) mark(at string, u use) { s.uses = s.uses.With(at, u, u != absent) }

func (s *shelf) hasChildren(at string) bool {
	last, _, _ := s.uses.Floor(at + "/\xff")
	return strings.HasPrefix(last, at+"/")
}

// store returns the writes that give a znode its data, or with nil take that away.
func (s *shelf) store(at string, data []byte) (writes []env.ZnodeWrite) {
	switch exists := s.uses.Get(at) != absent; {
	case data != nil:
		writes = append(s.makeParents(at), put(exists, at, data))
		s.mark(at, holder)
	case exists && s.hasChildren(at):
		writes = append(writes, set(at, nil))
		s.mark(at, parentOnly)
	case exists:
		for s.mark(at, parentOnly); s.uses.Get(at) == parentOnly && !s.hasChildren(at); at = path.Dir(at) {
			writes = append(writes, remove(at))
			s.mark(at, absent)
		}
	}
	return writes
}

func (s *shelf) makeParents(at string) (writes []env.ZnodeWrite) {
	if parent := path.Dir(at); isAccess(parent) && s.uses.Get(parent) == absent {
		writes = append(s.makeParents(parent), create(parent, nil))
		s.mark(parent, parentOnly)
	}
	return writes
}

// accessWrites puts a user's credentials and its quota into one znode, as Kafka does.
func (s *scribe) accessWrites(r metadata.Record) []env.ZnodeWrite {
	switch {
	case r.ACL != nil:
		return s.shelf.store(aclPath(r.ACL.Pattern), encodeACLs(r.ACL))
	case r.User != nil:
		entity := quota.Entity{User: quota.Name{Text: r.User.Name}}
		return s.shelf.store(entityPath(entity), encodeEntity(r.User, s.image.Quotas.Rates(entity)))
	case r.Quota == nil:
		return nil
	case r.Quota.Entity == quota.Entity{User: r.Quota.User}:
		return s.shelf.store(entityPath(r.Quota.Entity), encodeEntity(s.image.Users.Get(r.Quota.User.Text), r.Quota.Rates))
	}
	return s.shelf.store(entityPath(r.Quota.Entity), encodeEntity(nil, r.Quota.Rates))
}

func (f *finding) access() error {
	for _, root := range accessRoots {
		if err := f.shelve(root); err != nil {
			return err
		}
	}
	return nil
}

// shelve passes over nothing that has data, since that might be an ACL which denies.
func (f *finding) shelve(at string) error {
	z := f.tree[at]
	if !z.Exists {
		return nil
	}
	if f.shelf.mark(at, parentOnly); len(z.Data) > 0 {
		f.shelf.mark(at, holder)
		records, err := decodeAccess(at, z.Data)
		for i := 0; i < len(records) && err == nil; i++ {
			err = f.Apply(records[i])
		}
		if err != nil {
			return damaged(at, "%v", err)
		}
	}
	for _, name := range z.Children {
		if err := f.shelve(child(at, name)); err != nil {
			return err
		}
	}
	return nil
}
