package mirror

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"go.uber.org/multierr"

	"odradek/node/client"
	"odradek/node/config"
)

const (
	maxClusters = 8
	policies    = "org.apache.kafka.connect.mirror."
)

// Load reads MirrorMaker 2's properties, of which a later one wins. If targets are named, only the
// flows into those are run. The notices are about keys that have no effect.
func Load(properties []config.Property, targets []string) (_ *Settings, notices []string, _ error) {
	sheet, s := newSheet(properties), new(Settings)
	top := sheet.under("")
	aliases := top.aliases()
	for _, from := range aliases {
		for _, to := range aliases {
			if flow := sheet.under(from+"->"+to+".", ""); from != to && flow.truth("enabled", false) {
				s.routes = append(s.routes, flow.route(from, to))
			}
		}
	}
	top.refuseCode()
	if sheet.problems == nil {
		sheet.problems = cmp.Or(s.checkFlows(aliases), s.narrow(targets))
	}
	return s, sheet.unread(), sheet.problems
}

func (v view) aliases() []string {
	aliases := v.list("clusters", "")
	for i, alias := range aliases {
		if !isLegal(alias) || slices.Contains(aliases[:i], alias) {
			v.fail("clusters", "each alias comes once, and has only letters, digits, '.', '_' and '-'")
			return nil
		}
	}
	if len(aliases) < 2 || len(aliases) > maxClusters {
		v.fail("clusters", "needs from 2 to %d aliases, such as \"A, B\"", maxClusters)
		return nil
	}
	return aliases
}

func (s *Settings) checkFlows(aliases []string) error {
	if len(s.routes) == 0 {
		return fmt.Errorf("no flow is enabled; add a line such as %s->%s.enabled=true", aliases[0], aliases[1])
	}
	for _, r := range s.routes {
		// Other overlaps show only when there is such a topic.
		for _, topic := range []string{"any-topic-at-all", r.schemasTopic} {
			if way := s.circuit(topic, r); r.selects(topic) && way != nil {
				return fmt.Errorf("%v would copy %s in a circle; %s", way, strings.Replace(topic, "any-topic-at-all", "topics", 1), circleAdvice)
			}
		}
	}
	return nil
}

const circleAdvice = "let each topic go one way, by the flows' topics, or keep the prefixes of DefaultReplicationPolicy"

func (s *Settings) narrow(targets []string) (err error) {
	for _, alias := range targets {
		if !slices.ContainsFunc(s.routes, func(r *route) bool { return r.target.alias == alias }) {
			err = multierr.Append(err, fmt.Errorf("no enabled flow has the target %q", alias))
		}
	}
	s.routes = slices.DeleteFunc(s.routes, func(r *route) bool {
		elsewhere := len(targets) > 0 && !slices.Contains(targets, r.target.alias)
		if elsewhere {
			s.others = append(s.others, r)
		}
		return elsewhere
	})
	return err
}

func (v view) route(from, to string) *route {
	flow := from + "->" + to + "."
	reading := v.under(flow+"source.consumer.", flow+"consumer.", flow+"source.cluster.", from+".consumer.", from+".", "")
	writing := v.under(flow+"target.producer.", flow+"producer.override.", flow+"producer.", flow+"target.cluster.", to+".producer.", to+".", "")
	r := &route{
		source: reading.side(from), target: writing.side(to), name: v.word("name", ""),
		topics: v.filter("topics", `mm2.*\.internal, .*\.replica, __.*`), groups: v.filter("groups", `console-consumer-.*, connect-.*, __.*`),
		separator:    v.separator(),
		schemasTopic: v.word("schemas.topic", "_schemas"), syncsSchemas: v.truth("sync.schemas.enabled", false),
		keepsOffsets: v.truth("keep.offsets", false),

		factor:         v.factor("replication.factor"),
		stateFactor:    v.under(flow, to+".", "").factor("offset.storage.replication.factor"),
		unsynced:       v.pattern(v.either("config.properties"), `unclean\.leader\.election\.enable, min\.insync\.replicas`),
		sourceDefaults: v.choice("use.defaults.from", "target", "source") == "source",

		surveyEvery:   v.seconds("refresh.topics.interval.seconds", 5*time.Second),
		settingsEvery: v.chore("sync.topic.configs", true, time.Minute),
		aclsEvery:     v.chore("sync.topic.acls", true, time.Minute),
		groupsEvery:   v.chore("sync.group.offsets", false, 5*time.Second),

		linger:             writing.millis("linger.ms", 100, 0),
		transactionTimeout: writing.millis("transaction.timeout.ms", 60_000, 1),
		bufferBytes:        int(writing.number("buffer.memory", 32<<20, 1, math.MaxInt32)),
	}
	if r.surveyEvery <= 0 {
		v.fail("refresh.topics.interval.seconds", "must be above 0")
	}
	r.groupsUnsaid = v.text("sync.group.offsets.enabled", "") == ""
	r.stateFactor = cmp.Or(r.stateFactor, r.factor)
	r.source.options.FetchMaxWait = reading.millis("fetch.max.wait.ms", 500, 1)
	r.source.options.FetchMaxBytes = int32(reading.number("fetch.max.bytes", 8<<20, 1, 1<<30))
	r.source.options.FetchPartitionMaxBytes = int32(reading.number("max.partition.fetch.bytes", 1<<20, 1, 1<<30))
	r.target.options.DeliveryTimeout = writing.millis("delivery.timeout.ms", 45_000, 1)
	r.target.options.Compression = writing.codec()
	v.refuseCode()
	return r
}

