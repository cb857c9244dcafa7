package checker

import "slices"

// is reports whether two topics can be the same life of a name.
func (t Topic) is(other Topic) bool {
	return t.Name == other.Name && (t.ID == other.ID || t.ID == "" || other.ID == "")
}

// checkTopics holds each listing that is not stale to all that was known before it was asked for.
func checkTopics(h *History) []Violation {
	var f findings
	for _, listing := range h.Listings {
		if listing.Stale {
			continue
		}
		require := func(known Topic) {
			doomed := slices.ContainsFunc(h.Changes, func(c TopicChange) bool {
				return c.Delete && c.Outcome != Failed && c.Call <= listing.Return && c.Topic.is(known)
			})
			switch at := slices.IndexFunc(listing.Topics, known.is); {
			case doomed:
			case at < 0:
				f.report(LostTopic, "%s %s existed and nobody deleted it, but it is gone", known.Name, known.ID)
			case listing.Topics[at].Partitions < known.Partitions:
				f.report(LostTopic, "%s had %d partitions, and later %d", known.Name, known.Partitions, listing.Topics[at].Partitions)
			}
		}
		for _, change := range h.Changes {
			switch {
			case change.Outcome != Acknowledged || change.Return >= listing.Call:
			case !change.Delete:
				require(change.Topic)
			case change.Topic.ID != "" && slices.ContainsFunc(listing.Topics, func(t Topic) bool { return t.ID == change.Topic.ID }):
				f.report(UndeadTopic, "%s %s was deleted, but is listed", change.Topic.Name, change.Topic.ID)
			}
		}
		for _, earlier := range h.Listings {
			if earlier.Return < listing.Call {
				for _, topic := range earlier.Topics {
					require(topic)
				}
			}
		}
	}
	return f.violations
}
