package mirror

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"odradek/node/client"
	"odradek/node/config"
)

// Settings is the flows of a mirror.
type Settings struct {
	routes []*route
	others []*route // that another process runs
}

// A route is the settings of one flow.
type route struct {
	source, target side
	name           string // tells it from other flows between the same clusters

	topics, groups filter
	// separator comes between the source's alias and a topic's name. It is empty if names are kept.
	separator    string
	schemasTopic string
	syncsSchemas bool
	keepsOffsets bool

	factor, stateFactor int16 // of replication, or 0 for as many as there can be
	unsynced            *regexp.Regexp
	sourceDefaults      bool

	// How often each is done. The last three are 0 for never.
	surveyEvery, settingsEvery, aclsEvery, groupsEvery time.Duration
	// groupsUnsaid is set if groups are left out only by default.
	groupsUnsaid bool

	linger, transactionTimeout time.Duration
	bufferBytes                int
}

// A side is the way to one of a flow's clusters.
type side struct {
	alias    string
	options  client.Options
	security config.Route
}

// A filter selects names. A nil pattern matches none.
type filter struct{ include, exclude *regexp.Regexp }

func (f filter) selects(name string) bool {
	return matches(f.include, name) && !matches(f.exclude, name)
}

func matches(pattern *regexp.Regexp, name string) bool {
	return pattern != nil && pattern.MatchString(name)
}

// Secure has each client's options completed from its security settings.
func (s *Settings) Secure(complete func(client.Options, config.Route) (client.Options, error)) (err error) {
	for _, r := range s.routes {
		for _, end := range []*side{&r.source, &r.target} {
			if end.options, err = complete(end.options, end.security); err != nil {
				return fmt.Errorf("the cluster %s: %w", end.alias, err)
			}
		}
	}
	return nil
}

func (r *route) String() string { return r.source.alias + "->" + r.target.alias }

// The topic of a flow's state is named so that MirrorMaker 2 leaves it alone.
const statePrefix, stateSuffix = "mm2-state.", ".internal"

// stateTopic is the flow's transactional id too.
func (r *route) stateTopic() string {
	return statePrefix + strings.TrimSuffix(r.source.alias+"."+r.name, ".") + stateSuffix
}

func isStateTopic(name string) bool {
	return strings.HasPrefix(name, statePrefix) && strings.HasSuffix(name, stateSuffix)
}

// isInternal reports whether a topic means nothing outside its cluster, whatever the patterns say.
func isInternal(name string) bool {
	return name == offsetsTopic || name == "__transaction_state" || name == "__share_group_state" ||
		strings.HasSuffix(name, stateSuffix) && (strings.HasPrefix(name, "mm2") || strings.HasSuffix(name, ".checkpoints"+stateSuffix))
}

// selects leaves out a topic whose prefixes say that it has come from the target, as MirrorMaker 2 does.
func (r *route) selects(topic string) bool {
	switch {
	case r.syncsSchemas && topic == r.schemasTopic:
		return true
	case isInternal(topic) || !r.topics.selects(topic):
		return false
	}
	return r.separator == "" || !strings.Contains(r.separator+topic, r.separator+r.target.alias+r.separator)
}

func (r *route) copyName(topic string) string {
	if r.separator == "" || r.syncsSchemas && topic == r.schemasTopic {
		return topic
	}
	return r.source.alias + r.separator + topic
}

// circuit returns the flows by which a topic would come back to a cluster that it has been in, or nil.
func (s *Settings) circuit(topic string, way ...*route) []*route {
	last := way[len(way)-1]
	if last.target.alias == way[0].source.alias {
		return way
	}
	topic = last.copyName(topic)
	for _, next := range slices.Concat(s.routes, s.others) {
		visited := slices.ContainsFunc(way, func(r *route) bool { return r.target.alias == next.target.alias })
		if next.source.alias == last.target.alias && !visited && next.selects(topic) {
			if found := s.circuit(topic, append(slices.Clone(way), next)...); found != nil {
				return found
			}
		}
	}
	return nil
}
