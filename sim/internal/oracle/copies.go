package oracle

import (
	"fmt"
	"slices"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// A mirror's copies are judged by the committed logs of both clusters, with all that cleaning has
// taken put back. Nothing that the mirror says of itself counts.

// A pair is where one record is in the source, and in the copy.
type pair struct{ source, copy int64 }

// A pairing is a copy, laid beside one era of its source.
type pairing struct {
	pairs   []pair
	thinned bool  // the copy has passed over records that the source had cleaned
	rest    int64 // the first record that the copy still has to get, or -1

	fault func() // fails the run, if the copy cannot be of that era
}

// restless reports whether a topic or a transactional id is that of mirrors which still run. Their signs of life are transactions.
func (o *Oracle) restless(name string) bool { return !o.Deserted && o.plan.Copy(name).Name != "" }

// sourceOf returns the partition that one is a copy of, or nil.
func (p *partition) sourceOf() *partition {
	if of := p.plan.Copy(p.id.Topic).Of; of != "" {
		return p.Source.find(client.Partition{Topic: of, Index: p.id.Index})
	}
	return nil
}

// sourceStart is up to where a mirror may delete, to have a copy begin as its source does.
func (p *partition) sourceStart() int64 {
	if source := p.sourceOf(); source != nil && p.plan.Copy(p.id.Topic).KeepsOffsets {
		return source.start
	}
	return 0
}

// visible returns what read_committed would get of an era, had nothing been cleaned, and whether it would leave records out.
func (p *partition) visible(e *era) (records []*entry, filtered bool) {
	for i, b := range e.batches {
		switch fateOf(e.batches[i:], endOf(e.batches)) {
		case kept:
			for j := range p.entriesOf(b) {
				records = append(records, &b.entries[j])
			}
		case aborted:
			filtered = true
		default:
		}
	}
	return records, filtered
}

// cleaned reports whether a reader may have found an offset gone.
func (p *partition) cleaned(offset int64) bool { return offset < p.start || p.compacted[offset] }

// pairUp finds each record of a copy in an era of its source, behind the one before it.
func (p *partition) pairUp(copied []*entry, source *partition, e *era) (found pairing) {
	originals, _ := source.visible(e)
	next := 0
	for _, c := range copied {
		ahead := slices.IndexFunc(originals[next:], c.sameContents)
		if ahead < 0 {
			return pairing{fault: func() { p.failStray(c, slices.ContainsFunc(originals, c.sameContents)) }}
		}
		if i := slices.IndexFunc(originals[next:next+ahead], func(e *entry) bool { return !source.cleaned(e.Offset) }); i >= 0 {
			missed := originals[next+i]
			return pairing{fault: func() {
				p.fail("copy-skips", "it goes on at offset %d without %.40q, which the source has at %d", c.Offset, Identity(missed.Record), missed.Offset)
			}}
		}
		next += ahead + 1
		found.pairs, found.thinned = append(found.pairs, pair{originals[next-1].Offset, c.Offset}), found.thinned || ahead > 0
	}
	found.rest = -1
	if i := slices.IndexFunc(originals[next:], func(e *entry) bool { return !source.cleaned(e.Offset) }); i >= 0 {
		found.rest = originals[next+i].Offset
	}
	return found
}

func (p *partition) failStray(c *entry, earlier bool) {
	if earlier {
		p.fail("copy-repeats", "it has %.40q at offset %d, behind that record or a later one", Identity(c.Record), c.Offset)
	} else {
		p.fail("copy-differs", "it has %.40q at offset %d with key %q and timestamp %d, and the source has committed no such record", Identity(c.Record), c.Offset, c.Key, c.TimestampMs)
	}
}

// A copyWatch is what the last look at a copy has found.
type copyWatch struct {
	changes         int // of both oracles
	pairing         pairing
	aborted, forked bool
}

// CheckCopies holds the copies and their groups to their sources. It says what a mirror has yet to copy, or is empty.
// After a loss in this cluster nothing is promised of them.
func (o *Oracle) CheckCopies() (lacking string) {
	for _, p := range o.partitions {
		if o.plan.Topic(p.id.Topic).Name == "" && !plan.IsInternal(p.id.Topic) {
			p.fail("stray-copy", "the plan has no such topic, and it is the copy of none")
		}
	}
	if !o.Intact() {
		return ""
	}
	for _, c := range o.plan.Copies {
		for i := range int32(c.Partitions) {
			what := ""
			if p := o.find(client.Partition{Topic: c.Name, Index: i}); p == nil {
				what = "a partition of " + c.Name
			} else if source := p.sourceOf(); source != nil {
				what = p.checkCopy(source, c.KeepsOffsets)
			}
			if lacking == "" {
				lacking = what
			}
		}
	}
	return lacking
}

func (p *partition) checkCopy(source *partition, keepsOffsets bool) (lacking string) {
	// A loss can change the fate of a transaction without touching its records.
	if source.mayHang() {
		return ""
	}
	if changes := p.Changes + source.Changes; changes != p.watch.changes {
		p.watch.changes = changes
		p.look(source, keepsOffsets)
	}
	if len(source.eras) > 1 || p.world.Failure() != nil {
		return ""
	}
	stale := p.checkTranslations(source)
	switch rest := p.watch.pairing.rest; {
	case rest >= 0:
		return fmt.Sprintf("offset %d of %s", rest, source.name)
	case keepsOffsets && endOf(p.era().batches) != endOf(source.era().batches):
		return "the end of " + source.name
	}
	return stale
}

// look requires a copy to be the beginning of one era of its source. It may stop for good where that has lost records.
func (p *partition) look(source *partition, keepsOffsets bool) {
	copied, filtered := p.visible(p.era())
	was, is := p.watch.pairing, p.pairUp(copied, source, source.era())
	fault := is.fault
	for i := len(source.eras) - 2; i >= 0 && is.fault != nil; i-- {
		if is = p.pairUp(copied, source, source.eras[i]); is.fault == nil && !p.watch.forked {
			p.watch.forked = true
			p.Note(plan.CopyForked, 0)
		}
	}
	if p.watch.pairing = is; is.fault != nil {
		fault()
		return
	}
	leader, gap := max(p.state.Leader, 0), false
	for i := min(len(was.pairs), len(is.pairs)); i < len(is.pairs) && keepsOffsets; i++ {
		if at := is.pairs[i]; at.source != at.copy {
			p.fail("copy-moved", "it has the source's offset %d at %d", at.source, at.copy)
		}
		gap = gap || i > 0 && is.pairs[i].copy > is.pairs[i-1].copy+1
	}
	for _, sign := range []struct {
		plan.Situation
		seen bool
	}{
		{plan.CopyGrew, len(is.pairs) > len(was.pairs)}, {plan.GapKept, gap},
		{plan.CopyThinned, is.thinned && !was.thinned}, {plan.CopyAborted, filtered && !p.watch.aborted},
	} {
		if sign.seen {
			p.Note(sign.Situation, leader)
		}
	}
	p.watch.aborted = filtered
}
