package config

import (
	"fmt"
	"slices"
	"strings"
)

// liveValues are broker settings that were set while the cluster ran (KIP-226).
type liveValues struct {
	source Source
	values map[string]string
}

// alterable reports whether a broker setting can change without a restart: the
// defaults of topics' settings, and the replication throttles.
func alterable(name string) bool {
	return topicTable.heirOf(name) != nil || slices.ContainsFunc(throttleSettings, func(s setting) bool { return s.name == name })
}

// CheckBroker returns the first fault in what is to be set for one broker, or
// for the whole cluster, while it runs.
func CheckBroker(overrides []Override, wholeCluster bool) error {
	for _, o := range overrides {
		if !alterable(o.Name) {
			return fmt.Errorf("%s cannot be changed while the cluster runs; only the defaults of topic settings can", clip(o.Name))
		}
		// The controller decides by these, and all replicas must agree on them.
		if !wholeCluster && (o.Name == "min.insync.replicas" || o.Name == "unclean.leader.election.enable") {
			return fmt.Errorf("%s cannot be set for one broker; set it for the whole cluster or for a topic", o.Name)
		}
		if _, err := brokerTable.find(o.Name).parse(o.Value); err != nil {
			return fmt.Errorf("%s: %w", o.Name, err)
		}
	}
	return nil
}

// InertBrokerSettings is [InertTopicSettings] for a broker's overrides.
func InertBrokerSettings(overrides []Override) []string { return brokerTable.inert(overrides) }

// Altered returns the settings of the same file under the cluster's defaults and
// this broker's own overrides, in place of any earlier ones. It skips what
// [CheckBroker] would refuse, which another release may have stored.
func (s *Server) Altered(cluster, own []Override) *Server {
	if len(s.live)+len(cluster)+len(own) == 0 {
		return s
	}
	altered := *s
	altered.live = []liveValues{{SourceLiveBroker, acceptedLive(own)}, {SourceLiveCluster, acceptedLive(cluster)}}
	altered.fill()
	return &altered
}

func acceptedLive(overrides []Override) map[string]string {
	accepted := map[string]string{}
	for _, o := range overrides {
		if alterable(o.Name) {
			if value, err := brokerTable.find(o.Name).parse(o.Value); err == nil {
				accepted[o.Name] = value
			}
		}
	}
	return accepted
}

// DescribeCluster lists the defaults that were set for the whole cluster while it ran.
func DescribeCluster(overrides []Override) (entries []Entry) {
	accepted := acceptedLive(overrides)
	for i, s := range brokerTable {
		if value, set := accepted[s.name]; set {
			entries = append(entries, newEntry(&brokerTable[i], value, []Synonym{{s.name, new(value), SourceLiveCluster}}))
		}
	}
	return entries
}

// EditList adds items to a setting that is a list, or takes them out. The
// entries say what the setting is now.
func EditList(entries []Entry, name, value string, add bool) (string, error) {
	i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name })
	if i < 0 || entries[i].Type != TypeList {
		return "", fmt.Errorf("%s is not a list", clip(name))
	}
	var edited []string
	if now := entries[i].Value; now != nil {
		edited = items(*now)
	}
	listed := map[string]bool{}
	if add {
		edited = append(edited, items(value)...)
	} else {
		for _, item := range items(value) {
			listed[item] = true
		}
	}
	return strings.Join(slices.DeleteFunc(edited, func(item string) bool {
		seen := listed[item]
		listed[item] = true
		return seen
	}), ","), nil
}
