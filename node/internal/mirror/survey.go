package mirror

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"odradek/node/env"
)

// surveying is a session's looking at both clusters.
type surveying struct {
	surveyAt env.Time // Never while one is under way
	hurried  int      // surveys in a row that have left something to do
	tended   []*topic // by the last one
	// unsettled is the first thing that this survey has left to do, or nil.
	unsettled error
}

// A topic is a copy that is being made.
type topic struct {
	copy         identity
	link         link
	back         *wayBack // nil unless it goes back to where it came from
	holdsSchemas bool
	active       bool // its lanes may run
	lanes        []*lane

	settings   settings // the copy's; nil until they have been aligned with the source's
	altered    bool
	alignAt    env.Time
	batchBytes int
}

func (t *topic) stop() {
	t.active = false
	for _, l := range t.lanes {
		l.stop()
	}
}

// A foreignState is that of a mirror whose target is this flow's source.
type foreignState struct {
	state
	read int64
}

func (s *session) survey() {
	s.surveyAt, s.unsettled = env.Never, nil
	inOrder(s.surveyed, s.source.list, s.target.list, s.readReturns, s.tendTopics, s.syncACLsIfDue, s.finish)
}

func (s *session) surveyed(err error) {
	pause := s.surveyEvery
	if s.report(place{"(" + s.String() + ")", wholeTopic}, err); err != nil || s.unsettled != nil {
		pause, s.hurried = s.backoff(s.hurried, pause), s.hurried+1
	} else {
		s.hurried = 0
	}
	if s.finishing {
		pause = min(pause, time.Second)
	}
	s.surveyAt = s.now().Add(pause)
}

// readReturns learns which of the source's topics are copies themselves.
func (s *session) readReturns(done func(error)) {
	forEach(s.source.selected(isStateTopic), 1, func(t *listed, done func(error)) {
		f := cmp.Or(s.returns[t.identity], &foreignState{state: state{}})
		s.returns[t.identity] = f
		s.source.scanOn(t.partition(0), &f.read, f.take, func(err error) { done(explain(err, "Read on it, to rule out a loop")) })
	}, done)
}

// A wayBack says that a topic of the source is the copy of one of the target.
type wayBack struct {
	link
	state state
}

// handover returns where the finish left a group in a partition: in the original, and in the copy.
func (b *wayBack) handover(at identity, index int32, group string) (original, copied int64, found bool) {
	if b == nil {
		return 0, 0, false
	}
	offsets, _ := get[map[int32]int64](b.state, groupKey(at, group))
	c, _ := get[checkpoint](b.state, checkpointKey(at, index))
	if original, found = offsets[index]; b.KeepsOffsets {
		return original, min(original, c.Next), found
	}
	return original, c.Runs.translate(original), found
}

func (s *session) wayBack(from *listed) (found *wayBack) {
	for _, id := range slices.SortedFunc(maps.Keys(s.returns), func(a, b identity) int { return cmp.Compare(a.String(), b.String()) }) {
		l, linked := get[link](s.returns[id].state, linkKey(from.identity))
		if linked && s.target.has(l.Source) && (found == nil || l.Turn > found.Turn) {
			found = &wayBack{l, s.returns[id].state}
		}
	}
	return found
}

func (s *session) tendTopics(done func(error)) {
	var tended []*topic
	// If both sides are one cluster, the copies turn up among the sources.
	wanted := slices.DeleteFunc(s.source.selected(s.selects), func(t *listed) bool { return s.state[linkKey(t.identity)] != nil && t.id != [16]byte{} })
	if len(wanted) == 0 && !s.toldIdle && !s.finishing {
		s.toldIdle = true
		s.log.Warn("no topic of the source is selected so far")
	}
	forEach(wanted, adminWidth, func(from *listed, done func(error)) {
		k := &tending{session: s, from: from, to: s.target.topics[s.copyName(from.Name)], back: s.wayBack(from)}
		k.tend(func(err error) {
			if s.report(place{from.Name, wholeTopic}, err); err != nil && !lasts(err) {
				s.unsettled = cmp.Or(s.unsettled, err)
			}
			if k.topic != nil {
				tended = append(tended, k.topic)
			}
			done(nil)
		})
	}, func(error) {
		s.keepOnly(tended)
		done(nil)
	})
}

// keepOnly lets go of the topics that have gone from either cluster, or must not be copied any more.
func (s *session) keepOnly(tended []*topic) {
	kept := map[*topic]bool{}
	for _, t := range tended {
		kept[t] = true
	}
	for _, t := range s.tended {
		if kept[t] {
			continue
		}
		if t.stop(); !s.source.has(t.link.Source) {
			s.log.Warn("the source's topic has been deleted; its copy stays", "topic", t.link.Source.Name)
		}
		for _, l := range t.lanes {
			delete(s.troubles, l.place())
		}
	}
	slices.SortFunc(tended, func(a, b *topic) int { return cmp.Compare(a.copy.Name, b.copy.Name) })
	s.tended = tended
	maps.DeleteFunc(s.troubles, func(at place, _ trouble) bool { return at.Topic[0] != '(' && s.source.topics[at.Topic] == nil })
}

// orAgain turns the success of a change, or news that it has been made before, into errAgain.
func orAgain(err error, made ...error) error {
	if err == nil || slices.ContainsFunc(made, func(sign error) bool { return errors.Is(err, sign) }) {
		return errAgain
	}
	return err
}
