package checker

import (
	"maps"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

// A nameState is the model of one topic name.
type nameState struct {
	exists bool
	topic  Topic // as far as the answers have told
	// over is set behind the last answer, where the changes that never happened go.
	over bool
}

// stepName applies a change. A nil change is the end of the history.
func stepName(c *TopicChange, s nameState) (ok bool, next nameState) {
	switch {
	case c == nil || s.over:
		return true, nameState{over: true}
	case c.Delete:
		return s.exists && s.topic.is(c.Topic), nameState{}
	case c.Grow:
		grows := s.exists && s.topic.Partitions < c.Topic.Partitions
		s.topic.Partitions = c.Topic.Partitions
		return grows, s
	}
	return !s.exists, nameState{exists: true, topic: c.Topic}
}

// checkTopicChanges searches each name's changes for an order. Refusals are left
// out, since they commit nothing. A change without an answer may take effect at
// any time after its call, or never.
func checkTopicChanges(changes []TopicChange, s searcher) []Violation {
	byName, end := map[string][]porcupine.Operation{}, int64(math.MinInt64)
	for i := range changes {
		c := &changes[i]
		o := porcupine.Operation{Input: c, Call: int64(c.Call), Return: math.MaxInt64}
		if c.Outcome == Acknowledged {
			o.Return, end = int64(c.Return), max(end, int64(c.Return))
		}
		if c.Outcome != Failed {
			byName[c.Topic.Name] = append(byName[c.Topic.Name], o)
		}
	}
	var f findings
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		history := byName[name]
		history = append(history, porcupine.Operation{Input: (*TopicChange)(nil), Call: end + 1, Return: end + 1})
		switch ok, decided := linearize(s, "the topic "+name, history, nameState{}, stepName); {
		case !decided:
			f.report(Undecided, "the search gave up on the changes of the topic %s", name)
		case !ok:
			f.report(NotLinearizable, "no order explains the answers to the changes of the topic %s", name)
		}
	}
	return f.violations
}
