package metadata

import (
	"odradek/node/internal/acl"
	"odradek/node/internal/auth"
	"odradek/node/internal/quota"
)

// Access is who may use the cluster, for what, and how much.
type Access struct {
	ACLs   *acl.Table
	Users  auth.Users
	Quotas quota.Table
}

func noAccess() Access { return Access{ACLs: &acl.Table{}} }

// apply takes a record of any of its three kinds.
func (a *Access) apply(r Record) error {
	switch {
	case r.ACL != nil:
		if err := r.ACL.Check(); err != nil {
			return err
		}
		a.ACLs = a.ACLs.With(r.ACL)
	case r.User != nil:
		if err := r.User.Check(); err != nil {
			return err
		}
		a.Users = a.Users.With(r.User.Name, r.User, len(r.User.Credentials) > 0)
	case r.Quota != nil:
		a.Quotas = a.Quotas.With(r.Quota)
	}
	return nil
}

// records returns those that make it.
func (a *Access) records() (all []Record) {
	for l := range a.ACLs.Lists() {
		all = append(all, Record{ACL: l})
	}
	for u := range a.Users.Values() {
		all = append(all, Record{User: u})
	}
	for q := range a.Quotas.Quotas() {
		all = append(all, Record{Quota: q})
	}
	return all
}
