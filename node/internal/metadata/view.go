package metadata

import (
	"cmp"
	"slices"

	"odradek/node/internal/kafka"
	"odradek/node/view"
)

// View returns the image as plain data.
func (img *Image) View() view.Cluster {
	c := view.Cluster{ID: img.Cluster.ID, Position: int64(img.Position), Access: img.entries()}
	for _, b := range img.Brokers {
		c.Brokers = append(c.Brokers, view.Broker{ID: int32(b.ID), Epoch: int64(b.Epoch), Fenced: b.Fenced})
	}
	for t := range img.Topics() {
		var settings []view.Setting
		for _, o := range t.Overrides {
			settings = append(settings, view.Setting(o))
		}
		for i, p := range t.Partitions {
			adding, removing := t.Moving(int32(i))
			var reports []view.LogEnd
			for _, l := range p.Logs {
				reports = append(reports, view.LogEnd{Broker: int32(l.Broker), Offset: int64(l.Offset)})
			}
			c.Partitions = append(c.Partitions, view.Partition{
				PartitionID: view.PartitionID{Topic: t.Name, TopicID: t.ID, Index: int32(i)},
				Replicas:    kafka.Numbers(t.Replicas[i]), Adding: kafka.Numbers(adding), Removing: kafka.Numbers(removing),
				Leader: int32(p.Leader), LeaderEpoch: int32(p.LeaderEpoch), Epoch: p.Epoch, MinISR: p.MinISR,
				ISR: kafka.Numbers(p.ISR), ELR: kafka.Numbers(p.ELR), LastKnown: kafka.Numbers(p.LastKnown), Offline: kafka.Numbers(p.Offline),
				Reports: reports, Settings: settings,
			})
		}
	}
	return c
}

func (a *Access) entries() (all []view.Entry) {
	for _, r := range a.records() {
		switch {
		case r.User != nil:
			all = append(all, view.Entry{Kind: view.Credential, Name: r.User.Name})
		case r.ACL != nil:
			for _, e := range r.ACL.Entries {
				if all = append(all, view.Entry{Kind: view.Allowance, Name: e.Principal}); e.Deny {
					all[len(all)-1].Kind = view.Denial
				}
			}
		case r.Quota.ClientID.Text != "":
			all = append(all, view.Entry{Kind: view.Quota, Name: r.Quota.ClientID.Text})
		}
	}
	slices.SortFunc(all, func(a, b view.Entry) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name)) })
	return slices.Compact(all)
}
