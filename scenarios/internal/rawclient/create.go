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
	created, err := Call[*kmsg.CreateTopicsResponse](c, CreateTopics(7, spec))
	if err == nil {
		err = kerr.ErrorForCode(created.Topics[0].ErrorCode)
	}
	if err != nil {
		return Topic{}, fmt.Errorf("creating %s: %w", spec.Topic, err)
	}
	topic := Topic{spec.Topic, created.Topics[0].TopicID}
	return topic, c.AwaitServed(topic, int(spec.NumPartitions))
}

// AwaitServed waits until the first partitions of a topic can be fetched.
func (c *Conn) AwaitServed(topic Topic, partitions int) error {
	failed := func(p kmsg.FetchResponseTopicPartition) bool { return p.ErrorCode != 0 }
	for began := time.Now(); time.Since(began) < patience; time.Sleep(5 * time.Millisecond) {
		resp, err := Call[*kmsg.FetchResponse](c, topic.Fetch(13, make([]int64, partitions)...))
		if err != nil || !slices.ContainsFunc(resp.Topics[0].Partitions, failed) {
			return err
		}
	}
	return fmt.Errorf("%s is still not served", topic.Name)
}
