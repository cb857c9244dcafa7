package client

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/assignor"
	"odradek/node/internal/record"
)

const (
	// bundleStrategy keeps consumers that know nothing of bundles out of the group.
	bundleStrategy = "odradek-bundles"
	// bundleVersion is that of the user data in subscriptions and assignments.
	bundleVersion = 2
)

// A Bundle is topics that are read together: partition N of each goes to one member.
// That member is given all of them, also of a topic that has no such partition.
// Only members that have the same bundles as the group's leader are given any.
type Bundle struct {
	Topics     []string
	Partitions int32
}

// owners is an assignment's user data. It has a member's tag for each partition of each bundle.
type owners struct {
	Shape []byte     `json:"shape"`
	Tags  [][]string `json:"tags"`
}

// Owner returns the tag of the member to which the last rebalance has given a partition of a bundle.
func (m *Member) Owner(bundle int, index int32) string {
	if tags := m.owners.Tags; bundle < len(tags) && int(index) < len(tags[bundle]) {
		return tags[bundle][index]
	}
	return ""
}

func (c *classic) leadBundles(joined *kmsg.JoinGroupResponse) {
	switch s, err := newSharing(joined.Members, nil); {
	case err != nil:
		c.end(err)
	case joined.SkipAssignment: // KIP-814
		c.sync(nil)
	default:
		c.sync(s.assignBundles(c.options.Bundles, c.options.Protocol))
	}
}

// takeOwners judges an assignment. The return of a static member starts no
// rebalance, so it starts one itself if its bundles or its tag have changed meanwhile.
func (c *classic) takeOwners(userData []byte) {
	bundles := c.options.Bundles
	if len(bundles) == 0 {
		return
	}
	if c.owners = (owners{}); json.Unmarshal(userData, &c.owners) != nil || !bytes.Equal(c.owners.Shape, shapeOf(bundles)) {
		c.client.env.Log.Info("the group's leader reads other topics, so this member is given none until that has gone", "group", c.options.Group)
		c.owners, c.target = owners{}, nil
	}
	fits := slices.EqualFunc(c.owners.Tags, bundles, func(tags []string, b Bundle) bool { return len(tags) == int(b.Partitions) })
	for i, b := range bundles {
		fits = fits && !slices.ContainsFunc(c.target, func(p Partition) bool { return p.Topic == b.Topics[0] && c.Owner(i, p.Index) != c.options.Tag })
	}
	objects := !fits && !c.objected && c.options.InstanceID != ""
	c.rejoin, c.objected = c.rejoin || objects || len(except(c.owned, c.target)) > 0, true
}

// shapeOf leads a subscription's user data, which goes on with the member's tag.
func shapeOf(bundles []Bundle) []byte {
	var sum uint32
	for _, b := range bundles {
		sum = record.Checksum(sum, []byte(strings.Join(b.Topics, ",")+";"))
	}
	return binary.BigEndian.AppendUint32([]byte{bundleVersion}, sum)
}

// assignBundles gives nothing to a member with other bundles than the leader's, as during a rolling release.
func (s *sharing) assignBundles(bundles []Bundle, protocol GroupProtocol) []kmsg.SyncGroupRequestGroupAssignment {
	shape := shapeOf(bundles)
	var alike []int
	for i := range s.members {
		if bytes.HasPrefix(s.subscriptions[i].UserData, shape) {
			alike = append(alike, i)
		}
	}
	if alike == nil { // the coordinator has left out the leader itself
		bundles = nil
	}
	claims, units := s.claims(), make([]assignor.Topic, len(bundles))
	for i, b := range bundles {
		units[i].Subscribers = alike
		for index := range b.Partitions {
			owner, claimed := claims[Partition{Topic: b.Topics[0], Index: index}]
			if !claimed || !slices.Contains(alike, owner) {
				owner = assignor.Nobody
			}
			units[i].Owners = append(units[i].Owners, owner)
		}
	}
	assignor.Uniform(units, len(s.members))

	shares, table := make([][]Partition, len(s.members)), owners{shape, make([][]string, len(bundles))}
	for i, b := range bundles {
		for index, owner := range units[i].Owners {
			tag := s.subscriptions[owner].UserData
			table.Tags[i] = append(table.Tags[i], string(tag[len(shape):]))
			var partitions []Partition
			free := true // what moves goes to nobody, until its owner has let go of it
			for _, topic := range b.Topics {
				p := Partition{Topic: topic, Index: int32(index)}
				last, claimed := claims[p]
				partitions, free = append(partitions, p), free && (!claimed || last == owner)
			}
			if free || protocol == Eager {
				shares[owner] = append(shares[owner], partitions...)
			}
		}
	}
	userData, _ := json.Marshal(table) // it has only strings
	return s.assignments(shares, userData)
}
