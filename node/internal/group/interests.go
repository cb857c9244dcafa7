package group

import (
	"encoding/binary"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"
	"time"

	"odradek/node/env"
	"odradek/node/internal/acl"
	"odradek/node/internal/metadata"
	"odradek/node/internal/pattern"
)

// matchingTime is how long one call may spend on patterns. The next goes on from there.
const matchingTime = 100 * time.Millisecond

// interests is what the members of a consumer group subscribe to.
type interests struct {
	named    map[string]int // how many name each topic
	patterns map[string]*matcher
	// resolvedIn is the image in which the patterns were matched. It is nil without subscribers.
	resolvedIn *metadata.Image
	stale      bool
	// topicsHash covers the ids and sizes of the topics. It is stored, so a successor notices what it has missed.
	topicsHash int64
}

type matcher struct {
	users   int
	regexp  *regexp.Regexp
	matches map[string]bool // nil until it is resolved
	untried []string

	// With an authorizer a pattern matches only what one of its members may describe.
	// That is the same member for as long as it stays, so that two cannot take turns.
	viewer string
	judge  acl.Judge
}

// vouch lets a member with a pattern be its viewer, if it has none.
func (g *consumerGroup) vouch(m *member, who acl.Subject) {
	p := g.patterns[m.pattern]
	if p == nil || !g.image.Local.Security.Authorizer {
		return
	}
	if last, stays := g.members.Get(p.viewer); stays && last != m && last.pattern == m.pattern {
		return
	}
	if p.viewer = m.id; p.judge.Subject != who {
		p.judge.Subject, p.judge.Table, g.stale = who, nil, true
	}
}

func newInterests() interests {
	return interests{named: map[string]int{}, patterns: map[string]*matcher{}, stale: true}
}

// subscribe counts a member in, or with -1 out.
func (in *interests) subscribe(p *profile, sign int) {
	for _, name := range p.topics {
		before := in.named[name]
		if in.named[name] += sign; in.named[name] == 0 {
			delete(in.named, name)
		}
		in.stale = in.stale || before == 0 || before+sign == 0
	}
	if p.pattern == "" {
		return
	}
	if in.patterns[p.pattern] == nil {
		compiled, _ := pattern.Compile(p.pattern) // a stored one that this release refuses matches nothing
		in.patterns[p.pattern], in.stale = &matcher{regexp: compiled}, true
	}
	if in.patterns[p.pattern].users += sign; in.patterns[p.pattern].users == 0 {
		delete(in.patterns, p.pattern)
		in.stale = true
	}
}

// resolve reports whether the topics differ from the last time.
func (in *interests) resolve(image *metadata.Image, clock env.Clock) (changed bool) {
	if in.resolvedIn == image && !in.stale {
		return false
	}
	names := slices.Sorted(maps.Keys(in.named))
	until, done := clock.Now().Add(matchingTime), true
	for _, text := range slices.Sorted(maps.Keys(in.patterns)) {
		p := in.patterns[text]
		if image.Local.Security.Authorizer && p.viewer == "" { // after a load, until a heartbeat
			done = false
			continue
		}
		for p.catchUp(image, in.resolvedIn); len(p.untried) > 0 && clock.Now() < until; {
			p.tryNext(image)
		}
		names, done = append(names, in.matches(text)...), done && len(p.untried) == 0
	}
	if !done {
		in.resolvedIn, in.stale = image, true
		return false
	}
	slices.Sort(names)
	hash := fnv.New64a()
	for _, name := range slices.Compact(names) {
		if t := image.Topic(name); t != nil {
			_, _ = hash.Write(binary.AppendUvarint(slices.Clone(t.ID[:]), uint64(len(t.Partitions)))) // a hash never fails
		}
	}
	before := in.topicsHash
	if in.resolvedIn, in.stale, in.topicsHash = image, false, int64(hash.Sum64()); len(in.named)+len(in.patterns) == 0 {
		in.resolvedIn = nil
	}
	return in.topicsHash != before
}

func (p *matcher) catchUp(image, last *metadata.Image) {
	if p.matches != nil && (p.judge.Table == image.ACLs || p.judge.Unbound()) {
		p.untried = append(p.untried, image.ChangedSince(last)...)
		return
	}
	p.matches, p.untried, p.judge.Settings, p.judge.Table = map[string]bool{}, nil, &image.Local.Security, image.ACLs
	for t := range image.Topics() {
		p.untried = append(p.untried, t.Name)
	}
}

func (p *matcher) tryNext(image *metadata.Image) {
	name := p.untried[0]
	update(p.matches, name, true, p.regexp == nil || image.Topic(name) == nil || !p.regexp.MatchString(name) || !p.judge.May(acl.Describe, acl.Topic, name))
	p.untried = p.untried[1:]
}

// matches lists the topics of a pattern as it was last resolved.
func (in *interests) matches(text string) []string {
	if p := in.patterns[text]; p != nil {
		return slices.Sorted(maps.Keys(p.matches))
	}
	return nil
}

// covers errs toward yes while a pattern has topics to try.
func (in *interests) covers(topic string) bool {
	return in.named[topic] > 0 || slices.ContainsFunc(slices.Sorted(maps.Keys(in.patterns)), func(text string) bool {
		p := in.patterns[text]
		return p.matches == nil || len(p.untried) > 0 || p.matches[topic]
	})
}
