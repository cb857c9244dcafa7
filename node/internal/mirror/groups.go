package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/env"
)

const offsetsTopic = "__consumer_offsets"

// The last versions that are about one group, and name its topics.
const lastPlainFind, lastPlainOffsetFetch, lastPlainOffsetCommit = 3, 7, 9

// syncing is a session's work on groups and ACLs.
type syncing struct {
	groupsAt    env.Time // Never while a pass is under way
	passed      bool     // over the groups, however well
	earlyPasses int      // in a row, that have met a partition which was not being read yet
	seenGroups  []string // that have offsets in topics that are being copied
	aclsAt      env.Time
}

// A group is one that a broker of the source coordinates.
type group struct {
	name, coordinator string
	hasMembers        bool
}

type bookmark struct {
	offset   int64
	metadata *string
}

// A groupPass takes the offsets of every group to the target.
type groupPass struct {
	*session
	final  bool // the groups must have stopped, and all must succeed
	copies map[string]*topic
	pinned map[place][]int64
	seen   []string
	early  bool
}

// pinned says that rounds need not wait to learn where the groups are, whose places the maps of offsets are to keep.
func (s *session) pinned() bool { return s.groupsEvery == 0 || s.passed || s.pins != nil }

// nextGroupPass leaves all but the first to a finish, whose commits no older one may follow.
func (s *session) nextGroupPass() env.Time {
	if s.groupsEvery == 0 || s.finishing && s.passed {
		return env.Never
	}
	return s.groupsAt
}

func (s *session) passOverGroups() {
	s.groupsAt = env.Never
	s.syncGroups(false, func(err error) {
		s.report(theGroups, err)
		if s.passed, s.groupsAt = true, s.now().Add(s.groupsEvery); s.earlyPasses > 0 {
			s.groupsAt = s.now().Add(s.backoff(s.earlyPasses, s.groupsEvery))
		}
	})
}

func (s *session) syncGroups(final bool, done func(error)) {
	p := &groupPass{session: s, final: final, copies: map[string]*topic{}, pinned: map[place][]int64{}}
	for _, t := range s.tended {
		p.copies[t.link.Source.Name] = t
	}
	s.source.groups(func(groups []group, unlisted error) {
		groups = slices.DeleteFunc(groups, func(g group) bool { return !s.groups.selects(g.name) })
		forEach(groups, adminWidth, p.sync, func(err error) {
			if err = cmp.Or(unlisted, err); err == nil || s.pins == nil {
				slices.Sort(p.seen)
				s.pins, s.seenGroups = p.pinned, p.seen
			}
			if err == nil {
				s.forgetGroupsBut(groups)
			}
			if s.earlyPasses++; !p.early {
				s.earlyPasses = 0
			}
			done(explain(err, "Describe on the source's groups, and Read on the target's and on their topics"))
		})
	})
}

func (s *session) forgetGroupsBut(groups []group) {
	listed := map[string]bool{}
	for _, g := range groups {
		listed[g.name] = true
	}
	for _, key := range s.storedKeys(groupStem) {
		if parts := strings.SplitN(key, "/", 4); !listed[parts[len(parts)-1]] {
			s.unsaved[key] = nil
		}
	}
}

// groups lists those that can have offsets. With an error it has those that it got. A group is listed only by
// its coordinator, so the list is whole if the offsets topic has the same leaders before and after.
func (c *cluster) groups(done func([]group, error)) {
	found, brokers := map[string]group{}, slices.Sorted(maps.Values(c.brokers))
	homes := c.selected(func(name string) bool { return name == offsetsTopic })
	checkLeaders := func(done func(error)) { c.ends(homes, func(_ map[place]int64, err error) { done(err) }) }
	list := func(done func(error)) {
		forEach(brokers, len(brokers), func(broker string, done func(error)) { c.listGroups(broker, found, done) }, done)
	}
	forEach([]step{checkLeaders, list, checkLeaders}, 1, func(take step, done func(error)) { take(done) }, func(err error) {
		done(slices.SortedFunc(maps.Values(found), func(a, b group) int { return cmp.Compare(a.name, b.name) }), err)
	})
}

func (c *cluster) listGroups(broker string, into map[string]group, done func(error)) {
	ask(c, broker, kmsg.NewPtrListGroupsRequest(), done, func(response *kmsg.ListGroupsResponse) error {
		for _, g := range response.Groups {
			if !strings.EqualFold(g.GroupType, "share") {
				into[g.Group] = group{g.Group, broker, !slices.Contains([]string{"", "Empty", "Dead"}, g.GroupState)}
			}
		}
		return verdict(response.ErrorCode, nil)
	})
}

func (c *cluster) bookmarks(g group, stable bool, done func(map[place]bookmark, error)) {
	found, request := map[place]bookmark{}, &kmsg.OffsetFetchRequest{Group: g.name, RequireStable: stable}
	ask(c, g.coordinator, request, func(err error) { done(found, err) }, func(response *kmsg.OffsetFetchResponse) error {
		err := verdict(response.ErrorCode, nil)
		for _, t := range response.Topics {
			for _, row := range t.Partitions {
				if err = cmp.Or(err, verdict(row.ErrorCode, nil)); row.Offset >= 0 {
					found[place{t.Topic, row.Partition}] = bookmark{row.Offset, row.Metadata}
				}
			}
		}
		if errors.Is(err, kerr.GroupIDNotFound) {
			return nil
		}
		return err
	})
	request.Version = lastPlainOffsetFetch
}