func (v view) side(alias string) side {
	s := side{alias: alias, options: client.Options{
		Bootstrap: v.addresses(alias), ID: v.text("client.id", "odradek-mirror"), ReadCommitted: true,
		RequestTimeout: v.millis("request.timeout.ms", 30_000, 1), RetryBackoff: v.millis("retry.backoff.ms", 100, 1),
	}}
	var problems error
	s.security, problems = config.LoadRoute(func(key string) (string, bool) {
		p, set := v.find(key)
		return p.Value, set
	})
	for _, problem := range multierr.Errors(problems) {
		key, what, _ := strings.Cut(problem.Error(), ": ")
		if _, set := v.find(key); !set {
			key = alias + "." + key
		}
		v.fail(key, "%s", what)
	}
	return s
}

func (v view) addresses(alias string) []string {
	const key = "bootstrap.servers"
	addresses := v.list(key, "")
	if len(addresses) == 0 {
		v.add(errors.New(alias + "." + key + " is not set"))
	}
	for i, address := range addresses {
		if _, rest, named := strings.Cut(address, "://"); named {
			addresses[i] = rest
		}
		if !hostAndPort.MatchString(addresses[i]) {
			v.fail(key, "address %d is not host:port", i+1)
		}
	}
	return addresses
}

func (v view) separator() string {
	const key, prefixed, identical = "replication.policy.class", "DefaultReplicationPolicy", "IdentityReplicationPolicy"
	if policy := v.choice(key, policies+prefixed, policies+identical, prefixed, identical); strings.HasSuffix(policy, identical) {
		return ""
	}
	return cmp.Or(v.word("replication.policy.separator", ""), ".")
}

// either returns the key of an exclusion, or its name from before Kafka 2.7 if only that is set.
func (v view) either(stem string) string {
	if _, set := v.find(stem + ".exclude"); !set {
		return stem + ".blacklist"
	}
	return stem + ".exclude"
}

func (v view) filter(key, excluded string) filter {
	return filter{v.pattern(key, ".*"), v.pattern(v.either(key), excluded)}
}

func (v view) factor(key string) int16 { return int16(max(v.number(key, -1, -1, math.MaxInt16), 0)) }

// chore returns how often something is done, or 0 for never.
func (v view) chore(stem string, enabled bool, every time.Duration) time.Duration {
	if every = v.seconds(stem+".interval.seconds", every); !v.truth(stem+".enabled", enabled) {
		return 0
	}
	return max(every, 0)
}

func (v view) codec() client.Codec {
	names := []string{"lz4", "none", "gzip", "snappy", "zstd"}
	return []client.Codec{client.LZ4, client.Uncompressed, client.Gzip, client.Snappy, client.Zstd}[slices.Index(names, v.choice("compression.type", names...))]
}

// refuseCode turns down what only Java could do, where leaving it out would copy something else than was meant.
func (v view) refuseCode() {
	for _, key := range []string{"transforms", "config.providers"} {
		if v.text(key, "") != "" {
			v.fail(key, "needs classes of Java, which this mirror cannot run")
		}
	}
	v.choice("topic.filter.class", policies+"DefaultTopicFilter")
	v.choice("group.filter.class", policies+"DefaultGroupFilter")
	v.choice("config.property.filter.class", policies+"DefaultConfigPropertyFilter")
}
