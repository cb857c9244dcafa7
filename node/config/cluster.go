package config

import (
	"fmt"
	"strings"
	"time"
)

// Cluster is the settings of how a node works with the others.
type Cluster struct {
	InterBrokerListener string // inter.broker.listener.name, or its default

	ElectionTimeout time.Duration // controller.quorum.election.timeout.ms
	RequestTimeout  time.Duration // controller.quorum.request.timeout.ms
	SnapshotBytes   int64         // metadata.log.max.record.bytes.between.snapshots

	HeartbeatInterval  time.Duration // broker.heartbeat.interval.ms
	SessionTimeout     time.Duration // broker.session.timeout.ms
	ControlledShutdown bool          // controlled.shutdown.enable
	// RebalanceInterval is leader.imbalance.check.interval.seconds, or 0 without auto.leader.rebalance.enable.
	RebalanceInterval time.Duration

	MaxLag             time.Duration // replica.lag.time.max.ms
	FetchWait          time.Duration // replica.fetch.wait.max.ms
	FetchMinBytes      int32         // replica.fetch.min.bytes
	FetchMaxBytes      int32         // replica.fetch.max.bytes
	FetchResponseBytes int32         // replica.fetch.response.max.bytes
	FetchBackoff       time.Duration // replica.fetch.backoff.ms
	FetchTimeout       time.Duration // replica.socket.timeout.ms
	NearestReplica     bool          // replica.selector.class is not the leader's

	DescribedPartitions int // max.request.partition.size.limit
}

const (
	rackSelector   = "org.apache.kafka.common.replica.RackAwareReplicaSelector"
	leaderSelector = "LeaderSelector"
)

func knownSelector(class string) error {
	if class != "" && class != rackSelector && !strings.HasSuffix(class, leaderSelector) {
		return fmt.Errorf("this broker cannot load Java classes: use %s or %s", rackSelector, leaderSelector)
	}
	return nil
}

func newCluster(get values, listeners []Listener) Cluster {
	c := Cluster{
		InterBrokerListener: strings.ToUpper(get.text(interBrokerKey)),
		ElectionTimeout:     get.duration("controller.quorum.election.timeout.ms"),
		RequestTimeout:      get.duration("controller.quorum.request.timeout.ms"),
		SnapshotBytes:       get.long("metadata.log.max.record.bytes.between.snapshots"),
		HeartbeatInterval:   get.duration("broker.heartbeat.interval.ms"),
		SessionTimeout:      get.duration("broker.session.timeout.ms"),
		ControlledShutdown:  get.boolean("controlled.shutdown.enable"),
		MaxLag:              get.duration("replica.lag.time.max.ms"),
		FetchWait:           get.duration("replica.fetch.wait.max.ms"),
		FetchMinBytes:       int32(get.long("replica.fetch.min.bytes")),
		FetchMaxBytes:       int32(get.long("replica.fetch.max.bytes")),
		FetchResponseBytes:  int32(get.long("replica.fetch.response.max.bytes")),
		FetchBackoff:        get.duration("replica.fetch.backoff.ms"),
		FetchTimeout:        get.duration("replica.socket.timeout.ms"),
		NearestReplica:      !strings.HasSuffix(get.text("replica.selector.class"), leaderSelector),
		DescribedPartitions: get.integer("max.request.partition.size.limit"),
	}
	if get.boolean("auto.leader.rebalance.enable") {
		c.RebalanceInterval = time.Duration(get.long("leader.imbalance.check.interval.seconds")) * time.Second
	}
	if c.InterBrokerListener == "" {
		for _, l := range listeners {
			if !l.Controller && (c.InterBrokerListener == "" || l.Name == get(protocolKey)) {
				c.InterBrokerListener = l.Name
			}
		}
	}
	return c
}

// checkTimeouts refuses timeouts that a healthy cluster would run into.
func (l *loader) checkTimeouts() {
	const heartbeat, session = "broker.heartbeat.interval.ms", "broker.session.timeout.ms"
	const wait, lag = "replica.fetch.wait.max.ms", "replica.lag.time.max.ms"
	if _, given := l.server.given[heartbeat]; given && l.server.IsController && l.get.long(heartbeat) >= l.get.long(session) {
		l.fail(heartbeat, "%s is not less than %s, which is %s, so a broker would be fenced between two heartbeats", l.get(heartbeat), session, l.get(session))
	}
	if l.get.long(lag) < l.get.long(wait) {
		l.fail(lag, "%s is less than %s, which is %s", l.get(lag), wait, l.get(wait))
	}
}
