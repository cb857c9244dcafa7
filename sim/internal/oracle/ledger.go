package oracle

import (
	"maps"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/client"
	"odradek/sim/internal/plan"
)

// The kinds of key in __consumer_offsets that say who owns what. They are read with none of the coordinator's code.
const (
	offsetKey     = 1
	generationKey = 2
	epochKey      = 3
	targetKey     = 6
	progressKey   = 8
)

// firstTargetEpoch is that of a new group, which has no record of it.
const firstTargetEpoch = 1

// A ledger is the groups as one era of a partition of __consumer_offsets has them.
type ledger struct {
	*partition
	read    int // batches
	groups  map[string]*roster
	pending []storedCommit // in transactions that are open

	translations []translation
}

// A storedCommit is the record of an offset.
type storedCommit struct {
	group     *roster
	partition client.Partition
	token     string
	batch     *batch
	offset    int64
}

// land makes it the group's offset, unless a later record is that already.
func (c storedCommit) land() {
	if g, p := c.group, c.partition; c.batch.end >= g.landedAt[p] {
		g.landed[p], g.tokens[c.token], g.landedAt[p] = append(g.landed[p], c.token), true, c.batch.end
		g.storedAt[p] = append(g.storedAt[p], c.offset)
	}
}

// A roster is a group in a ledger.
type roster struct {
	classic bool
	// epoch is a consumer group's, and targetEpoch the last for which its partitions have been shared out.
	epoch, targetEpoch int32
	seats              map[string]*seat // by member id
	// granted is all that each member has been given in each generation.
	granted map[grant]bool
	// landed is the tokens of the commits to each partition, in order.
	landed   map[client.Partition][]string
	storedAt map[client.Partition][]int64 // the offsets of their records
	landedAt map[client.Partition]int64   // the end of the last one's batch
	tokens   map[string]bool
	// offsets is what each commit has stored, landed or not.
	offsets map[commitTo]int64
}

type commitTo struct {
	token     string
	partition client.Partition
}

type grant struct {
	member     string
	generation int32
	partition  client.Partition // or the zero value, for the generation itself
}

// A seat is a member's, of either protocol.
type seat struct {
	// Its generation, and the oldest in which what it was given is still its own.
	generation, admitted int32
	holds                map[client.Partition]int32 // since which generation
	// forgettable says that its coordinator may never have read of it: see [ledger.inherit].
	forgettable bool
}

func (l *ledger) roster(group string) *roster {
	if l.groups[group] == nil {
		l.groups[group] = &roster{
			seats: map[string]*seat{}, granted: map[grant]bool{}, tokens: map[string]bool{}, storedAt: map[client.Partition][]int64{},
			landed: map[client.Partition][]string{}, landedAt: map[client.Partition]int64{}, offsets: map[commitTo]int64{},
		}
	}
	return l.groups[group]
}

// catchUp replays the batches that have been committed since. Each is one decision about one group.
func (l *ledger) catchUp(e *era) {
	for batches := e.batches; l.read < len(batches); l.read++ {
		if l.read <= e.inherited && slices.ContainsFunc(l.eras[1:], func(loss *era) bool { return loss.inherited == l.read }) {
			l.inherit(endOf(batches[:l.read]))
		}
		if b := batches[l.read]; b.control() {
			l.replayMarker(b)
			continue
		}
		records, err := client.Decode(l.nodes[0].host.Memory(), batches[l.read].bytes)
		if err != nil { // that of a stable fetch has no records
			l.fail("bad-batch", "%v", err)
			return
		}
		group, changed := "", false
		for _, r := range records {
			key := &kbin.Reader{Src: r.Key}
			kind := key.Int16()
			switch group = key.String(); {
			case kind == offsetKey && r.Value != nil:
				l.replayCommit(group, client.Partition{Topic: key.String(), Index: key.Int32()}, r, batches[l.read])
			case kind == generationKey:
				l.replayGeneration(group, r.Value)
			case kind == epochKey:
				l.roster(group).epoch = epochIn(r.Value)
			case kind == targetKey:
				l.roster(group).targetEpoch = epochIn(r.Value)
			case kind == progressKey:
				l.replayProgress(group, key.String(), r.Value)
			}
			changed = changed || kind != offsetKey
		}
		if changed {
			l.checkOwners(group)
			l.checkTargets(group)
		}
	}
}

