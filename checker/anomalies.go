package checker

import (
	"cmp"
	"slices"
)

// checkLogs requires each log to be whole appends, each at most once.
func (c *partitionCheck) checkLogs() {
	for _, e := range c.eras {
		offsets := make(map[string]int, len(e.log))
		repeats := map[string]int{}
		for offset, value := range e.log {
			if first, seen := offsets[value]; seen && !e.revived && !isMarker(value) {
				if repeats[value]++; c.writers[value] == nil || repeats[value] > c.writers[value].Resends {
					c.report(Duplicate, "%.40q is at offsets %d and %d", value, first, offset)
				}
			}
			offsets[value] = offset
		}
		for offset := 0; offset < len(e.log); {
			var writer *Append
			if e.fates[offset] != marker {
				writer = c.writerOf(Entry{int64(offset), e.log[offset]})
			}
			if writer == nil {
				offset++
				continue
			}
			if writer.Outcome == Written && writer.Resends == 0 && writer.Offset != int64(offset) {
				c.report(InconsistentOffsets, "%.40q was written at offset %d, but is at %d", e.log[offset], writer.Offset, offset)
			}
			end := min(offset+len(writer.Values), len(e.log))
			if !slices.Equal(e.log[offset:end], writer.Values) {
				c.report(TornAppend, "the batch of %.40q is not whole at offset %d", e.log[offset], offset)
			}
			offset = end
		}
	}
}

// writerOf returns the append that may have stored an entry, or reports that there is none.
func (c *partitionCheck) writerOf(entry Entry) *Append {
	writer := c.writers[entry.Value]
	switch {
	case writer == nil:
		c.report(Phantom, "%.40q is at offset %d, but nobody sent it there", entry.Value, entry.Offset)
	case writer.Outcome == Failed:
		c.report(FailedWriteRead, "%.40q is at offset %d, but was refused", entry.Value, entry.Offset)
	}
	return writer
}

func (c *partitionCheck) checkAcknowledgements() {
	type sender struct {
		client int
		era    *era
	}
	appends := slices.Clone(c.Appends)
	slices.SortStableFunc(appends, func(a, b Append) int { return cmp.Compare(a.Call, b.Call) })
	previous := map[sender]*Append{}
	for i := range appends {
		a := &appends[i]
		if a.Outcome != Acknowledged || len(a.Values) == 0 {
			continue
		}
		entries := make([]Entry, len(a.Values))
		for i, value := range a.Values {
			entries[i] = Entry{a.Offset + int64(i), value}
		}
		e, absent, ok := c.explain(a.Call, a.Return, entries)
		if !ok {
			c.reportAbsent(e, absent)
			continue
		}
		// An append whose outcome is unknown may land late, so only these have an order.
		from := sender{a.Client, e}
		if before := previous[from]; before != nil && before.Resends == 0 && before.Call < a.Call && before.Offset > a.Offset {
			c.report(NonmonotonicSend, "client %d sent %.40q before %.40q, but they are at offsets %d and %d",
				a.Client, before.Values[0], a.Values[0], before.Offset, a.Offset)
		}
		previous[from] = a
	}
}

func (c *partitionCheck) reportAbsent(e *era, acked Entry) {
	switch elsewhere := slices.Index(e.log, acked.Value); {
	case elsewhere >= 0:
		c.report(InconsistentOffsets, "%.40q was acknowledged at offset %d, but is at %d", acked.Value, acked.Offset, elsewhere)
	case acked.Offset >= 0 && acked.Offset < int64(len(e.log)):
		c.report(LostWrite, "%.40q was acknowledged at offset %d, which holds %.40q", acked.Value, acked.Offset, e.log[acked.Offset])
	default:
		c.report(Unseen, "%.40q was acknowledged at offset %d, but the log ends at %d", acked.Value, acked.Offset, len(e.log))
	}
}

func (c *partitionCheck) checkPolls() {
	positions := map[int]int64{}
	for _, poll := range c.Polls {
		if poll.Seek {
			delete(positions, poll.Client)
		}
		for _, entry := range poll.Entries {
			if writer := c.writerOf(entry); poll.Committed && writer != nil && writer.Transaction != nil {
				c.checkIsolation(&poll, entry, writer.Transaction)
			}
			switch want, known := positions[poll.Client]; {
			case known && entry.Offset > want && !c.mayPass(&poll, want, entry.Offset):
				c.report(PollSkip, "client %d went from offset %d on to %d", poll.Client, want-1, entry.Offset)
			case known && entry.Offset < want:
				c.report(NonmonotonicPoll, "client %d went from offset %d back to %d", poll.Client, want-1, entry.Offset)
			}
			positions[poll.Client] = entry.Offset + 1
		}
		if _, absent, ok := c.explain(poll.Call, poll.Return, poll.Entries); !ok {
			c.report(InconsistentOffsets, "client %d read %.40q at offset %d, where the log does not have it",
				poll.Client, absent.Value, absent.Offset)
		}
	}
}
