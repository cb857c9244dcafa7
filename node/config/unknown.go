package config

import (
	"slices"
	"strings"
)

// Keys that are in no table, but that real files hold for a reason. A name that
// ends in a dot stands for every key that starts with it.
var (
	// retiredKeys were read by Kafka before 4.0.
	retiredKeys = []string{
		"advertised.host.name", "advertised.port", "alter.config.policy.kraft.compatibility.enable",
		"auto.include.jmx.reporter", "broker.id.generation.enable", "control.plane.listener.name",
		"controlled.shutdown.max.retries", "controlled.shutdown.retry.backoff.ms", "delegation.token.master.key",
		"eligible.leader.replicas.enable", "group.coordinator.new.enable", "group.share.enable",
		"group.share.max.groups", "host.name", "inter.broker.protocol.version",
		"leader.imbalance.per.broker.percentage", "log.message.downconversion.enable", "log.message.format.version",
		"log.message.timestamp.difference.max.ms", "metadata.log.segment.min.bytes", "offsets.commit.required.acks",
		"password.encoder.", "port", "reserved.broker.max.id", "zookeeper.",
	}
	// inertKeys are read by Kafka's tiered storage, or give one listener a setting that does nothing.
	inertKeys = []string{"remote.log.metadata.", scopePrefix}
	// pluginKeys are handed on to Java plug-ins.
	pluginKeys = []string{
		"config.providers.", "kafka.csv.metrics.", "metrics.context.", "metrics.jmx.", "rlmm.config.", "rsm.config.",
	}
)

// Why a key does nothing.
const (
	inertKey   = "not in effect in this release"
	javaKey    = "unused, as they apply only to the JVM"
	retiredKey = "unused, as Kafka 4 no longer has them"
	unknownKey = "unknown"
)

// WhyIdle says why a node does nothing with a key, in words to head a list of
// such keys. It is empty for a setting that is in effect.
func WhyIdle(key string) string {
	why := whyIdle(key)
	if why == unknownKey {
		why += didYouMean(suggestBroker(key))
	}
	return why
}

// Nearest returns a key that a broker knows, even if it does nothing: the given one,
// or else the one that it most likely misspells, or "".
func Nearest(key string) string {
	if whyIdle(key) != unknownKey {
		return key
	}
	return suggestBroker(key)
}

func whyIdle(key string) string {
	switch s := brokerSetting(key); {
	case s != nil && s.status == inEffect:
		return ""
	case s != nil && s.status == inert, s == nil && among(inertKeys, key):
		return inertKey
	case s != nil, among(pluginKeys, key):
		return javaKey
	case among(retiredKeys, key):
		return retiredKey
	}
	return unknownKey
}

func among(keys []string, key string) bool {
	return slices.ContainsFunc(keys, func(k string) bool {
		return k == key || strings.HasSuffix(k, ".") && strings.HasPrefix(key, k)
	})
}

// suggestBroker returns the broker setting that an unknown key most likely means, or "".
func suggestBroker(key string) string {
	if s := topicTable.find(key); s != nil && s.inherits != nil {
		return s.inherits[0]
	}
	return brokerTable.nearest(key)
}

// suggestTopic is suggestBroker for a topic's settings.
func suggestTopic(name string) string {
	if s := topicTable.heirOf(name); s != nil {
		return s.name
	}
	return topicTable.nearest(name)
}

// nearest returns the name that is fewest edits from key, or "" if none is near.
func (t table) nearest(key string) string {
	// Container images spell log.dirs as KAFKA_LOG_DIRS.
	key = strings.TrimPrefix(strings.ToLower(key), "kafka_")
	key = strings.NewReplacer("_", ".", "-", ".").Replace(key)

	best, limit := "", max(2, len(key)/3)
	for _, s := range t {
		if s.hidden || max(len(key)-len(s.name), len(s.name)-len(key)) > limit {
			continue
		}
		if distance := editDistance(key, s.name); distance <= limit {
			best, limit = s.name, distance-1
		}
	}
	return best
}

// editDistance is Levenshtein's, keeping one row of the matrix.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

func didYouMean(name string) string {
	if name == "" {
		return ""
	}
	return "; did you mean " + name + "?"
}
