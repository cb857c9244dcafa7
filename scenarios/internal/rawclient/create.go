package rawclient

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Create creates a topic, and waits until this broker serves all of it.
func (c *Conn) Create(spec kmsg.CreateTopicsRequestTopic) (Topic, error) {
	topic, err := c.Submit(spec)
	if err != nil {
		return Topic{}, err
	}
	return topic, c.AwaitServed(topic, int(spec.NumPartitions))
}

// Submit creates a topic, and waits only for the answer.
func (c *Conn) Submit(spec kmsg.CreateTopicsRequestTopic) (Topic, error) {
	created, err := Call[*kmsg.CreateTopicsResponse](c, CreateTopics(7, spec))
	if err == nil {
		err = kerr.ErrorForCode(created.Topics[0].ErrorCode)
	}
	if err != nil {
		return Topic{}, fmt.Errorf("creating %s: %w", spec.Topic, err)
	}
	return Topic{spec.Topic, created.Topics[0].TopicID}, nil
}

// AwaitServed waits until the first partitions of a topic can be fetched.
func (c *Conn) AwaitServed(topic Topic, partitions int) error {
	return c.awaitFetch(topic, topic.Fetch(13, make([]int64, partitions)...))
}

// AwaitLeading is AwaitServed for one partition.
func (c *Conn) AwaitLeading(topic Topic, partition int32) error {
	req := topic.Fetch(13, 0)
	req.Topics[0].Partitions[0].Partition = partition
	return c.awaitFetch(topic, req)
}

func (c *Conn) awaitFetch(topic Topic, req *kmsg.FetchRequest) error {
	failed := func(p kmsg.FetchResponseTopicPartition) bool { return p.ErrorCode != 0 }
	for began := time.Now(); time.Since(began) < patience; time.Sleep(5 * time.Millisecond) {
		resp, err := Call[*kmsg.FetchResponse](c, req)
		if err != nil || !slices.ContainsFunc(resp.Topics[0].Partitions, failed) {
			return err
		}
	}
	return fmt.Errorf("%s is still not served", topic.Name)
}