// inherit follows a loss. Compaction may have taken a member's records in favour of later ones that are now lost.
func (l *ledger) inherit(end int64) {
	if compacted := slices.Sorted(maps.Keys(l.compacted)); len(compacted) == 0 || compacted[0] >= end {
		return
	}
	for _, group := range slices.Sorted(maps.Keys(l.groups)) {
		for _, id := range slices.Sorted(maps.Keys(l.groups[group].seats)) {
			l.groups[group].seats[id].forgettable = true
		}
	}
}

// epochIn reads the first field of a value. A tombstone has 0.
func epochIn(value []byte) int32 {
	r := kbin.Reader{Src: value}
	r.Int16()
	return r.Int32()
}

// checkTargets lets no member into an epoch for which nothing has been assigned (KIP-848).
func (l *ledger) checkTargets(group string) {
	g := l.roster(group)
	if g.classic || len(g.seats) == 0 {
		return
	}
	if g.epoch > g.targetEpoch {
		l.Note(plan.AssignmentDue, max(l.state.Leader, 0))
	}
	for _, id := range slices.Sorted(maps.Keys(g.seats)) {
		if epoch := g.seats[id].generation; !g.seats[id].forgettable && epoch > max(g.targetEpoch, firstTargetEpoch) {
			l.fail("unassigned-epoch", "%s has moved %s to epoch %d, but its last assignment is of epoch %d", group, id, epoch, g.targetEpoch)
		}
	}
}

func (l *ledger) replayGeneration(group string, value []byte) {
	g, v := l.roster(group), kmsg.NewGroupMetadataValue()
	if value != nil && v.ReadFrom(value) != nil {
		l.fail("bad-batch", "a generation of %s cannot be read", group)
	}
	before := g.seats
	g.classic, g.seats = value != nil, map[string]*seat{}
	for _, m := range v.Members {
		var assignment kmsg.ConsumerMemberAssignment
		_ = assignment.ReadFrom(m.Assignment) // one that is empty gives nothing
		s := &seat{generation: v.Generation, admitted: v.Generation, holds: map[client.Partition]int32{}}
		g.seats[m.MemberID], g.granted[grant{member: m.MemberID, generation: v.Generation}] = s, true
		for _, t := range assignment.Topics {
			for _, index := range t.Partitions {
				p := client.Partition{Topic: t.Topic, Index: index}
				s.holds[p], g.granted[grant{m.MemberID, v.Generation, p}] = v.Generation, true
			}
		}
		if was := before[m.MemberID]; was != nil && !was.forgettable && was.generation > s.generation {
			l.fail("generation-fell", "%s went from generation %d back to %d", group, was.generation, s.generation)
		}
	}
}

func (l *ledger) replayProgress(group, member string, value []byte) {
	g := l.roster(group)
	if value == nil {
		if !g.classic { // a downgrade may write the generation first
			delete(g.seats, member)
		}
		return
	}
	r := &kbin.Reader{Src: value}
	_, epoch, _, _ := r.Int16(), r.Int32(), r.Int32(), r.Int8()
	s, was := &seat{generation: epoch, admitted: epoch, holds: map[client.Partition]int32{}}, g.seats[member]
	if was == nil || was.generation <= 0 {
		was = &seat{admitted: epoch}
	}
	s.admitted, g.seats[member], g.granted[grant{member: member, generation: epoch}] = was.admitted, s, true
	assigned := l.readPartitions(r)
	for _, p := range assigned {
		g.granted[grant{member, epoch, p}] = true
	}
	for _, p := range append(assigned, l.readPartitions(r)...) { // those that it is revoking are still its own
		since, held := was.holds[p]
		if s.holds[p] = epoch; held {
			s.holds[p] = since
		}
	}
	if !r.Ok() {
		l.fail("bad-batch", "the assignment of %s in %s cannot be read", member, group)
	}
}

