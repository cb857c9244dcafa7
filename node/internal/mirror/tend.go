package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"odradek/node/client"
	"odradek/node/config"
)

// A tending is one survey's look at a topic of the source. It takes the one step that is due.
type tending struct {
	*session
	from, to *listed // to is nil if the target has no such topic
	back     *wayBack
	topic    *topic // nil unless it is being copied
}

func (k *tending) tend(done func(error)) {
	if err := k.checkForLoop(); err != nil {
		done(err)
		return
	}
	if k.to == nil {
		k.create(done)
		return
	}
	l, linked := get[link](k.state, linkKey(k.to.identity))
	switch {
	case !linked, l.Finished && k.returning() && l.Turn < k.back.Turn:
		k.adopt(done)
	case l.Finished:
		done(nil)
	case l.Source != k.from.identity:
		done(refusef("the topic has been deleted and created again at %s, and %s at %s has the old one's records; %s", k.source.alias, k.to.Name, k.target.alias, recopy))
	case k.wantsOffsetsKept() && !l.KeepsOffsets:
		done(refusef("%s at %s was begun without keeping offsets; %s", k.to.Name, k.target.alias, recopy))
	default:
		k.topic = cmp.Or(k.topics[k.to.identity], &topic{copy: k.to.identity, link: l, holdsSchemas: k.isSchemas()})
		if k.topics[k.to.identity] = k.topic; k.returning() {
			k.topic.back = k.back
		}
		inOrder(done, k.align, k.runLanes, k.grow)
	}
}

func (k *tending) isSchemas() bool {
	return k.from.Name == k.schemasTopic && k.copyName(k.from.Name) == k.schemasTopic
}

// wantsOffsetsKept leaves schemas out: their ids are not offsets, and a registry must be able to write its barriers.
func (k *tending) wantsOffsetsKept() bool { return k.keepsOffsets && !k.isSchemas() }

// returning says that the topic is the finished copy of the one that it is now to be copied to.
func (k *tending) returning() bool {
	return k.back != nil && k.back.Finished && k.back.Source == k.to.identity
}

func (k *tending) checkForLoop() error {
	switch way := k.all.circuit(k.from.Name, k.route); {
	case way != nil:
		return refusef("%v would copy it in a circle; %s", way, circleAdvice)
	case k.to != nil && k.to.identity == k.from.identity && k.to.id != client.TopicID{}:
		return refusef("%s and %s are one cluster, so it would be copied onto itself", k.source.alias, k.target.alias)
	case k.back != nil && !k.back.Finished:
		return refusef("it is the copy of %s at %s, so it is not copied there before that mirror has been finished", k.back.Source.Name, k.target.alias)
	}
	return nil
}

func (k *tending) create(done func(error)) {
	name := k.copyName(k.from.Name)
	placement := client.Placement{Factor: cmp.Or(k.factor, int16(min(len(k.from.partitions[0].Replicas), len(k.target.brokers))))}
	k.source.settings(k.from.Name, with(done, func(source settings) {
		k.target.use().CreatePlacedTopic(name, k.from.width(), placement, k.firstSettings(source, k.wantsOffsetsKept()), func(_ client.Topic, err error) {
			if err == nil {
				k.log.Info("created a topic", "topic", name, "partitions", k.from.width())
			}
			done(k.checkOdradek(explain(k.target.blame("creating "+name, orAgain(err, kerr.TopicAlreadyExists)), "Create on the topic")))
		})
	}))
}

// checkOdradek ends a flow whose target does not know how to keep offsets.
func (s *session) checkOdradek(err error) error {
	if errors.Is(err, kerr.InvalidConfig) && strings.Contains(err.Error(), config.KeepOffsets) {
		s.end(fmt.Errorf("offsets can be kept only if the target is Odradek, and %s does not know the topic setting %s; mirror without keeping them, and let groups be translated", s.target.alias, config.KeepOffsets))
		return errAgain
	}
	return adviseOnSettings(err)
}

// adopt links a topic that has nothing of its own: it is empty, or has just what was copied from it.
func (k *tending) adopt(done func(error)) {
	l := link{Source: k.from.identity, KeepsOffsets: k.wantsOffsetsKept()}
	switch {
	case k.to.width() > k.from.width():
		done(refusef("%s at %s has %d partitions and the source %d, so keys would move; delete it, or add partitions to the source", k.to.Name, k.target.alias, k.to.width(), k.from.width()))
		return
	case k.returning() && l.KeepsOffsets && !k.back.KeepsOffsets:
		done(refusef("it was copied from %s without keeping offsets, so they cannot be kept on the way back", k.target.alias))
		return
	case k.returning():
		l.Turn = k.back.Turn + 1
	}
	k.openings(0, with(done, func(openings []checkpoint) {
		k.reserve(l.KeepsOffsets, unlessFailed(done, func() {
			k.log.Info("copies a topic", "topic", k.from.Name, "to", k.to.Name, "keeps_offsets", l.KeepsOffsets, "returning", k.returning())
			save(k.session, linkKey(k.to.identity), l)
			for _, key := range k.storedKeys(groupKey(k.to.identity, "")) { // of an earlier turn
				k.unsaved[key] = nil
			}
			k.enlist(0, openings, done)
		}))
	}))
}

