package client

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// lastOffsetsByName is the last OffsetCommit and OffsetFetch that name topics.
const lastOffsetsByName = 9

// A Bookmark is a group's committed offset in a partition.
type Bookmark struct {
	Partition Partition
	// Offset is that of the next record to read, or -1 if none was committed.
	Offset   int64
	Metadata string
}

// Commit makes one attempt, under the present [Membership], and tells the first
// error. Nothing is stored after a refusal that kerr does not call retriable.
func (m *Member) Commit(bookmarks []Bookmark, done func(error)) {
	// Without a generation it would pass for an operator's, which is not fenced.
	if m.generation == 0 || m.rebalancing {
		m.client.soon(func() { done(kerr.RebalanceInProgress) })
		return
	}
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group, request.Generation, request.MemberID, request.InstanceID = m.options.Group, m.generation, m.id, optional(m.options.InstanceID)
	var partitions []Partition
	for _, b := range bookmarks {
		p, row := b.Partition, kmsg.NewOffsetCommitRequestTopicPartition()
		row.Partition, row.Offset, row.Metadata, partitions = p.Index, b.Offset, &b.Metadata, append(partitions, p)
		if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != p.Topic || request.Topics[n-1].TopicID != p.TopicID {
			request.Topics = append(request.Topics, kmsg.OffsetCommitRequestTopic{Topic: p.Topic, TopicID: p.TopicID})
		}
		last := &request.Topics[len(request.Topics)-1]
		last.Partitions = append(last.Partitions, row)
	}
	ask(&m.coordinator, request, 0, commitVerdict, func(_ *kmsg.OffsetCommitResponse, err error) { done(err) })
	nameUnlessIdentified(request, partitions)
}

func commitVerdict(response *kmsg.OffsetCommitResponse) (err error) {
	for _, t := range response.Topics {
		for _, row := range t.Partitions {
			err = orRefusal(err, row.ErrorCode, nil)
		}
	}
	return err
}

func nameUnlessIdentified(request kmsg.Request, partitions []Partition) {
	if slices.ContainsFunc(partitions, func(p Partition) bool { return p.TopicID == TopicID{} }) {
		request.SetVersion(lastOffsetsByName)
	}
}

// Committed makes one attempt to read the group's bookmarks, in the order of the partitions.
func (m *Member) Committed(partitions []Partition, done func([]Bookmark, error)) {
	if m.ended {
		m.client.soon(func() { done(nil, kerr.UnknownMemberID) })
		return
	}
	group := kmsg.OffsetFetchRequestGroup{Group: m.options.Group, MemberEpoch: -1}
	if m.options.Protocol == Incremental {
		group.MemberID, group.MemberEpoch = new(m.id), m.generation
	}
	group.Topics = byTopic(partitions, func(topic string, id TopicID, indexes []int32) kmsg.OffsetFetchRequestGroupTopic {
		return kmsg.OffsetFetchRequestGroupTopic{Topic: topic, TopicID: id, Partitions: indexes}
	})
	request := &kmsg.OffsetFetchRequest{Group: group.Group, Groups: []kmsg.OffsetFetchRequestGroup{group}, RequireStable: true}
	request.Topics = byTopic(partitions, func(topic string, _ TopicID, indexes []int32) kmsg.OffsetFetchRequestTopic {
		return kmsg.OffsetFetchRequestTopic{Topic: topic, Partitions: indexes}
	})
	var bookmarks []Bookmark
	ask(&m.coordinator, request, 0, func(response *kmsg.OffsetFetchResponse) (err error) {
		bookmarks, err = m.client.bookmarksIn(response, partitions)
		return err
	}, func(_ *kmsg.OffsetFetchResponse, err error) { done(bookmarks, err) })
	nameUnlessIdentified(request, partitions)
}

func (c *Client) bookmarksIn(response *kmsg.OffsetFetchResponse, partitions []Partition) (bookmarks []Bookmark, err error) {
	group := kmsg.OffsetFetchResponseGroup{ErrorCode: response.ErrorCode}
	for _, t := range response.Topics {
		rows := kmsg.OffsetFetchResponseGroupTopic{Topic: t.Topic}
		for _, row := range t.Partitions {
			rows.Partitions = append(rows.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition(row))
		}
		group.Topics = append(group.Topics, rows)
	}
	if response.Version >= 8 { // KIP-709
		group, err = onlyRow(c, response.Groups)
	}
	err = orRefusal(err, group.ErrorCode, nil)
	for _, p := range partitions {
		found := false
		for _, t := range group.Topics {
			at := slices.IndexFunc(t.Partitions, func(row kmsg.OffsetFetchResponseGroupTopicPartition) bool { return row.Partition == p.Index })
			if at >= 0 && !found && sameTopic(t.Topic, t.TopicID, p.Topic, p.TopicID) {
				row := &t.Partitions[at]
				bookmarks, found = append(bookmarks, Bookmark{p, row.Offset, *cmp.Or(row.Metadata, new(""))}), true
				err = orRefusal(err, row.ErrorCode, nil)
			}
		}
		if err == nil && !found {
			err = c.complain(fmt.Errorf("OffsetFetch: no row for %s-%d", p.Topic, p.Index))
		}
		if err != nil {
			return nil, err
		}
	}
	return bookmarks, err
}
