package group

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
	"odradek/node/internal/kafka"
	"odradek/node/internal/metadata"
	"odradek/node/internal/record"
)

// stored is the latest value under each key of one group. Compaction leaves them in
// any order, so they are put together only at the end.
type stored struct {
	book
	classic     *kmsg.GroupMetadataValue
	isConsumer  bool
	epoch       int32
	targetEpoch int32
	topicsHash  int64
	targetMs    int64 // the last member to leave makes a target
	profiles    map[string]profile
	targets     map[string]share
	progress    map[string]progress
}

var errMalformed = errors.New("it is malformed")

// Replay takes the next record of the log. It passes over kinds that it does not know.
func (c *Coordinator) Replay(b record.Batch, r record.Record) error {
	key := &kbin.Reader{Src: r.Key}
	kind := keyKind(key.Int16())
	if !key.Ok() || kind < oldOffsetKey || kind > progressKey {
		return nil
	}
	id := key.String()
	s := c.loading[id]
	if s == nil {
		s = &stored{book: newBook(), profiles: map[string]profile{}, targets: map[string]share{}, progress: map[string]progress{}}
		c.loading[id] = s
	}
	var err error
	if value := slices.Clone(r.Value); kind == oldOffsetKey || kind == committedKey {
		err = c.replayOffset(s.book, pledge{id, kafka.TopicPartition{Topic: key.String(), Partition: key.Int32()}}, value, b.ProducerID())
	} else {
		err = s.replay(kind, key, value)
	}
	if err == nil && !key.Ok() {
		err = errMalformed
	}
	if err != nil {
		return fmt.Errorf("the record at offset %d, of group %q: %w", r.Offset, id, err)
	}
	return nil
}

func (c *Coordinator) replayOffset(b book, key pledge, value []byte, producer kafka.ProducerID) error {
	switch o := kmsg.NewOffsetCommitValue(); {
	case value == nil:
		b.strike(key.TopicPartition)
	case o.ReadFrom(value) != nil:
		return errMalformed
	default:
		c.enter(b, key, o, producer)
	}
	return nil
}

func (s *stored) replay(kind keyKind, key *kbin.Reader, value []byte) error {
	r, gone := &kbin.Reader{Src: value}, value == nil
	switch version := r.Int16(); {
	case kind == classicGroupKey && gone:
		s.classic = nil
	case kind == classicGroupKey:
		if s.classic = new(kmsg.NewGroupMetadataValue()); s.classic.ReadFrom(value) != nil {
			return errMalformed
		}
	case version != consumerValueVersion:
		return fmt.Errorf("it has version %d and this release reads %d; run a newer one", version, consumerValueVersion)
	default:
		if s.replayConsumer(kind, key, r, gone); !gone && !r.Ok() {
			return errMalformed
		}
	}
	return nil
}

func (s *stored) replayConsumer(kind keyKind, key, r *kbin.Reader, gone bool) {
	switch kind {
	case epochKey:
		s.epoch, s.topicsHash = readEpoch(r)
		s.isConsumer = !gone
	case targetEpochKey:
		s.targetEpoch, s.targetMs = readEpoch(r)
	case profileKey:
		id := key.String()
		update(s.profiles, id, readProfile(r, id), gone)
	case targetKey:
		update(s.targets, key.String(), readShare(r), gone)
	case progressKey:
		update(s.progress, key.String(), readProgress(r), gone)
	default:
	}
}

func update[K comparable, V any](latest map[K]V, key K, value V, gone bool) {
	if gone {
		delete(latest, key)
	} else {
		latest[key] = value
	}
}

// Activate ends the load. Each member gets a whole session to find this coordinator.
func (c *Coordinator) Activate(image *metadata.Image) {
	for _, id := range slices.Sorted(maps.Keys(c.loading)) {
		s := c.loading[id]
		c.begin(image, id)
		inPieces := !s.coherent()
		if inPieces {
			c.dismiss(id, s)
		}
		if !s.isConsumer && s.classic == nil && s.blank() {
			continue
		}
		g := c.newGroup(id)
		if g.book = s.book; s.isConsumer {
			g.becomeConsumer().restore(s)
		} else if s.classic != nil {
			g.classic.restore(s.classic)
		}
		if inPieces && s.isConsumer {
			g.consumer.shrunk() // so that its offsets' retention counts from now
		}
	}
	c.loading, c.sweep.at = nil, c.env.Clock.Now().Add(c.settings.RetentionCheckInterval)
}

func (g *consumerGroup) restore(s *stored) {
	g.epoch, g.targetEpoch, g.topicsHash, g.emptySinceMs = s.epoch, s.targetEpoch, s.topicsHash, s.targetMs
	g.unchecked = true
	for _, id := range slices.Sorted(maps.Keys(s.profiles)) {
		m := &member{profile: s.profiles[id], progress: s.progress[id], target: s.targets[id]}
		g.add(m)
		g.startRevoking(m)
	}
}

func (g *classicGroup) restore(v *kmsg.GroupMetadataValue) {
	g.stored, g.protocolType, g.protocol, g.generation, g.leader = v, v.ProtocolType, value(v.Protocol), v.Generation, value(v.Leader)
	g.stateSinceMs = v.CurrentStateTimestamp
	for _, s := range v.Members {
		m := &classicMember{
			identity:       identity{s.MemberID, s.InstanceID, s.ClientID, s.ClientHost},
			sessionTimeout: duration(s.SessionTimeoutMillis), rebalanceTimeout: duration(s.RebalanceTimeoutMillis),
			protocols: []kmsg.JoinGroupRequestProtocol{{Name: g.protocol, Metadata: s.Subscription}}, assignment: s.Assignment, syncBy: env.Never,
		}
		g.add(m)
		g.heard(m)
		g.state = stable
	}
	if g.state == stable && g.leader == "" {
		g.rebalance()
		g.proceed()
	}
}
