package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// liveValues are broker settings that were set while the cluster ran (KIP-226).
type liveValues struct {
	source Source
	values map[string]string
}

// moveRateKey is set and removed by Kafka's reassignment tool.
const moveRateKey = "replica.alter.log.dirs.io.max.bytes.per.second"

// liveKeys can change without a restart, as can the defaults of topics' settings.
var liveKeys = []string{
	"leader.replication.throttled.rate", "follower.replication.throttled.rate", moveRateKey,
	"max.connections", "max.connection.creation.rate", "max.connections.per.ip", overridesKey,
	"log.cleaner.backoff.ms", "log.cleaner.dedupe.buffer.size", "log.cleaner.io.buffer.size", "log.cleaner.io.max.bytes.per.second",
	"transaction.partition.verification.enable",
}

func alterable(name string) bool {
	if base := scopedBase(name); base != nil {
		return OwnedByBroker(name) || slices.Contains(liveKeys, base.name)
	}
	return topicTable.heirOf(name) != nil || slices.Contains(liveKeys, name)
}

// OwnedByBroker reports whether a key gives a listener its stores or its PLAIN users. Only
// the broker that has the listener can tell whether a new value would work.
func OwnedByBroker(key string) bool {
	base := scopedBase(key)
	return base != nil && (strings.Contains(base.name, "store.") || base.name == "ssl.key.password" || strings.HasSuffix(key, ".plain."+jaasKey))
}

// CheckBroker returns the first fault in what is to be set for one broker, or
// for the whole cluster, while it runs.
func CheckBroker(overrides []Override, wholeCluster bool) error {
	for _, o := range overrides {
		switch s := brokerSetting(o.Name); {
		case s == nil:
			return fmt.Errorf("%s cannot be changed, as no such setting is in effect%s", clip(o.Name), didYouMean(suggestBroker(o.Name)))
		case scopedBase(o.Name) == nil && OwnedByBroker(scopePrefix+"any."+o.Name):
			return fmt.Errorf("%s cannot be changed for all listeners at once; write %sNAME.%[1]s", o.Name, scopePrefix)
		case !alterable(o.Name):
			return fmt.Errorf("%s cannot be changed while the cluster runs; change it in server.properties, and restart", clip(o.Name))
		case wholeCluster && OwnedByBroker(o.Name):
			return fmt.Errorf("%s cannot be set for the whole cluster; set it for each broker", clip(o.Name))
		// The controller decides by these, and all replicas must agree on them.
		case !wholeCluster && (o.Name == "min.insync.replicas" || o.Name == "unclean.leader.election.enable"):
			return fmt.Errorf("%s cannot be set for one broker; set it for the whole cluster or for a topic", o.Name)
		default:
			if _, err := s.parse(o.Value); err != nil {
				return fmt.Errorf("%s: %w", clip(o.Name), err)
			}
		}
	}
	return nil
}

// TryAltered is [Server.Altered] for the broker itself, before a change is committed.
// It also returns why its listeners could not work so.
func (s *Server) TryAltered(cluster, own []Override) (_ *Server, problem error) {
	fail := func(key, format string, args ...any) {
		if problem == nil {
			problem = fmt.Errorf("%s: %s", clip(key), fmt.Sprintf(format, args...))
		}
	}
	if err := CheckBroker(own, false); err != nil {
		return nil, err
	}
	for _, o := range own {
		if OwnedByBroker(o.Name) && !s.readsKey(o.Name) {
			fail(o.Name, "names no listener of this broker; write its name in lower case")
		}
	}
	altered := s.alter(cluster, own, fail)
	for _, r := range []Route{s.Security.ToBrokers, s.Security.ToControllers} {
		was, is := s.Security.Guards[r.Listener], altered.Security.Guards[r.Listener]
		if r.Login.Mechanism == Plain && was != nil && was.PlainUsers[r.Login.User] != is.PlainUsers[r.Login.User] {
			fail(jaasKey, "must keep the user with which nodes log in at %s; change that in server.properties", r.Listener)
		}
	}
	return altered, problem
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
	return s.alter(cluster, own, ignore)
}

func (s *Server) alter(cluster, own []Override, fail complaint) *Server {
	altered := *s
	altered.live = []liveValues{{SourceLiveBroker, acceptedLive(own)}, {SourceLiveCluster, acceptedLive(cluster)}}
	altered.fill(fail, ignore)
	return &altered
}

func acceptedLive(overrides []Override) map[string]string {
	accepted := map[string]string{}
	for _, o := range overrides {
		if alterable(o.Name) {
			if value, err := brokerSetting(o.Name).parse(o.Value); err == nil {
				accepted[o.Name] = value
			}
		}
	}
	return accepted
}

// DescribeCluster lists the defaults that were set for the whole cluster while it ran.
func DescribeCluster(overrides []Override) (entries []Entry) {
	accepted := acceptedLive(overrides)
	for _, key := range slices.Sorted(maps.Keys(accepted)) {
		entries = append(entries, newEntry(brokerSetting(key), accepted[key], []Synonym{{key, new(accepted[key]), SourceLiveCluster}}))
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