func (c *cluster) findGroup(name string, done func(group, error)) {
	g, request := group{name: name}, &kmsg.FindCoordinatorRequest{CoordinatorKey: name}
	ask(c, "", request, func(err error) { done(g, err) }, func(response *kmsg.FindCoordinatorResponse) error {
		g.coordinator = address(response.Host, response.Port)
		return verdict(response.ErrorCode, nil)
	})
	request.Version = lastPlainFind
}

// A move is a group's offset in a partition, on both sides.
type move struct {
	lane *lane
	bookmark
	translated int64
}

func (p *groupPass) sync(g group, finished func(error)) {
	done := func(err error) {
		if err != nil {
			err = fmt.Errorf("the group %.200q: %w", g.name, err)
		}
		finished(err)
	}
	p.source.bookmarks(g, p.final, with(done, func(bookmarks map[place]bookmark) {
		switch moves := p.moves(bookmarks); {
		case len(moves) == 0:
			done(nil)
		case p.final && g.hasMembers:
			done(fmt.Errorf("it still has members at %s", p.source.alias))
		default:
			p.seen = append(p.seen, g.name)
			p.target.findGroup(g.name, with(done, func(there group) {
				p.target.bookmarks(there, false, with(done, func(present map[place]bookmark) { p.commit(there, moves, present, done) }))
			}))
		}
	}))
}

// moves leaves out a partition whose source may no longer be the log that was copied.
func (p *groupPass) moves(bookmarks map[place]bookmark) (moves []move) {
	for _, at := range slices.SortedFunc(maps.Keys(bookmarks), comparePlaces) {
		b, t := bookmarks[at], p.copies[at.Topic]
		if p.selects(at.Topic) {
			p.pinned[at] = append(p.pinned[at], b.offset)
		}
		if t != nil && at.Index >= 0 && int(at.Index) < len(t.lanes) && t.lanes[at.Index].verified {
			moves = append(moves, move{t.lanes[at.Index], b, t.lanes[at.Index].translate(b.offset)})
		} else {
			p.early = p.early || p.selects(at.Topic)
		}
	}
	return moves
}

func comparePlaces(a, b place) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
}

// commit only moves a group forward, as it may have failed over and read on, unless it has been set back at the source.
func (p *groupPass) commit(g group, moves []move, present map[place]bookmark, done func(error)) {
	request, synced := kmsg.NewPtrOffsetCommitRequest(), map[string]map[int32]int64{}
	request.Group = g.name
	for _, m := range moves {
		to, key := m.lane.to, groupKey(m.lane.topic.copy, g.name)
		if synced[key] == nil {
			synced[key] = map[int32]int64{}
			last, _ := get[map[int32]int64](p.state, key)
			maps.Copy(synced[key], last)
		}
		there, committed := present[place{to.Topic, to.Index}]
		left, began, handed := m.lane.topic.back.handover(m.lane.topic.link.Source, to.Index, g.name)
		if _, seen := synced[key][to.Index]; !seen {
			synced[key][to.Index] = began
		}
		switch {
		case !committed || m.translated > there.offset || m.offset < synced[key][to.Index] && m.translated < there.offset:
			if n := len(request.Topics); n == 0 || request.Topics[n-1].Topic != to.Topic {
				request.Topics = append(request.Topics, kmsg.OffsetCommitRequestTopic{Topic: to.Topic})
			}
			rows := &request.Topics[len(request.Topics)-1].Partitions
			*rows = append(*rows, kmsg.OffsetCommitRequestTopicPartition{Partition: to.Index, Offset: m.translated, LeaderEpoch: noEpoch, Metadata: m.metadata})
		case p.final && m.translated < there.offset && (!handed || there.offset != left):
			p.log.Warn("a group has read further in the copy than in the source, and stays there", "group", g.name,
				"partition", place{to.Topic, to.Index}.String(), "offset", there.offset, "translated_offset", m.translated)
		}
		synced[key][to.Index] = m.offset
	}
	p.send(g, request, func(err error) {
		for _, key := range slices.Sorted(maps.Keys(synced)) {
			if err == nil && !slices.Equal(p.state[key], encode(synced[key])) {
				save(p.session, key, synced[key])
			}
		}
		if errors.Is(err, kerr.UnknownMemberID) {
			if err = nil; p.final {
				err = fmt.Errorf("it has members at %s already, so its offsets cannot be set", p.target.alias)
			}
		}
		done(err)
	})
}

// send has no generation, so a coordinator refuses it for a group that has members.
func (p *groupPass) send(g group, request *kmsg.OffsetCommitRequest, done func(error)) {
	if len(request.Topics) == 0 {
		done(nil)
		return
	}
	ask(p.target, g.coordinator, request, done, func(response *kmsg.OffsetCommitResponse) (err error) {
		for _, t := range response.Topics {
			for _, row := range t.Partitions {
				err = cmp.Or(err, verdict(row.ErrorCode, nil))
			}
		}
		return err
	})
	request.Version = lastPlainOffsetCommit
}
