package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"odradek/node/config"
)

// A run keeps every disk and the whole history in memory, so these bound a plan.
const (
	// MaxTextBytes is the longest text.
	MaxTextBytes = 1 << 20

	maxTopics, maxPartitions = 100, 2000
	maxClients               = 100 // of each kind
	maxSteps                 = 1000
	maxBurstBytes            = 256 << 20
	maxTrafficBytes          = 1 << 30
	maxAuthorRequests        = 20_000
	// recordOverhead is about what a run remembers of a record besides its value.
	recordOverhead = 64
)

// width is the most partitions that a topic will have.
func (t Topic) width() int { return t.Partitions + t.Grow }

// checkLimits is asked after each line, so that it blames the one that goes too far.
func (p *Plan) checkLimits() error {
	partitions := 0
	for _, t := range p.Topics {
		partitions += t.width()
	}
	switch {
	case len(p.Topics) > maxTopics || partitions > maxPartitions:
		return fmt.Errorf("a plan has at most %d topics, with %d partitions in all", maxTopics, maxPartitions)
	case max(len(p.Producers), len(p.Fetchers), len(p.Tenants), len(p.Hogs), len(p.Authors)) > maxClients:
		return fmt.Errorf("a plan has at most %d producers, and as many of each other kind of client", maxClients)
	case len(p.Steps) > maxSteps:
		return fmt.Errorf("a plan has at most %d steps", maxSteps)
	}
	return nil
}

// checkWhole checks what lines in any order decide together, and blames the line that asks for too much.
func (p *Plan) checkWhole(origins map[string][]string) error {
	brokers := p.Brokers()
	for i, t := range p.Topics {
		if t.Factor > len(brokers) || slices.ContainsFunc(t.Replicas, func(id int32) bool { return !slices.Contains(brokers, id) }) {
			return fmt.Errorf("%s: the replicas of %s do not fit on the brokers, which are %v", origins["topic"][i], t.Name, brokers)
		}
		var overrides []config.Override
		for _, key := range slices.Sorted(maps.Keys(t.Settings)) {
			overrides = append(overrides, config.Override{Name: key, Value: t.Settings[key]})
		}
		if err := config.CheckTopic(overrides); err != nil {
			return fmt.Errorf("%s: %w", origins["topic"][i], err)
		}
	}
	if len(p.Writers) > 0 && len(p.Topics) == 0 {
		return fmt.Errorf("%s: a writer needs a topic to write to", origins["writer"][0])
	}
	for _, s := range p.Settings {
		if count, _ := strconv.Atoi(s.Value); strings.HasSuffix(s.Key, "num.partitions") && count > maxPartitions {
			return fmt.Errorf("%s: %s: a plan has at most %d partitions", s.Origin, s.Key, maxPartitions)
		}
	}
	producers := slices.Clone(p.Producers)
	for _, w := range p.Writers {
		producers = append(producers, w.Producer)
	}
	var traffic int64
	for i, origin := range slices.Concat(origins["producer"], origins["writer"]) {
		s := producers[i]
		burst := int64(s.Batches) * int64(s.Records) * int64(s.Bytes+recordOverhead)
		if burst > maxBurstBytes {
			return fmt.Errorf("%s: a burst (batches times records times bytes) is at most %d MiB", origin, maxBurstBytes>>20)
		}
		// Each of the three factors is drawn, and is half of its bound on average.
		if traffic += burst / 8 * int64(p.Length/s.Every); traffic > maxTrafficBytes {
			return fmt.Errorf("%s: the clients would write about %d MiB in %v, and the limit is %d MiB; shorten the plan, or write less", origin, traffic>>20, p.Length, maxTrafficBytes>>20)
		}
	}
	var requests int64
	for i, a := range p.Authors {
		if requests += int64(p.Length / a.Every); requests > maxAuthorRequests {
			return fmt.Errorf("%s: the authors would make more than %d requests in %v; shorten the plan, or raise every", origins["author"][i], maxAuthorRequests, p.Length)
		}
	}
	for i, h := range p.Hogs {
		if traffic += int64(h.Quota) * int64(p.Length/sec); traffic > maxTrafficBytes {
			return fmt.Errorf("%s: the clients would move more than %d MiB in %v; shorten the plan, or lower the quota", origins["hog"][i], maxTrafficBytes>>20, p.Length)
		}
	}
	return nil
}
