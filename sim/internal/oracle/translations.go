package oracle

import (
	"fmt"
	"slices"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// A translation is a commit that a mirror has made in a copy. Its token is that of the source's commit.
type translation struct {
	group string
	commitTo
	offset int64
	end    int64 // of the copy, at that time
}

// checkTranslations lets no offset that a group has had in a copy pass a record which it had not read in
// the source. It says which group would get a record again, though it stands still at the source's end.
func (p *partition) checkTranslations(source *partition) (stale string) {
	here, there := client.Partition{Topic: p.id.Topic, Index: p.id.Index}, client.Partition{Topic: source.id.Topic, Index: source.id.Index}
	pairs, latest := p.watch.pairing.pairs, map[string]int64{}
	for _, t := range p.translations() {
		offset, known := source.committedAs(t.group, commitTo{t.token, there})
		if t.partition != here || !known {
			continue
		}
		unread := slices.IndexFunc(pairs, func(at pair) bool { return at.source >= offset })
		if latest[t.group] = t.offset; t.offset > t.end || unread >= 0 && pairs[unread].copy < t.offset {
			p.fail("failover-skips", "%s was at offset %d in the source, and has been set to %d of %d, beyond what it had read", t.group, offset, t.offset, t.end)
		}
	}
	for _, group := range source.plan.Groups() {
		tokens, known := source.Offsets(group, there)
		if !known || len(tokens) == 0 || slices.Contains(p.plan.Groups(), group) { // whose members here keep the mirror out
			continue
		}
		offset, _ := source.committedAs(group, commitTo{tokens[len(tokens)-1], there})
		if at, translated := latest[group]; !translated || slices.ContainsFunc(pairs, func(record pair) bool { return record.source < offset && record.copy >= at }) {
			return fmt.Sprintf("the offset of %s in %s", group, source.name)
		}
	}
	return ""
}

func (o *Oracle) translations() (all []translation) {
	for _, p := range o.partitions {
		if p.id.Topic == plan.OffsetsTopic {
			all = append(all, p.ledger(p.era()).translations...)
		}
	}
	return all
}

// committedAs returns the offset that a group's commit has stored.
func (o *Oracle) committedAs(group string, commit commitTo) (offset int64, known bool) {
	for _, g := range o.rosters(group) {
		if offset, known = g.offsets[commit]; known {
			break
		}
	}
	return offset, known
}
