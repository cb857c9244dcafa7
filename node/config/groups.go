package config

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// Groups is the settings of the group coordinator.
type Groups struct {
	InitialDelay      time.Duration // group.initial.rebalance.delay.ms
	MinSessionTimeout time.Duration // group.min.session.timeout.ms
	MaxSessionTimeout time.Duration // group.max.session.timeout.ms
	MaxSize           int           // group.max.size

	ConsumerProtocol   bool     // group.coordinator.rebalance.protocols has it
	ConsumerMaxSize    int      // group.consumer.max.size
	Assignors          []string // group.consumer.assignors
	Upgrade, Downgrade bool     // group.consumer.migration.policy
	Defaults           Group

	MaxMetadataBytes       int           // offset.metadata.max.bytes
	CommitTimeout          time.Duration // offsets.commit.timeout.ms
	LoadBytes              int64         // offsets.load.buffer.size
	Retention              time.Duration // offsets.retention.minutes
	RetentionCheckInterval time.Duration // offsets.retention.check.interval.ms

	TopicPartitions   int32 // offsets.topic.num.partitions
	TopicFactor       int16 // offsets.topic.replication.factor, or -1 if that is not set
	TopicSegmentBytes int   // offsets.topic.segment.bytes
}

// Group is the settings that a group of the consumer protocol can have for itself.
type Group struct {
	SessionTimeout     time.Duration // consumer.session.timeout.ms
	HeartbeatInterval  time.Duration // consumer.heartbeat.interval.ms
	AssignmentInterval time.Duration // consumer.assignment.interval.ms
}

const (
	assignorsKey      = "group.consumer.assignors"
	groupSessionKey   = "consumer.session.timeout.ms"
	groupHeartbeatKey = "consumer.heartbeat.interval.ms"
	groupIntervalKey  = "consumer.assignment.interval.ms"
	// brokerPrefix makes a group's setting into the broker's that is its default.
	brokerPrefix = "group."
)

func newGroups(s *Server) Groups {
	get := values(s.value)
	policy := get("group.consumer.migration.policy")
	g := Groups{
		InitialDelay:           get.duration("group.initial.rebalance.delay.ms"),
		MinSessionTimeout:      get.duration("group.min.session.timeout.ms"),
		MaxSessionTimeout:      get.duration("group.max.session.timeout.ms"),
		MaxSize:                get.integer("group.max.size"),
		ConsumerProtocol:       slices.Contains(get.list("group.coordinator.rebalance.protocols"), "consumer"),
		ConsumerMaxSize:        get.integer("group.consumer.max.size"),
		Upgrade:                policy == "upgrade" || policy == "bidirectional",
		Downgrade:              policy == "downgrade" || policy == "bidirectional",
		Defaults:               newGroup(func(name string) string { return get(brokerPrefix + name) }),
		MaxMetadataBytes:       min(get.integer("offset.metadata.max.bytes"), math.MaxInt16),
		CommitTimeout:          get.duration("offsets.commit.timeout.ms"),
		LoadBytes:              get.long("offsets.load.buffer.size"),
		Retention:              time.Duration(min(get.long("offsets.retention.minutes"), math.MaxInt64/int64(time.Minute))) * time.Minute,
		RetentionCheckInterval: get.duration("offsets.retention.check.interval.ms"),
		TopicPartitions:        int32(get.long("offsets.topic.num.partitions")),
		TopicFactor:            s.chosenFactor("offsets.topic.replication.factor"),
		TopicSegmentBytes:      get.integer("offsets.topic.segment.bytes"),
	}
	for _, name := range get.list(assignorsKey) {
		g.Assignors = append(g.Assignors, assignorName(name))
	}
	return g
}

func newGroup(get values) Group {
	return Group{get.duration(groupSessionKey), get.duration(groupHeartbeatKey), get.duration(groupIntervalKey)}
}

// assignorName takes the name of one of Kafka's classes too.
func assignorName(name string) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(name, "org.apache.kafka.coordinator.group.assignor."), "Assignor"))
}

func knownAssignors(list string) error {
	if list == "" || slices.ContainsFunc(items(list), func(name string) bool { return assignorName(name) != "uniform" && assignorName(name) != "range" }) {
		return fmt.Errorf("this broker cannot load Java classes: list uniform, range or both")
	}
	return nil
}

func (l *loader) checkGroups() {
	const heartbeat, session = brokerPrefix + groupHeartbeatKey, brokerPrefix + groupSessionKey
	if l.get.long(heartbeat) >= l.get.long(session) {
		l.fail(heartbeat, "%s is not less than %s, which is %s", l.get(heartbeat), session, l.get(session))
	}
	const least, most = "group.min.session.timeout.ms", "group.max.session.timeout.ms"
	if l.get.long(least) > l.get.long(most) {
		l.fail(least, "%s is more than %s, which is %s", l.get(least), most, l.get(most))
	}
}

// Group returns the settings of a group that has these overrides.
func (g *Groups) Group(overrides []Override) Group {
	own := g.Defaults
	for _, o := range overrides {
		value, err := parseGroupOverride(o)
		if err != nil { // another release has stored it
			continue
		}
		switch get := values(func(string) string { return value }); o.Name {
		case groupSessionKey:
			own.SessionTimeout = get.duration(o.Name)
		case groupHeartbeatKey:
			own.HeartbeatInterval = get.duration(o.Name)
		case groupIntervalKey:
			own.AssignmentInterval = get.duration(o.Name)
		}
	}
	return own
}

func parseGroupOverride(o Override) (string, error) {
	s := groupTable.find(o.Name)
	if s == nil {
		return "", fmt.Errorf("Unknown group config name: %s", clip(o.Name)) //nolint:staticcheck // as for a topic
	}
	value, err := s.parse(o.Value)
	if err != nil {
		return "", fmt.Errorf("%s: %w", o.Name, err)
	}
	return value, nil
}

// CheckGroup returns the first fault in a group's overrides, under this node's bounds.
func (s *Server) CheckGroup(overrides []Override) error {
	get := values(s.value)
	for _, o := range overrides {
		value, err := parseGroupOverride(o)
		if err != nil {
			return err
		}
		least, most := strings.Replace(o.Name, "consumer.", "group.consumer.min.", 1), strings.Replace(o.Name, "consumer.", "group.consumer.max.", 1)
		if own := values(func(string) string { return value }).long(o.Name); own < get.long(least) || own > get.long(most) {
			return fmt.Errorf("%s: %s is not between %s (%s) and %s (%s)", o.Name, value, least, get(least), most, get(most))
		}
	}
	if own := s.Groups.Group(overrides); own.HeartbeatInterval >= own.SessionTimeout {
		return fmt.Errorf("%s must be less than %s", groupHeartbeatKey, groupSessionKey)
	}
	return nil
}

// DescribeGroup lists every setting of a group that has these overrides, by name.
func (s *Server) DescribeGroup(overrides []Override) (entries []Entry) {
	for i, t := range groupTable {
		value, synonyms := s.value(brokerPrefix+t.name), s.synonyms(brokerPrefix+t.name, []string{brokerPrefix + t.name})
		for _, o := range overrides {
			if own, err := parseGroupOverride(o); err == nil && o.Name == t.name {
				value, synonyms = own, slices.Insert(synonyms, 0, Synonym{t.name, new(own), SourceGroup})
			}
		}
		entries = append(entries, newEntry(&groupTable[i], value, synonyms))
	}
	return entries
}
