package config

import (
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Unlimited is the default of a limit on connections.
const Unlimited = math.MaxInt32

// Limits is what a node lets its clients and its throttled replicas use.
type Limits struct {
	MaxConnections int            // max.connections
	ConnectionRate int            // max.connection.creation.rate
	PerAddress     int            // max.connections.per.ip
	Addresses      map[string]int // max.connections.per.ip.overrides, by [CanonicalHost]

	QuotaBurst    time.Duration // quota.window.size.seconds
	ThrottleBurst time.Duration // replication.quota.window.size.seconds
	// LeaderRate and FollowerRate are the *.replication.throttled.rate.
	LeaderRate, FollowerRate int64
}

func newLimits(get values) Limits {
	addresses, _ := parseAddressCounts(get.text(overridesKey)) // it has been checked
	return Limits{
		MaxConnections: get.integer("max.connections"), ConnectionRate: get.integer("max.connection.creation.rate"),
		PerAddress: get.integer("max.connections.per.ip"), Addresses: addresses,
		QuotaBurst:    time.Duration(get.long("quota.window.size.seconds")) * time.Second,
		ThrottleBurst: time.Duration(get.long("replication.quota.window.size.seconds")) * time.Second,
		LeaderRate:    get.long("leader.replication.throttled.rate"), FollowerRate: get.long("follower.replication.throttled.rate"),
	}
}

// CanonicalHost spells an IP address in one way, and leaves a name as it is.
func CanonicalHost(host string) string {
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.Unmap().WithZone("").String()
	}
	return host
}

// Throttled is a value of leader.replication.throttled.replicas, or of the followers'.
type Throttled struct {
	all      bool
	replicas [][2]int32 // sorted; each is a partition and a broker
}

func newThrottled(list []string) *Throttled {
	if len(list) == 0 {
		return nil
	}
	t := &Throttled{}
	for _, item := range list {
		partition, broker, _ := strings.Cut(item, ":")
		p, errP := strconv.ParseInt(partition, 10, 32)
		b, errB := strconv.ParseInt(broker, 10, 32)
		if t.all = item == "*"; errP == nil && errB == nil {
			t.replicas = append(t.replicas, [2]int32{int32(p), int32(b)})
		}
	}
	slices.SortFunc(t.replicas, compareReplicas)
	return t
}

func compareReplicas(a, b [2]int32) int { return slices.Compare(a[:], b[:]) }

// Has reports whether a broker's replica of a partition is throttled.
func (t *Throttled) Has(partition, broker int32) bool {
	if t == nil {
		return false
	}
	_, listed := slices.BinarySearchFunc(t.replicas, [2]int32{partition, broker}, compareReplicas)
	return t.all || listed
}
