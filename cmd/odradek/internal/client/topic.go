package client

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// AnyPartition stands for a --partition that was not given.
const AnyPartition = -1

// DefaultTopicWait is long enough for a broker to create a topic.
const DefaultTopicWait = 3 * time.Second

// A Target is a topic that a command is about to use, and perhaps one partition of it.
type Target struct {
	Topic     string
	Partition int32
	// Create asks the broker to create a topic that is missing, if it does that.
	Create bool
	// Wait is how long the topic may take to appear. A broker reports a topic
	// that it is still creating just as one that it will never create.
	Wait time.Duration
}

// Await returns once the target exists and has its leaders. A client would wait
// for a missing leader in silence.
func (t Target) Await(ctx context.Context, client *kgo.Client) error {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &t.Topic}}
	request.AllowAutoTopicCreation = t.Create
	for deadline := time.Now().Add(t.Wait); ; time.Sleep(20 * time.Millisecond) {
		response, err := request.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		if len(response.Topics) != 1 {
			return fmt.Errorf("the broker described %d topics when asked for one", len(response.Topics))
		}
		count := int32(len(response.Topics[0].Partitions))
		offline := slices.IndexFunc(response.Topics[0].Partitions, func(p kmsg.MetadataResponseTopicPartition) bool {
			return p.Leader < 0 && (t.Partition == AnyPartition || t.Partition == p.Partition)
		})
		switch err := kerr.ErrorForCode(response.Topics[0].ErrorCode); {
		case (kerr.IsRetriable(err) || offline >= 0) && time.Now().Before(deadline):
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			return fmt.Errorf("topic %q does not exist", t.Topic)
		case err != nil:
			return fmt.Errorf("topic %q: %w", t.Topic, err)
		case t.Partition >= count:
			return fmt.Errorf("topic %q has no partition %d: its last is %d", t.Topic, t.Partition, count-1)
		case offline >= 0:
			return fmt.Errorf("partition %d of topic %q is offline; the broker's log says why, and --partition can name another",
				response.Topics[0].Partitions[offline].Partition, t.Topic)
		default:
			return nil
		}
	}
}

// TopicPattern compiles a pattern as Kafka's tools read it: it must match a whole
// name, a comma separates alternatives, and spaces and outer quotes are dropped.
func TopicPattern(pattern string) (*regexp.Regexp, error) {
	expression := strings.Trim(strings.NewReplacer(",", "|", " ", "").Replace(pattern), `"'`)
	if _, err := regexp.Compile(expression); err != nil {
		return nil, fmt.Errorf("%q is not a regular expression: %w", pattern, err)
	}
	return regexp.Compile("^(?:" + expression + ")$")
}
