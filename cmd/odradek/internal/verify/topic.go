package verify

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

// ownConfigs keep a cluster's defaults from removing records, which would pass for loss.
var ownConfigs = []kmsg.CreateTopicsRequestTopicConfig{
	{Name: "cleanup.policy", Value: new("delete")},
	{Name: "retention.ms", Value: new("604800000")},
	{Name: "retention.bytes", Value: new("-1")},
}

// CheckConfigs refuses the topic's settings that the check depends on.
func CheckConfigs(configs []kmsg.CreateTopicsRequestTopicConfig) error {
	for _, own := range ownConfigs {
		if slices.ContainsFunc(configs, func(c kmsg.CreateTopicsRequestTopicConfig) bool { return c.Name == own.Name }) {
			return fmt.Errorf("%s cannot be set, since a record that the topic removes would count as lost", own.Name)
		}
	}
	return nil
}

// A topic has 80 random bits in its name. If one of that name exists, an earlier attempt has made it.
type topic struct {
	name      string
	admin     *kgo.Client
	timeoutMs int32
	patience  time.Duration
}

func newTopic(admin *kgo.Client, timeout, patience time.Duration) topic {
	return topic{"odradek-verify-" + strings.ToLower(rand.Text()[:16]), admin, int32(timeout.Milliseconds()), patience}
}

// A refusal is an answer that another attempt would not change.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// answer is nil for no error, and for the one which says that the work is done already.
func answer(code int16, message *string, done *kerr.Error) error {
	switch err := client.Refusal(code, message); {
	case code == done.Code:
		return nil
	case err != nil && !kerr.IsRetriable(kerr.ErrorForCode(code)):
		return refusal{err}
	default:
		return err
	}
}

// persist repeats an attempt, since the cluster may be under faults from the start.
func (t topic) persist(ctx context.Context, attempt func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	for {
		err := attempt(ctx)
		if err == nil || errors.As(err, new(refusal)) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// create returns the number of replicas, once each partition has a leader.
func (t topic) create(ctx context.Context, trial Trial) (replicas int, err error) {
	err = t.persist(ctx, func(ctx context.Context) error {
		request := kmsg.CreateTopicsRequest{TimeoutMillis: t.timeoutMs, Topics: []kmsg.CreateTopicsRequestTopic{{
			Topic: t.name, NumPartitions: trial.Partitions, ReplicationFactor: trial.ReplicationFactor, Configs: slices.Concat(ownConfigs, trial.Configs),
		}}}
		response, err := request.RequestWith(ctx, t.admin)
		if err != nil || len(response.Topics) != 1 {
			return unanswered(err)
		}
		return answer(response.Topics[0].ErrorCode, response.Topics[0].ErrorMessage, kerr.TopicAlreadyExists)
	})
	if errors.As(err, new(refusal)) {
		return 0, fmt.Errorf("cannot create a topic: %w", err)
	}
	if err == nil {
		err = t.persist(ctx, func(ctx context.Context) (err error) {
			replicas, err = t.describe(ctx, trial.Partitions)
			return err
		})
	}
	if err != nil {
		return 0, errors.Join(fmt.Errorf("the topic %s did not come about: %w", t.name, err), t.remove())
	}
	return replicas, nil
}

func (t topic) describe(ctx context.Context, partitions int32) (replicas int, err error) {
	request := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &t.name}}}
	response, err := request.RequestWith(ctx, t.admin)
	if err != nil || len(response.Topics) != 1 {
		return 0, unanswered(err)
	}
	found := response.Topics[0]
	if err := kerr.ErrorForCode(found.ErrorCode); err != nil {
		return 0, err
	}
	if len(found.Partitions) != int(partitions) || slices.ContainsFunc(found.Partitions, func(p kmsg.MetadataResponseTopicPartition) bool { return p.Leader < 0 }) {
		return 0, errors.New("not all of its partitions have a leader")
	}
	return len(found.Partitions[0].Replicas), nil
}

// remove goes on after an interrupt.
func (t topic) remove() error {
	err := t.persist(context.Background(), func(ctx context.Context) error {
		request := kmsg.DeleteTopicsRequest{TimeoutMillis: t.timeoutMs, TopicNames: []string{t.name}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: &t.name}}}
		response, err := request.RequestWith(ctx, t.admin)
		if err != nil || len(response.Topics) != 1 {
			return unanswered(err)
		}
		return answer(response.Topics[0].ErrorCode, response.Topics[0].ErrorMessage, kerr.UnknownTopicOrPartition)
	})
	if err != nil {
		return fmt.Errorf("cannot delete the topic %s: %w", t.name, err)
	}
	return nil
}

func unanswered(err error) error {
	if err == nil {
		return errors.New("the broker's answer is not about the topic")
	}
	return err
}
