package plan

import (
	"fmt"
	"slices"
	"strings"

	"odradek/node/config"
)

// Doubts lists what can be run, but is more likely a slip than meant.
func (p *Plan) Doubts() (doubts []string) {
	for _, c := range p.Clusters() {
		_, notices, _ := c.load(1)
		for _, n := range notices {
			if n.Warning && slices.ContainsFunc(c.Settings, func(s config.Property) bool { return s.Origin != "" && strings.Contains(n.Text, s.Origin+":") }) {
				doubts = append(doubts, n.Text)
			}
		}
		if len(c.Topics) == 0 && len(c.Producers) > 0 {
			doubts = append(doubts, "a producer has no topic to write to")
		}
		for _, s := range p.Steps {
			if s.Far != c.IsFar {
				continue
			}
			if t := s.Target; t.Topic != "" && !IsInternal(t.Topic) && int(t.Index) >= c.Topic(t.Topic).width() {
				doubts = append(doubts, fmt.Sprintf("%q: the plan has no partition %s-%d", s.String(), t.Topic, t.Index))
			}
			if brokers := c.Brokers(); slices.ContainsFunc(s.Replicas, func(id int32) bool { return !slices.Contains(brokers, id) }) {
				doubts = append(doubts, fmt.Sprintf("%q: the brokers are %v", s.String(), brokers))
			}
		}
	}
	return doubts
}
