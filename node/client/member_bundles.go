package client

import (
	"encoding/json"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/internal/assignor"
)

const (
	// bundleStrategy keeps consumers that know nothing of bundles out of the group.
	bundleStrategy = "odradek-bundles"
	// bundleVersion leads a subscription's user data, which goes on with the member's tag.
	bundleVersion = 1
)

// A Bundle is topics that are read together: partition N of each goes to one member.
// That member is given all of them, also of a topic that has no such partition.
type Bundle struct {
	Topics     []string
	Partitions int32
}

// owners is an assignment's user data. It has a member's tag for each partition of each bundle.
type owners struct {
	Version int        `json:"version"`
	Tags    [][]string `json:"tags"`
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

// takeOwners has a static leader, whose return starts no rebalance, start one if the bundles have changed meanwhile.
func (c *classic) takeOwners(userData []byte, inherited bool) {
	if len(c.options.Bundles) == 0 {
		return
	}
	if c.owners = (owners{}); json.Unmarshal(userData, &c.owners) != nil || c.owners.Version != bundleVersion {
		c.owners = owners{}
	}
	fits := slices.EqualFunc(c.owners.Tags, c.options.Bundles, func(tags []string, b Bundle) bool { return len(tags) == int(b.Partitions) })
	c.rejoin = c.rejoin || c.leads && inherited && !fits
}

func (s *sharing) assignBundles(bundles []Bundle, protocol GroupProtocol) []kmsg.SyncGroupRequestGroupAssignment {
	everyone := make([]int, len(s.members))
	for i := range everyone {
		everyone[i] = i
	}
	claims, units := s.claims(), make([]assignor.Topic, len(bundles))
	for i, b := range bundles {
		units[i].Subscribers = everyone
		for index := range b.Partitions {
			owner, claimed := claims[Partition{Topic: b.Topics[0], Index: index}]
			if !claimed {
				owner = assignor.Nobody
			}
			units[i].Owners = append(units[i].Owners, owner)
		}
	}
	assignor.Uniform(units, len(s.members))

	shares, table := make([][]Partition, len(s.members)), owners{bundleVersion, make([][]string, len(bundles))}
	for i, b := range bundles {
		for index, owner := range units[i].Owners {
			tag := s.subscriptions[owner].UserData
			table.Tags[i] = append(table.Tags[i], string(tag[min(len(tag), 1):]))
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
	userData, _ := json.Marshal(table) // it has only strings and a number
	return s.assignments(shares, userData)
}
