package mirror

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"odradek/node/config"
)

// finish ends each survey of a mirror that is to hand its topics over. They are marked as finished in
// one transaction, once the source has stood still from one survey to the next and all else is done.
func (s *session) finish(done func(error)) {
	lasting := slices.DeleteFunc(s.listTroubles(), func(t trouble) bool { return !t.Lasts })
	switch {
	case !s.finishing:
		done(nil)
	case len(lasting) > 0:
		s.end(fmt.Errorf("it cannot finish because of %v: %s", lasting[0].place, lasting[0].Why))
	case s.unsettled != nil || s.groupsEvery > 0 && !s.passed:
		done(errAgain)
	case len(s.tended) == 0:
		inOrder(done, s.checkLeftAlone, s.release)
	default:
		inOrder(func(err error) {
			if lasts(err) {
				s.end(fmt.Errorf("it cannot finish: %w", err))
			}
			done(orAgain(err))
		}, s.checkCaughtUp, s.finishGroups, s.checkCaughtUp, func(done func(error)) { s.syncACLs(true, done) }, s.markFinished)
	}
}

func (s *session) checkCaughtUp(done func(error)) {
	var sources []*listed
	for _, t := range s.tended {
		sources = append(sources, s.source.topics[t.link.Source.Name])
	}
	s.source.ends(sources, with(done, func(ends map[place]int64) {
		last := s.lastEnds
		if s.lastEnds = ends; last == nil {
			done(errAgain)
			return
		}
		for _, at := range slices.SortedFunc(maps.Keys(ends), comparePlaces) {
			if ends[at] != last[at] {
				done(fmt.Errorf("%v is still being written to at %s", at, s.source.alias))
				return
			}
		}
		done(s.firstBehind(ends))
	}))
}

func (s *session) firstBehind(ends map[place]int64) error {
	for _, t := range s.tended {
		for _, l := range t.lanes {
			switch end := ends[l.place()]; {
			case l.copied != end:
				return fmt.Errorf("%v is copied up to offset %d of %d", l.place(), l.copied, end)
			case !l.verified || l.checkpoint.Origin > 0 && !l.trimmed:
				return errAgain
			}
		}
	}
	return nil
}

func (s *session) finishGroups(done func(error)) {
	if s.groupsEvery == 0 {
		done(nil)
	} else {
		s.syncGroups(true, done)
	}
}

func (s *session) markFinished(done func(error)) {
	for _, t := range s.tended {
		t.stop()
		t.link.Finished = true
		save(s, linkKey(t.copy), t.link)
		for _, l := range t.lanes {
			if l.checkpoint.Missed > 0 {
				s.log.Warn("the copy lacks offsets that the source had deleted before they were read", "partition", l.place().String(), "offsets", l.checkpoint.Missed)
			}
		}
	}
	s.tended = nil
	s.awaitSaving(done)
}

// checkLeftAlone keeps a finish from ending well if a source has gained records that will never be copied.
func (s *session) checkLeftAlone(done func(error)) {
	sources := s.source.selected(func(name string) bool {
		return s.selects(name) && name != s.schemasTopic && s.target.topics[s.copyName(name)] != nil // a registry writes when it is read, too
	})
	s.source.ends(sources, with(done, func(ends map[place]int64) {
		for _, at := range slices.SortedFunc(maps.Keys(ends), comparePlaces) {
			to := s.target.topics[s.copyName(at.Topic)].identity
			l, _ := get[link](s.state, linkKey(to))
			if c, _ := get[checkpoint](s.state, checkpointKey(to, at.Index)); l.Finished && ends[at] > c.Next {
				s.overrun = fmt.Errorf("%v has been written to at %s since it was finished, and its offsets %d to %d are not copied", at, s.source.alias, c.Next, ends[at]-1)
				break
			}
		}
		done(nil)
	}))
}

// release gives each finished copy the settings with which producers can use it.
func (s *session) release(done func(error)) {
	sources := s.source.selected(s.selects)
	if len(sources) == 0 {
		s.end(errors.New("the source has no topic that is selected, so there is nothing to finish"))
		return
	}
	var names []string
	forEach(sources, adminWidth, func(from *listed, done func(error)) {
		to := s.target.topics[s.copyName(from.Name)]
		if to == nil {
			done(nil)
			return
		}
		names = append(names, to.Name)
		s.releaseTopic(from, to, done)
	}, func(err error) {
		if lasts(err) {
			s.end(fmt.Errorf("it cannot open the copies to producers: %w", err))
		}
		unlessFailed(done, func() {
			s.awaitSaving(func(error) {
				s.log.Info("finished", "count", len(names), "topics", strings.Join(names[:min(len(names), 20)], ","))
				s.end(s.overrun)
			})
		})(err)
	})
}

func (s *session) releaseTopic(from, to *listed, done func(error)) {
	l, _ := get[link](s.state, linkKey(to.identity))
	if !l.Finished || l.Released {
		done(nil)
		return
	}
	s.source.settings(from.Name, with(done, func(source settings) {
		s.target.settings(to.Name, with(done, func(target settings) {
			wanted := s.alignment(to.Name, source, target, false)
			if l.KeepsOffsets {
				wanted[config.KeepOffsets] = nil
			}
			s.target.alter(to.Name, wanted, unlessFailed(done, func() {
				l.Released = true
				save(s, linkKey(to.identity), l)
				done(nil)
			}))
		}))
	}))
}
