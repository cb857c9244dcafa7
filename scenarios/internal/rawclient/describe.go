package rawclient

import (
	"cmp"
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Partitions returns what this broker's metadata says of a topic, by partition.
func (c *Conn) Partitions(topic Topic) ([]kmsg.MetadataResponseTopicPartition, error) {
	resp, err := Call[*kmsg.MetadataResponse](c, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: &topic.Name}}})
	if err != nil {
		return nil, err
	}
	described := resp.Topics[0]
	slices.SortFunc(described.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int { return cmp.Compare(a.Partition, b.Partition) })
	return described.Partitions, kerr.ErrorForCode(described.ErrorCode)
}

// Quorum returns the active controller's description of the metadata quorum.
func (c *Conn) Quorum() (quorum kmsg.DescribeQuorumResponseTopicPartition, err error) {
	resp, err := Call[*kmsg.DescribeQuorumResponse](c, &kmsg.DescribeQuorumRequest{Version: 1, Topics: []kmsg.DescribeQuorumRequestTopic{
		{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{}}},
	}})
	if err != nil {
		return quorum, err
	}
	if len(resp.Topics) == 0 || len(resp.Topics[0].Partitions) == 0 {
		return quorum, errors.Join(errors.New("no quorum was described"), kerr.ErrorForCode(resp.ErrorCode))
	}
	quorum = resp.Topics[0].Partitions[0]
	return quorum, kerr.ErrorForCode(quorum.ErrorCode)
}
