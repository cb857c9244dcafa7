package whatif

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"odradek/node/config"
)

// MaxNodes is the most that a study runs, controllers included.
const MaxNodes = 7

// A Setup is what the user asks about. Of a key that is repeated, the last wins.
type Setup struct {
	Server, Producer []config.Property
	Brokers          int
	// Zero Factor is default.replication.factor if that is set, and else 3 or as many
	// as there are brokers. Zero Racks is the latter too.
	Factor, Racks int
}

// Skipped is keys that were not simulated, for one reason.
type Skipped struct {
	Of   string   `json:"of"` // "server" or "producer"
	Why  string   `json:"why"`
	Keys []string `json:"keys"`
}

type skips []Skipped

func (s *skips) add(of, why, key string) {
	i := slices.IndexFunc(*s, func(other Skipped) bool { return other.Of == of && other.Why == why })
	if i < 0 {
		i, *s = len(*s), append(*s, Skipped{Of: of, Why: why})
	}
	(*s)[i].Keys = append((*s)[i].Keys, key)
}

// A subject is a setup that has been checked, with every default filled in.
type subject struct {
	Setup
	cluster
	producer
	skipped skips
}

func (s Setup) resolve() (*subject, error) {
	if s.Brokers < 1 || s.Brokers > MaxNodes {
		return nil, fmt.Errorf("--brokers is %d, but whatif runs 1 to %d", s.Brokers, MaxNodes)
	}
	s.Racks = cmp.Or(s.Racks, min(s.Brokers, 3))
	if s.Racks < 1 || s.Racks > s.Brokers {
		return nil, fmt.Errorf("--racks is %d, but must be from 1 to --brokers, which is %d", s.Racks, s.Brokers)
	}
	u := &subject{Setup: s}
	if err := errors.Join(u.readServer(), u.readProducer()); err != nil {
		return nil, err
	}
	return u, nil
}

// lastOfEach drops the properties that later ones override.
func lastOfEach(all []config.Property) (last []config.Property) {
	seen := map[string]bool{}
	for _, p := range slices.Backward(all) {
		if p.Key = strings.TrimSpace(p.Key); !seen[p.Key] {
			seen[p.Key], last = true, append(last, p)
		}
	}
	slices.Reverse(last)
	return last
}

func lookUp(all []config.Property, key string) config.Property {
	if i := slices.IndexFunc(all, func(p config.Property) bool { return p.Key == key }); i >= 0 {
		return all[i]
	}
	return config.Property{}
}

// A reason is why some keys are not simulated. A key that ends in a dot stands for all that begin so.
type reason struct{ why, keys string }

func reasonFor(reasons []reason, key string) string {
	for _, r := range reasons {
		for k := range strings.FieldsSeq(r.keys) {
			if k == key || strings.HasSuffix(k, ".") && strings.HasPrefix(key, k) {
				return r.why
			}
		}
	}
	return ""
}

func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}
