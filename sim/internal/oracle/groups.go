package oracle

import (
	"fmt"
	"slices"
	"time"

	"odradek/checker"
	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// Nobody signs the commits of a client that is in no group.
var Nobody = client.Membership{ID: "-", Generation: -1}

// Sign makes the token of a commit from a word that is unique. It says who made the commit.
func Sign(word string, who client.Membership) string {
	return fmt.Sprintf("%s %d %s", word, who.Generation, who.ID)
}

func signer(token string) (who client.Membership, ok bool) {
	var word string
	_, err := fmt.Sscanf(token, "%s %d %s", &word, &who.Generation, &who.ID)
	return who, err == nil
}

// Home returns the partition whose leader is a group's coordinator.
func (o *Oracle) Home(group string) client.Partition { return o.home(plan.OffsetsTopic, group) }

func (o *Oracle) home(topic, key string) client.Partition {
	var hash, partitions int32
	for _, letter := range key {
		hash = 31*hash + letter
	}
	for _, p := range o.partitions {
		if p.id.Topic == topic {
			partitions++
		}
	}
	return client.Partition{Topic: topic, Index: max(hash, -hash, 0) % max(partitions, 1)}
}

// rosters returns a group as each era has committed it, the newest last.
func (o *Oracle) rosters(group string) (all []*roster) {
	p := o.find(o.Home(group))
	if p == nil {
		return nil
	}
	for _, e := range p.eras {
		all = append(all, p.ledger(e).roster(group))
	}
	return all
}

// ledger returns that of an era, which has read all that is committed.
func (p *partition) ledger(e *era) *ledger {
	if p.ledgers[e] == nil {
		p.ledgers[e] = &ledger{partition: p, groups: map[string]*roster{}}
	}
	p.ledgers[e].catchUp(e)
	return p.ledgers[e]
}

// Offsets returns the tokens of the commits that have become a group's offset, in order. After a loss nobody can say.
func (o *Oracle) Offsets(group string, p client.Partition) (tokens []string, known bool) {
	if all := o.rosters(group); len(all) == 1 {
		return all[0].landed[p], true
	}
	return nil, false
}

// CoordinatedFor reports whether a broker has been a group's one coordinator for so long, and has lost nothing.
func (o *Oracle) CoordinatedFor(group string, broker int32, d time.Duration) bool {
	before, _ := slices.BinarySearch(o.moments, o.world.Now().Add(-d))
	return !o.MayHaveLost(o.Home(group)) && o.LedSince(o.Home(group), broker, checker.Time(before))
}

// CheckGroup holds what has been committed of a group to the invariants.
func (o *Oracle) CheckGroup(group string) { o.rosters(group) }

// Landed reports whether the record of a commit has been committed.
func (o *Oracle) Landed(group, token string) bool {
	return slices.ContainsFunc(o.rosters(group), func(g *roster) bool { return g.tokens[token] })
}

// Granted reports whether records have been committed that give a member these partitions in its generation.
func (o *Oracle) Granted(group string, who client.Membership, partitions []client.Partition) bool {
	return slices.ContainsFunc(o.rosters(group), func(g *roster) bool {
		return g.granted[grant{member: who.ID, generation: who.Generation}] &&
			!slices.ContainsFunc(partitions, func(p client.Partition) bool { return !g.granted[grant{who.ID, who.Generation, p}] })
	})
}

// Unfenced reports whether what a member was given in a generation can still be its own. After a loss nobody can say.
func (o *Oracle) Unfenced(group string, who client.Membership) bool {
	all := o.rosters(group)
	if len(all) != 1 {
		return false
	}
	s := all[0].seats[who.ID]
	return s != nil && s.generation > 0 && s.admitted <= who.Generation
}

// Incremental reports whether a group has members under the consumer protocol, and known whether it has any.
func (o *Oracle) Incremental(group string) (incremental, known bool) {
	all := o.rosters(group)
	if len(all) == 0 {
		return false, false
	}
	g := all[len(all)-1]
	return !g.classic, len(g.seats) > 0
}

// TestifyOffset gives the history of a committed offset its log, and the losses that were allowed.
// One that takes a commit may also take those that compaction had dropped for it.
func (o *Oracle) TestifyOffset(group string, p client.Partition, history *checker.CommittedOffset) {
	for _, g := range o.rosters(group) {
		bereft := slices.ContainsFunc(history.Log, func(token string) bool { return !g.tokens[token] })
		for i, token := range history.Log {
			if !g.tokens[token] || bereft && i < len(g.storedAt[p]) && o.find(o.Home(group)).compacted[g.storedAt[p][i]] {
				history.Lost = append(history.Lost, token)
			}
		}
		history.Log = g.landed[p]
	}
}

// TopicsKnown reports whether the topics that do not churn exist, and every node that runs knows it.
func (o *Oracle) TopicsKnown() bool {
	return o.Current() && !slices.ContainsFunc(o.plan.Topics, func(t plan.Topic) bool {
		return t.Churn == 0 && o.find(client.Partition{Topic: t.Name}) == nil
	})
}