func (k *tending) reserve(needed bool, done func(error)) {
	if !needed {
		done(nil)
		return
	}
	k.target.alter(k.to.Name, changes{config.KeepOffsets: new("true")}, func(err error) { done(k.checkOdradek(err)) })
}

// openings returns the first checkpoints of the copy's partitions from one on.
func (k *tending) openings(first int32, done func([]checkpoint, error)) {
	failed := func(err error) { done(nil, err) }
	k.target.ends([]*listed{k.to}, with(failed, func(ends map[place]int64) {
		var found []checkpoint
		var indexes []int32
		for i := first; i < k.to.width(); i++ {
			indexes = append(indexes, i)
		}
		forEach(indexes, 1, func(index int32, done func(error)) {
			c, end := k.opening(index), ends[place{k.to.Name, index}]
			switch found = append(found, c); {
			case end == c.TargetEnd:
				done(nil)
			case end > c.TargetEnd && k.isSchemas():
				k.target.scan(k.to.partition(index), c.TargetEnd, end, k.refuseOwnSchemas, done)
			case k.returning():
				done(refusef("%s at %s ends at offset %d, but at %d when it was copied here, so the two have parted; delete it to have the topic copied afresh", place{k.to.Name, index}, k.target.alias, end, c.TargetEnd))
			default:
				done(refusef("%s at %s has records that this mirror did not write; delete it, or exclude the topic", k.to.Name, k.target.alias))
			}
		}, func(err error) { done(found, err) })
	}))
}

// opening is where a partition begins: at the start, or on the way back where it was handed over.
func (k *tending) opening(index int32) checkpoint {
	if !k.returning() {
		return checkpoint{Epoch: noEpoch}
	}
	there, _ := get[checkpoint](k.back.state, checkpointKey(k.from.identity, index))
	if k.back.KeepsOffsets {
		there.TargetEnd, there.Runs = there.Next, offsetMap{{0, 0, there.Next}}
	}
	return checkpoint{Next: there.TargetEnd, Epoch: noEpoch, TargetEnd: there.Next, Runs: there.Runs.inverse(there.Next, there.TargetEnd)}
}

// enlist stores first checkpoints. The lanes start after the next look for loops, so that of
// two mirrors which adopt each other's topic at once, at least one sees that.
func (k *tending) enlist(first int32, openings []checkpoint, done func(error)) {
	for i, c := range openings {
		save(k.session, checkpointKey(k.to.identity, first+int32(i)), c)
	}
	k.awaitSaving(func(error) { done(errAgain) })
}

// runLanes leaves out a partition that the target cannot take now, as it would hold up every round.
func (k *tending) runLanes(done func(error)) {
	t, width := k.topic, min(k.from.width(), k.to.width())
	for i := int32(len(t.lanes)); i < width; i++ {
		c, enlisted := get[checkpoint](k.state, checkpointKey(t.copy, i))
		if !enlisted {
			break
		}
		t.lanes = append(t.lanes, k.newLane(t, k.from.partition(i), k.to.partition(i), c))
	}
	t.active = true
	lanes := t.lanes[:min(len(t.lanes), int(width))]
	for i, l := range lanes {
		if p := k.to.partitions[i]; p.Leader >= 0 && len(p.ISR) >= min(t.settings.number("min.insync.replicas"), len(p.Replicas)) {
			l.start()
			continue
		}
		l.stop()
		k.unsettled = k.target.blame(place{k.to.Name, int32(i)}.String(), kerr.NotEnoughReplicas)
		k.report(l.place(), k.unsettled)
	}
	forEach(lanes, adminWidth, func(l *lane, done func(error)) { l.trim(k.to, done) }, done)
}

func (k *tending) grow(done func(error)) {
	switch lanes := int32(len(k.topic.lanes)); {
	case k.to.width() < k.from.width():
		k.target.use().GrowTopic(k.to.Name, k.from.width(), func(err error) {
			done(explain(k.target.blame("adding partitions", orAgain(err, kerr.InvalidPartitions)), "Alter on the topic"))
		})
	case lanes < k.from.width():
		k.openings(lanes, with(done, func(openings []checkpoint) { k.enlist(lanes, openings[:k.from.width()-lanes], done) }))
	default:
		done(nil)
	}
}
