package oracle

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"odradek/node/client"
	"odradek/node/env"
	"odradek/node/view"
)

// A right is the history of an entry. Clients ask once for each, so it has one life.
type right struct {
	since   int64 // the lowest position at which a node has shown it, or 0
	deleted bool
	doomed  bool // somebody has asked for that
}

// A Sighting is what one broker has known of an entry, over all its lives.
type Sighting struct {
	Had, Gone bool
}

// Sighting returns what a broker has known.
func (o *Oracle) Sighting(node int32, e view.Entry) Sighting { return o.nodes[node-1].sightings[e] }

// InForce reports whether the newest metadata has an entry.
func (o *Oracle) InForce(e view.Entry) bool { return slices.Contains(o.newest.Access, e) }

// EverInForce reports whether any has had it.
func (o *Oracle) EverInForce(e view.Entry) bool { return o.rights[e] != nil }

// AllowRevocation says that an entry which has been in force may vanish from now on.
func (o *Oracle) AllowRevocation(e view.Entry) { o.rights[e].doomed = true }

// Peak is the highest end that a broker's log of a partition has ever had.
func (o *Oracle) Peak(wanted client.Partition, node int32) int64 {
	if p := o.find(wanted); p != nil {
		return p.replica(node).peak
	}
	return 0
}

func (o *Oracle) adoptAccess(was, is []view.Entry) {
	for _, e := range was {
		if g := o.rights[e]; !slices.Contains(is, e) {
			if g.deleted = true; !g.doomed {
				o.world.Fail("lost-right", "nobody deleted the %s of %s, but it is gone", e.Kind, e.Name)
			}
		}
	}
	for _, e := range is {
		if g := o.rights[e]; g == nil {
			o.rights[e] = &right{}
			o.OnGranted(e)
		} else if g.deleted {
			o.world.Fail("undead-right", "the %s of %s was asked for once and deleted, but is back", e.Kind, e.Name)
		}
	}
}

// seeAccess takes the image that the node's broker has put in force.
func (n *Node) seeAccess(image *view.Cluster) {
	for _, e := range image.Access {
		if g := n.rights[e]; g != nil && (g.since == 0 || image.Position < g.since) {
			g.since = image.Position
		}
		if !n.sightings[e].Had {
			n.sightings[e] = Sighting{Had: true, Gone: n.sightings[e].Gone}
		}
	}
	for _, e := range slices.SortedFunc(maps.Keys(n.rights), compareEntries) {
		if g, s := n.rights[e], n.sightings[e]; g.deleted && !s.Gone && g.since != 0 && g.since <= image.Position && !slices.Contains(image.Access, e) {
			n.sightings[e] = Sighting{Had: s.Had, Gone: true}
		}
	}
	n.OnSighting(n.id)
}

func compareEntries(a, b view.Entry) int {
	return cmp.Or(cmp.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
}

// putAccess takes a znode of ACLs, of a user or of a client id. The plans' names need no escaping.
func (t *tree) putAccess(name string, z *env.Znode) error {
	if delete(t.access, name); z == nil || len(z.Data) == 0 {
		return nil
	}
	stored, err := parse[struct {
		ACLs []struct{ Principal, PermissionType string }
	}](z)
	switch path.Dir(name) {
	case "/config/users":
		t.access[name] = []view.Entry{{Kind: view.Credential, Name: path.Base(name)}}
	case "/config/clients":
		t.access[name] = []view.Entry{{Kind: view.Quota, Name: path.Base(name)}}
	}
	for _, e := range stored.ACLs {
		kind := view.Allowance
		if e.PermissionType == "Deny" {
			kind = view.Denial
		}
		t.access[name] = append(t.access[name], view.Entry{Kind: kind, Name: e.Principal})
	}
	return err
}

func (t *tree) entries() (all []view.Entry) {
	for _, name := range slices.Sorted(maps.Keys(t.access)) {
		all = append(all, t.access[name]...)
	}
	slices.SortFunc(all, compareEntries)
	return slices.Compact(all)
}
