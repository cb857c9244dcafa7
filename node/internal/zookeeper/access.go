package zookeeper

import (
	"crypto/sha256"
	"fmt"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
)

// Each of these has a znode for an entity, which holds its record.
const (
	aclsPath   = "/odradek/acls"
	usersPath  = "/odradek/users"
	quotasPath = "/odradek/quotas"
)

var accessPaths = []string{aclsPath, usersPath, quotasPath}

// An entity is what a record of ACLs, of a user or of a quota is about.
type entity struct {
	path string
	// exists is for an image before the record, and remains for one after it.
	exists, remains bool
}

// entityOf returns no path for a record of another kind. A znode is named by a hash, since
// names are any text, and ZooKeeper must list them all in one reply.
func entityOf(image *metadata.Image, r metadata.Record) entity {
	hashed := func(parent, key string) string {
		sum := sha256.Sum256([]byte(key))
		return child(parent, kafka.UUID(sum[:]).String())
	}
	switch {
	case r.ACL != nil && r.ACL.Check() == nil:
		return entity{hashed(aclsPath, fmt.Sprintf("%d,%d,%s", r.ACL.Kind, r.ACL.Type(), r.ACL.Name)), image.ACLs.Entries(r.ACL.Pattern) != nil, len(r.ACL.Entries) > 0}
	case r.User != nil:
		return entity{hashed(usersPath, r.User.Name), image.Users.Get(r.User.Name) != nil, len(r.User.Credentials) > 0}
	case r.Quota != nil:
		return entity{hashed(quotasPath, r.Quota.Key()), image.Quotas.Rates(r.Quota.Entity) != nil, len(r.Quota.Rates) > 0}
	}
	return entity{}
}

func (s *scribe) accessWrites(r metadata.Record) []env.ZnodeWrite {
	switch e := entityOf(s.image, r); {
	case e.remains:
		return []env.ZnodeWrite{put(e.exists, e.path, marshal(r))}
	case e.exists:
		return []env.ZnodeWrite{remove(e.path)}
	}
	return nil
}

// access gives a tree the parents that the release which founded it did not have. It takes
// all three or none for that: one alone was deleted, and may have had an ACL that denies.
func (f *finding) access() error {
	founded := f.tree[aclsPath].Exists || f.tree[usersPath].Exists || f.tree[quotasPath].Exists
	var creations []env.ZnodeWrite
	for _, parent := range accessPaths {
		if !founded {
			creations = append(creations, create(parent, nil))
		} else if !f.tree[parent].Exists {
			return missing(parent)
		}
		for _, name := range f.tree[parent].Children {
			if err := f.entity(child(parent, name)); err != nil {
				return err
			}
		}
	}
	if !founded {
		f.sweeping = append(f.sweeping, step{writes: creations})
	}
	return nil
}

func (f *finding) entity(path string) error {
	r, err := get[metadata.Record](f.tree, path)
	if err != nil {
		return err
	}
	r = metadata.Record{ACL: r.ACL, User: r.User, Quota: r.Quota}
	if e := entityOf(f.Image, r); e.path != path || !e.remains {
		return damaged(path, "it holds nothing, or what belongs elsewhere")
	}
	if err := f.Apply(r); err != nil {
		return damaged(path, "%v", err)
	}
	return nil
}