// readPartitions leaves out those of topics that churn, whose names mean several.
func (l *ledger) readPartitions(r *kbin.Reader) (partitions []client.Partition) {
	for topics := r.CompactArrayLen(); topics > 0 && r.Ok(); topics-- {
		id, name := r.Uuid(), ""
		if i := slices.IndexFunc(l.partitions, func(p *partition) bool { return p.id.TopicID == id }); i >= 0 {
			name = l.partitions[i].id.Topic
		}
		for n := r.CompactArrayLen(); n > 0 && r.Ok(); n-- {
			if p := (client.Partition{Topic: name, Index: r.Int32()}); l.plan.Topic(name).Churn == 0 {
				partitions = append(partitions, p)
			}
		}
		kmsg.SkipTags(r)
	}
	return partitions
}

func (l *ledger) checkOwners(group string) {
	g := l.roster(group)
	members := slices.Sorted(maps.Keys(g.seats))
	for _, p := range l.partitions {
		key := client.Partition{Topic: p.id.Topic, Index: p.id.Index}
		owners := slices.DeleteFunc(slices.Clone(members), func(id string) bool {
			_, holds := g.seats[id].holds[key]
			return !holds || g.seats[id].forgettable
		})
		if len(owners) > 1 {
			l.fail(plan.DoubleOwnership, "%s has given %s to %v", group, p.name, owners)
		}
	}
}

// replayCommit requires the committer to be a member that nothing stored before has fenced.
func (l *ledger) replayCommit(group string, p client.Partition, r client.Record, b *batch) {
	g, v := l.roster(group), kmsg.NewOffsetCommitValue()
	err := v.ReadFrom(r.Value)
	who, signed := signer(v.Metadata)
	if !l.plan.Signs(group) {
		who, signed = Nobody, true
	}
	if err != nil || !signed {
		l.fail("bad-batch", "a commit of %s cannot be read", group)
		return
	}
	if l.plan.Copy(p.Topic).Of != "" {
		l.translations = append(l.translations, translation{group, commitTo{v.Metadata, p}, v.Offset, l.End(p)})
		l.Note(plan.OffsetTranslated, max(l.state.Leader, 0))
		return
	}
	g.offsets[commitTo{v.Metadata, p}] = v.Offset
	if c := (storedCommit{g, p, v.Metadata, b, r.Offset}); b.transactional() {
		l.pending = append(slices.DeleteFunc(l.pending, func(retried storedCommit) bool {
			return retried.group == g && retried.partition == p && retried.batch.producer() == b.producer()
		}), c)
		if slices.ContainsFunc(l.pending, func(other storedCommit) bool { return other != c && other.group == g && other.partition == p }) {
			l.Note(plan.OffsetsRivalled, max(l.state.Leader, 0))
		}
	} else {
		c.land()
	}
	if s := g.seats[who.ID]; who != Nobody && (s == nil || !s.mayCommit(p, who.Generation, g.classic) && !l.mayRepeat(g, s, who.Generation)) {
		state := "is not a member"
		if s != nil {
			state = "is in generation " + strconv.Itoa(int(s.generation))
		}
		l.fail("zombie-commit", "%s has stored %q for %s-%d, but that member %s", group, v.Metadata, p.Topic, p.Index, state)
	}
}

// mayRepeat reports whether a commit can be from a classic generation that was lost. Its number is used
// again, and counts from the join, which is before anything is stored.
func (l *ledger) mayRepeat(g *roster, s *seat, generation int32) bool {
	return g.classic && len(l.eras) > 1 && generation > s.generation
}

func (l *ledger) replayMarker(b *batch) {
	commit, _ := b.commits()
	l.pending = slices.DeleteFunc(l.pending, func(c storedCommit) bool {
		ended := c.batch.producer() == b.producer()
		if ended && commit {
			c.land()
		}
		return ended
	})
}

// mayCommit lets an older epoch of the consumer protocol pass for a partition that has been held since (KIP-1251).
func (s *seat) mayCommit(p client.Partition, generation int32, classic bool) bool {
	since, holds := s.holds[p]
	return generation == s.generation || !classic && holds && since <= generation && generation < s.generation
}
