package config

import (
	"math"
	"slices"
	"sort"
	"strings"
)

// Type is the type of a setting, numbered as in DescribeConfigs.
type Type int8

// The types of setting.
const (
	TypeUnknown Type = iota
	TypeBoolean
	TypeString
	TypeInt
	TypeShort
	TypeLong
	TypeDouble
	TypeList
	TypeClass
	TypePassword
)

// A status says what setting a key does.
type status uint8

const (
	inEffect status = iota
	inert           // checked and described, but its feature is not in this release
	jvmOnly         // has a meaning only inside the Java broker
)

// Spellings for defaults. Values are held as text, as the protocol carries them.
const (
	null    = "\x00" // no value, which differs from the empty one
	maxInt  = "2147483647"
	maxLong = "9223372036854775807"
)

// A setting is one row of a table.
type setting struct {
	name     string
	kind     Type
	fallback string
	status   status
	hidden   bool // described only when it is set
	doc      string

	least, most int64              // of a whole number
	choices     []string           // of a string, or of each item of a list
	check       func(string) error // a further rule, given the canonical value

	// inherits is where a topic setting finds its default: the first of these
	// broker settings that has a value.
	inherits []string
}

func whole(kind Type, name, fallback string, most int64) setting {
	return setting{name: name, kind: kind, fallback: fallback, least: -most - 1, most: most}
}

func short(name, fallback string) setting   { return whole(TypeShort, name, fallback, math.MaxInt16) }
func integer(name, fallback string) setting { return whole(TypeInt, name, fallback, math.MaxInt32) }
func long(name, fallback string) setting    { return whole(TypeLong, name, fallback, math.MaxInt64) }
func boolean(name, fallback string) setting { return plain(TypeBoolean, name, fallback) }
func double(name, fallback string) setting  { return plain(TypeDouble, name, fallback) }
func text(name, fallback string) setting    { return plain(TypeString, name, fallback) }
func list(name, fallback string) setting    { return plain(TypeList, name, fallback) }
func class(name, fallback string) setting   { return plain(TypeClass, name, fallback) }
func password(name string) setting          { return plain(TypePassword, name, null) }

func plain(kind Type, name, fallback string) setting {
	return setting{name: name, kind: kind, fallback: fallback}
}

func (s setting) atLeast(least int64) setting              { s.least = least; return s }
func (s setting) between(least, most int64) setting        { s.least, s.most = least, most; return s }
func (s setting) oneOf(choices ...string) setting          { s.choices = choices; return s }
func (s setting) checked(check func(string) error) setting { s.check = check; return s }
func (s setting) unlisted() setting                        { s.hidden = true; return s }
func (s setting) means(doc string) setting                 { s.doc = doc; return s }

func marked(status status, settings ...setting) []setting {
	for i := range settings {
		settings[i].status = status
	}
	return settings
}

// documentation is what DescribeConfigs says of the setting.
func (s *setting) documentation() string {
	switch {
	case s.doc != "":
		return s.doc
	case s.status == jvmOnly:
		return "Unused: it has a meaning only in the Java broker."
	default:
		return "Not in effect in this release."
	}
}

// A table is settings in the order of their names.
type table []setting

// The tables. Names, types, ranges and defaults are Apache Kafka 4.4's, except
// where a comment says otherwise; scenarios/clients compares them with a real broker's.
var (
	brokerTable = tabulate(nodeSettings, logSettings, clusterSettings, zooKeeperSettings, inertClusterSettings, cleanupSettings, diskSettings, upkeepSettings,
		tieredSettings, limitSettings, coordinatorSettings, groupSettings, shareSettings, transactionSettings, otherTransactionSettings,
		accessSettings, saslSettings, tlsSettings, connectionSettings, quotaSettings, otherSecuritySettings, jvmSettings, httpSettings)
	groupTable = tabulate(ownGroupSettings)
	topicTable = tabulate(topicSettings, inertTopicSettings)
)

func tabulate(parts ...[]setting) table {
	all := slices.Concat(parts...)
	slices.SortFunc(all, func(a, b setting) int { return strings.Compare(a.name, b.name) })
	return all
}

// find returns the setting of that name, or nil.
func (t table) find(name string) *setting {
	i, found := sort.Find(len(t), func(i int) int { return strings.Compare(name, t[i].name) })
	if !found {
		return nil
	}
	return &t[i]
}
