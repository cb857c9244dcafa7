package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.uber.org/multierr"
)

// An Override is a setting that one topic has for itself. Of several with one name the last wins.
type Override struct{ Name, Value string }

// CheckTopic returns what is wrong with a topic's overrides: unknown names, bad
// values and bad combinations.
func CheckTopic(overrides []Override) error {
	// A client chooses how many there are, and the answer must fit in a reply.
	const mostProblems = 10
	var problems []error
	own := map[string]string{}
	for _, o := range overrides {
		if value, err := parseOverride(o); err == nil {
			own[o.Name] = value
		} else if problems = append(problems, err); len(problems) == mostProblems {
			break
		}
	}
	return multierr.Combine(append(problems, checkCompactionLags(own))...)
}

func parseOverride(o Override) (string, error) {
	s := topicTable.find(o.Name)
	if s == nil {
		// Tools match the start of this message, so it is Kafka's.
		return "", fmt.Errorf("Unknown topic config name: %s%s", clip(o.Name), didYouMean(suggestTopic(o.Name))) //nolint:staticcheck // capital kept on purpose
	}
	value, err := s.parse(o.Value)
	if err == nil && o.Name == "remote.storage.enable" && value == "true" {
		err = errors.New("this release has no tiered storage")
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", o.Name, err)
	}
	return value, nil
}

func checkCompactionLags(own map[string]string) error {
	const least, most = "min.compaction.lag.ms", "max.compaction.lag.ms"
	get := values(func(name string) string { return own[name] })
	if own[least] != "" && own[most] != "" && get.long(least) > get.long(most) {
		return fmt.Errorf("%s: %s is more than %s, which is %s", least, own[least], most, own[most])
	}
	return nil
}

// InertTopicSettings names, in order, the overrides that are stored and
// described but whose feature is not in this release.
func InertTopicSettings(overrides []Override) []string { return topicTable.inert(overrides) }

func (t table) inert(overrides []Override) []string {
	names := map[string]bool{}
	for _, o := range overrides {
		if s := t.find(o.Name); s != nil && s.status != inEffect {
			names[o.Name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Topic returns the settings of a topic that has these overrides. It skips one
// that [CheckTopic] would refuse, which another release may have stored.
func (s *Server) Topic(overrides []Override) *Topic {
	if len(overrides) == 0 {
		return s.plainTopic
	}
	own := accepted(overrides)
	return newTopic(func(name string) string {
		if value, overridden := own[name]; overridden {
			return value
		}
		return s.topicDefaults[name]
	})
}

// accepted returns the canonical value of each override that is valid.
func accepted(overrides []Override) map[string]string {
	own := make(map[string]string, len(overrides))
	for _, o := range overrides {
		if value, err := parseOverride(o); err == nil {
			own[o.Name] = value
		}
	}
	return own
}

// topicDefault is the value of a topic setting that is not overridden.
func (s *Server) topicDefault(t *setting) string {
	for _, name := range t.inherits {
		if s.value(name) == null {
			continue
		}
		if len(t.inherits) == 1 {
			return s.value(name)
		}
		// A family is one span of time in several units, and a negative one is "no limit".
		unit := time.Millisecond
		if strings.HasSuffix(name, ".minutes") {
			unit = time.Minute
		} else if strings.HasSuffix(name, ".hours") {
			unit = time.Hour
		}
		return strconv.FormatInt(max(-1, values(s.value).long(name)*unit.Milliseconds()), 10)
	}
	return t.fallback
}

// heirOf returns the topic setting whose default a broker setting gives, or nil.
func (t table) heirOf(name string) *setting {
	for i := range t {
		if slices.Contains(t[i].inherits, name) {
			return &t[i]
		}
	}
	return nil
}
