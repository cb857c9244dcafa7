package configs

import (
	"context"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/cmd/odradek/internal/client"
)

// A Kind is what has settings.
type Kind string

// The kinds.
const (
	Topic  Kind = "topic"
	Broker Kind = "broker"
	Group  Kind = "group"
)

// An Entity is a topic, a broker, a group, or with the kind Broker and no name the default of all brokers.
type Entity struct {
	Kind Kind
	Name string
}

func (e Entity) String() string {
	if e.Name == "" {
		return "the default of the brokers"
	}
	return string(e.Kind) + " " + e.Name
}

func (e Entity) resourceType() kmsg.ConfigResourceType {
	switch e.Kind {
	case Topic:
		return kmsg.ConfigResourceTypeTopic
	case Group:
		return kmsg.ConfigResourceTypeGroupConfig
	}
	return kmsg.ConfigResourceTypeBroker
}

// ownSource is that of the settings which were given to this very entity.
func (e Entity) ownSource() kmsg.ConfigSource {
	switch {
	case e.Kind == Topic:
		return kmsg.ConfigSourceDynamicTopicConfig
	case e.Kind == Group:
		return kmsg.ConfigSourceGroupConfig
	case e.Name == "":
		return kmsg.ConfigSourceDynamicDefaultBrokerConfig
	}
	return kmsg.ConfigSourceDynamicBrokerConfig
}

// All returns every topic, every group that has settings, or every live broker and then their default.
func All(ctx context.Context, s client.Session, kind Kind) (entities []Entity, err error) {
	if kind == Topic {
		topics, err := kadm.NewClient(s.Client).ListTopicsWithInternal(ctx)
		for _, name := range topics.Names() {
			entities = append(entities, Entity{Topic, name})
		}
		return entities, err
	}
	if kind == Group {
		response, err := (&kmsg.ListConfigResourcesRequest{ResourceTypes: []int8{int8(kmsg.ConfigResourceTypeGroupConfig)}}).RequestWith(ctx, s.Client)
		if err != nil {
			return nil, err
		}
		for _, resource := range response.ConfigResources {
			entities = append(entities, Entity{Group, resource.Name})
		}
		return entities, client.Refusal(response.ErrorCode, nil)
	}
	brokers, err := kadm.NewClient(s.Client).ListBrokers(ctx)
	for _, id := range brokers.NodeIDs() {
		entities = append(entities, Entity{Broker, client.JoinBrokers(id)})
	}
	return append(entities, Entity{Kind: Broker}), err
}

// checkLive refuses a broker that cannot be asked, as only it knows its settings.
func (e Entity) checkLive(ctx context.Context, s client.Session) error {
	if e.Kind != Broker || e.Name == "" {
		return nil
	}
	live, err := All(ctx, s, Broker)
	if err == nil && !slices.Contains(live, e) {
		return fmt.Errorf("%s does not exist, or is down", e)
	}
	return err
}

// refusal is the error of a reply about the entity, if any.
func (e Entity) refusal(code int16, message *string) error {
	switch code {
	case 0:
		return nil
	case kerr.UnknownTopicOrPartition.Code:
		return fmt.Errorf("topic %q does not exist", e.Name)
	}
	return fmt.Errorf("%s: %w", e, client.Refusal(code, message))
}
