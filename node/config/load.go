package config

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/multierr"
)

// Host is what the defaults need to know of the computer.
type Host struct {
	Cores int
	Name  string // advertised for a listener that names no host
	// WantedClusterID is empty, or has passed [CheckClusterID].
	WantedClusterID string
}

// A Notice is one line for the operator's log.
type Notice struct {
	Warning bool
	Text    string
}

// Load checks properties and returns the settings that they make. Of a repeated
// key the last wins. The error has every problem, each with its origin, for
// multierr.Errors to take apart. Notices come with an error too, as a misspelt
// key may be its cause.
func Load(host Host, properties []Property) (*Server, []Notice, error) {
	l := &loader{
		host:    host,
		server:  &Server{WantedClusterID: host.WantedClusterID, given: map[string]string{}, defaults: hostDefaults(host)},
		origins: map[string]string{},
	}
	l.get = l.server.value
	l.read(properties)
	l.identity()
	if l.get.text(connectKey) != "" {
		l.zooKeeper()
		l.listeners()
	} else {
		l.roles()
		l.listeners()
		l.voters()
	}
	l.http()
	l.checkTimeouts()
	l.checkGroups()
	l.directories()
	l.checkCompactionLags()
	if l.problems == nil {
		l.server.fill(l.failOnce, l.warnOnce)
		l.checkScopes()
	}
	if l.problems != nil {
		return nil, l.notices, l.problems
	}
	return l.server, l.notices, nil
}

func hostDefaults(host Host) map[string]string {
	cores := min(host.Cores, maxThreads)
	return map[string]string{
		"num.io.threads":      strconv.Itoa(max(cores, 1)),
		"num.network.threads": strconv.Itoa(max(cores, 3)),
	}
}

// A loader is the state of one [Load].
type loader struct {
	host    Host
	server  *Server
	get     values
	origins map[string]string

	notices  []Notice
	problems error
	failed   []string // the keys that have a problem
}

func (l *loader) fail(key, format string, args ...any) {
	origin := cmp.Or(l.origins[key], "default")
	l.problems = multierr.Append(l.problems, fmt.Errorf("%s: %s: %s", origin, key, fmt.Sprintf(format, args...)))
	l.failed = append(l.failed, key)
}

// failOnce and warnOnce are for a key that several listeners share.
func (l *loader) failOnce(key, format string, args ...any) {
	if l.sound(key) {
		l.fail(key, format, args...)
	}
}

func (l *loader) warnOnce(key, format string, args ...any) {
	notice := Notice{Warning: true, Text: fmt.Sprintf("%s: %s: %s", cmp.Or(l.origins[key], "default"), key, fmt.Sprintf(format, args...))}
	if !slices.Contains(l.notices, notice) {
		l.notices = append(l.notices, notice)
	}
}

// sound says that none of the keys has a problem. A rule over several keys asks
// first, so that one mistake makes one line.
func (l *loader) sound(keys ...string) bool {
	return !slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(l.failed, key) })
}

func (l *loader) warn(format string, args ...any) {
	l.notices = append(l.notices, Notice{Warning: true, Text: fmt.Sprintf(format, args...)})
}

func (l *loader) note(what string, keys []string) {
	if len(keys) > 0 {
		l.notices = append(l.notices, Notice{Text: what + ": " + strings.Join(keys, ", ")})
	}
}

// read checks each value by itself, and says which keys do nothing.
func (l *loader) read(properties []Property) {
	idle := map[string][]string{}
	var unknown []Property
	for _, p := range lastOfEachKey(properties) {
		l.origins[p.Key] = p.Origin
		if why := whyIdle(p.Key); why == unknownKey {
			unknown = append(unknown, p)
		} else {
			idle[why] = append(idle[why], p.Key)
		}
		if s := brokerSetting(p.Key); s == nil {
			l.server.given[p.Key] = strings.TrimSpace(p.Value)
		} else if value, err := s.parse(p.Value); err != nil {
			l.fail(p.Key, "%v", err)
		} else {
			l.server.given[p.Key] = value
		}
	}
	l.warnOfUnknown(unknown)
	for _, why := range []string{inertKey, javaKey, retiredKey} {
		l.note(why, idle[why])
	}
}

func lastOfEachKey(properties []Property) []Property {
	var last []Property
	seen := map[string]bool{}
	for _, p := range slices.Backward(properties) {
		if p.Key = strings.TrimSpace(p.Key); !seen[p.Key] {
			seen[p.Key] = true
			last = append(last, p)
		}
	}
	slices.Reverse(last)
	return last
}

// warnOfUnknown never cites a value, which may be a password under a misspelt key.
func (l *loader) warnOfUnknown(unknown []Property) {
	const most = 50
	for _, p := range unknown[:min(len(unknown), most)] {
		l.warn("%s: unknown key %s is ignored%s", p.Origin, quote(p.Key), didYouMean(suggestBroker(p.Key)))
	}
	if len(unknown) > most {
		l.warn("%d more unknown keys are ignored", len(unknown)-most)
	}
}

// identity makes node.id and broker.id one setting, as they are in Kafka.
func (l *loader) identity() {
	given := l.server.given
	node, hasNode := given["node.id"]
	broker := l.get("broker.id")
	switch {
	case broker == "-1" && hasNode:
		given["broker.id"] = node
	case broker == "-1":
		l.server.defaults["broker.id"] = l.get("node.id")
	case !hasNode:
		given["node.id"] = broker
	case node != broker:
		l.fail("broker.id", "%s differs from node.id, which is %s (%s)", broker, node, l.origins["node.id"])
	}
}

func (l *loader) directories() {
	key := "log.dirs"
	if l.get(key) == null {
		key = "log.dir"
	}
	s := l.server
	for _, dir := range l.get.list(key) {
		if dir = l.directory(key, dir); !slices.Contains(s.LogDirs, dir) {
			s.LogDirs = append(s.LogDirs, dir)
		}
	}
	if len(s.LogDirs) == 0 {
		l.fail(key, "names no directory")
		return
	}
	s.MetadataLogDir = s.LogDirs[0]
	if dir := l.get.text("metadata.log.dir"); dir != "" && !s.ZooKeeper.Used() {
		s.MetadataLogDir = l.directory("metadata.log.dir", dir)
	}
}

// directory refuses the habits of other formats. Taken as written they would
// start an empty node beside the data that the operator meant.
func (l *loader) directory(key, dir string) string {
	switch {
	case dir[0] == '"' || dir[0] == '\'':
		l.fail(key, "%s has quotes, which would be part of the path", quote(dir))
	case strings.Contains(dir, " #") || strings.Contains(dir, "\t#"):
		l.fail(key, "%s has a comment, which needs a line of its own", quote(dir))
	case dir == "~" || strings.HasPrefix(dir, "~/") || strings.Contains(dir, "${"):
		l.fail(key, "%s is not expanded: write the path in full", quote(dir))
	}
	return path.Clean(dir)
}

func (l *loader) checkCompactionLags() {
	const least, most = "log.cleaner.min.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms"
	if l.get.long(least) > l.get.long(most) {
		l.fail(least, "%s is more than %s, which is %s", l.get(least), most, l.get(most))
	}
}
