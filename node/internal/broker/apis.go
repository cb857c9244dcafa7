package broker

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
	"odradek/node/internal/acl"
	"odradek/node/internal/peer"
	"odradek/node/internal/wire"
)

// An api is one row of the protocol as this node serves it.
type api struct {
	key                    kmsg.Key
	minVersion, maxVersion int16
	firstFlexible          int16
	// maxBytes caps a request below socket.request.max.bytes, because a small
	// frame can decode to a hundred times its size.
	maxBytes int
	rule     rule
	// serve starts on a request's body. An error closes the connection.
	serve func(c *connection, body []byte) error
}

const (
	smallRequest = 64 << 10
	adminRequest = 1 << 20
	wideRequest  = 8 << 20 // one that lists partitions
	anyRequest   = 1<<31 - 1
)

// private makes the row of an API that only other nodes call, and that is not advertised.
func private(key peer.Key, maxBytes int, serve func(*connection, []byte) error) api {
	return api{kmsg.Key(key), 0, peer.Version, never, maxBytes, nodesOnly, func(c *connection, body []byte) error {
		if !c.mayOnCluster(c.rule.cluster) {
			return fmt.Errorf("only nodes may call this; if %s is one, add it to super.users", clip(c.login.judge.Principal))
		}
		return serve(c, body)
	}}
}

// never is when an API becomes flexible that does not.
const never = math.MaxInt16

// apisOf returns all that a listener serves, by key. Versions below Kafka 4's
// are there for clients that people still run.
func apisOf(listener config.Listener, settings *config.Server) []api {
	apis := []api{
		{kmsg.ApiVersions, 0, 5, 3, smallRequest, public, decoded((*connection).apiVersions)},
		{kmsg.SASLHandshake, 0, 1, never, smallRequest, public, decoded((*connection).saslHandshake)},
		{kmsg.SASLAuthenticate, 0, 2, 2, adminRequest, public, decoded((*connection).saslAuthenticate)},
		{kmsg.DescribeCluster, 0, 2, 0, smallRequest, rule{screen: screened((*connection).screenDescribeCluster)}, decoded((*connection).describeCluster)},
	}
	if listener.Controller {
		apis = append(apis,
			private(peer.Hello, smallRequest, (*connection).toVoter),
			private(peer.Raft, peer.MaxFrameBytes, (*connection).toVoter),
			private(peer.Controller, peer.MaxFrameBytes, (*connection).toVoter))
	} else {
		apis = slices.Concat(apis, partitionAPIs(), groupAPIs(), transactionAPIs(), adminAPIs(), accessAPIs())
	}
	switch {
	case !settings.ZooKeeper.Used():
		apis = append(apis, quorumAPIs()...)
	case settings.Controls(listener):
		apis = append(apis, private(peer.Controller, anyRequest, (*connection).toVoter))
	}
	slices.SortFunc(apis, func(a, b api) int { return cmp.Compare(a.key, b.key) })
	return apis
}

func partitionAPIs() []api {
	return []api{
		// librdkafka before 2.11 stops compressing unless Produce is advertised from v0.
		{kmsg.Produce, 0, 13, 9, anyRequest, rule{topics: acl.Write, transactions: acl.Write}, (*connection).produce},
		// A follower needs nodesOnly instead.
		{kmsg.Fetch, 4, 18, 12, wideRequest, rule{topics: acl.Read}, (*connection).fetch},
		{kmsg.ListOffsets, 1, 11, 6, wideRequest / 2, rule{topics: acl.Describe}, decoded((*connection).listOffsets)},
		// To create a topic it needs what CreateTopics does.
		{kmsg.Metadata, 0, 13, 9, wideRequest / 2, rule{topics: acl.Describe}, decoded((*connection).metadata)},
		{kmsg.DeleteRecords, 0, 2, 2, adminRequest, rule{topics: acl.Delete}, decoded((*connection).deleteRecords)},
		{kmsg.OffsetForLeaderEpoch, 2, 4, 4, wideRequest / 2, rule{topics: acl.Describe, waiver: acl.ClusterAction}, decoded((*connection).offsetForLeaderEpoch)},
		{kmsg.DescribeProducers, 0, 0, 0, adminRequest, rule{topics: acl.Read}, decoded((*connection).describeProducers)},
		{kmsg.DescribeTopicPartitions, 0, 0, 0, adminRequest, rule{topics: acl.Describe}, decoded((*connection).describeTopicPartitions)},
		private(peer.Nudge, smallRequest, func(*connection, []byte) error { return nil }), // it acts by waiting in line
		private(peer.Doubt, smallRequest, (*connection).askOfBatch),
		private(peer.Spare, smallRequest, (*connection).askOfBatch),
		private(peer.Behalf, smallRequest, (*connection).behalf),
		private(peer.Schemas, 2*MaxVisitBytes, (*connection).visit),
	}
}

func groupAPIs() []api {
	coordinated, member := (*connection).coordinate, rule{groups: acl.Read}
	return []api{
		{kmsg.FindCoordinator, 0, 6, 3, adminRequest, rule{groups: acl.Describe, transactions: acl.Describe}, decoded((*connection).findCoordinator)},
		{kmsg.OffsetCommit, 1, 10, 8, adminRequest * 2, rule{groups: acl.Read, topics: acl.Read, screen: screened((*connection).screenOffsetCommit)}, coordinated},
		{kmsg.OffsetFetch, 1, 10, 6, adminRequest, rule{groups: acl.Describe, topics: acl.Describe, screen: screened((*connection).screenOffsetFetch)}, coordinated},
		{kmsg.JoinGroup, 0, 9, 6, wideRequest, member, coordinated},
		{kmsg.Heartbeat, 0, 4, 4, smallRequest, member, coordinated},
		{kmsg.LeaveGroup, 0, 5, 4, adminRequest, member, coordinated},
		{kmsg.SyncGroup, 0, 5, 4, wideRequest * 2, member, coordinated},
		{kmsg.DescribeGroups, 0, 6, 5, adminRequest, rule{groups: acl.Describe, screen: screened((*connection).screenDescribeGroups)}, coordinated},
		{kmsg.ListGroups, 0, 5, 3, smallRequest, rule{groups: acl.Describe, waiver: acl.Describe, screen: screened((*connection).screenListGroups)}, coordinated},
		{kmsg.DeleteGroups, 0, 3, 2, adminRequest, rule{groups: acl.Delete}, coordinated},
		{kmsg.OffsetDelete, 0, 0, never, adminRequest, rule{groups: acl.Delete, topics: acl.Read, screen: screened((*connection).screenOffsetDelete)}, coordinated},
		{kmsg.ConsumerGroupHeartbeat, 0, 1, 0, adminRequest, rule{groups: acl.Read, topics: acl.Describe, screen: screened((*connection).screenConsumerHeartbeat)}, coordinated},
		{kmsg.ConsumerGroupDescribe, 0, 1, 0, adminRequest, rule{groups: acl.Describe, topics: acl.Describe, screen: screened((*connection).screenConsumerDescribe)}, coordinated},
	}
}

func transactionAPIs() []api {
	transacted := decoded((*connection).callTxnCoordinators)
	return []api{
		{kmsg.InitProducerID, 0, 5, 2, smallRequest, rule{transactions: acl.Write, screen: screened((*connection).screenInitProducerID)}, decoded((*connection).initProducerID)},
		{kmsg.AddPartitionsToTxn, 0, 5, 3, adminRequest, rule{transactions: acl.Write, topics: acl.Write, screen: screened((*connection).screenAddPartitions)}, transacted},
		{kmsg.AddOffsetsToTxn, 0, 4, 3, smallRequest, rule{transactions: acl.Write, groups: acl.Read, screen: screened((*connection).screenAddOffsets)}, decoded((*connection).addOffsets)},
		{kmsg.EndTxn, 0, 5, 3, smallRequest, rule{transactions: acl.Write}, transacted},
		{kmsg.WriteTxnMarkers, 1, 2, 1, smallRequest, rule{cluster: acl.Alter, waiver: acl.ClusterAction}, decoded((*connection).writeTxnMarkers)},
		{kmsg.TxnOffsetCommit, 0, 6, 3, adminRequest * 2, rule{transactions: acl.Write, groups: acl.Read, topics: acl.Read, screen: screened((*connection).screenTxnOffsetCommit)}, (*connection).coordinate},
		{kmsg.DescribeTransactions, 0, 0, 0, adminRequest, rule{transactions: acl.Describe, screen: screened((*connection).screenDescribeTransactions)}, transacted},
		{kmsg.ListTransactions, 0, 2, 0, smallRequest, rule{transactions: acl.Describe, screen: screened((*connection).screenListTransactions)}, transacted},
		private(peer.Notes, adminRequest, (*connection).notes),
	}
}

func adminAPIs() []api {
	forwarded, altering := decoded((*connection).propose), rule{screen: (*connection).screenAlterConfigs}
	return []api{
		{kmsg.CreateTopics, 0, 7, 5, adminRequest, rule{topics: acl.Create, waiver: acl.Create, screen: screened((*connection).screenCreateTopics)}, decoded((*connection).createTopics)},
		{kmsg.DeleteTopics, 0, 6, 4, adminRequest, rule{topics: acl.Delete, waiver: acl.Delete, screen: screened((*connection).screenDeleteTopics)}, forwarded},
		{kmsg.CreatePartitions, 0, 3, 2, adminRequest, rule{topics: acl.Alter, screen: screened((*connection).screenCreatePartitions)}, forwarded},
		{kmsg.DescribeConfigs, 0, 4, 4, adminRequest, rule{screen: screened((*connection).screenDescribeConfigs)}, decoded((*connection).describeConfigs)},
		{kmsg.AlterConfigs, 0, 2, 2, adminRequest, altering, decoded((*connection).alterConfigs)},
		{kmsg.IncrementalAlterConfigs, 0, 1, 1, adminRequest, altering, decoded((*connection).alterConfigs)},
		{kmsg.ListConfigResources, 0, 1, 0, smallRequest, rule{cluster: acl.DescribeConfigs}, decoded((*connection).listConfigResources)},
		{kmsg.DescribeLogDirs, 1, 5, 2, adminRequest, rule{cluster: acl.Describe}, decoded((*connection).describeLogDirs)},
		{kmsg.ElectLeaders, 0, 2, 2, adminRequest, rule{cluster: acl.Alter}, forwarded},
		{kmsg.AlterPartitionAssignments, 0, 1, 0, adminRequest, rule{cluster: acl.Alter}, forwarded},
		{kmsg.ListPartitionReassignments, 0, 0, 0, adminRequest, rule{cluster: acl.Describe}, forwarded},
		{kmsg.UpdateFeatures, 0, 2, 0, smallRequest, rule{cluster: acl.Alter}, forwarded},
		{kmsg.UnregisterBroker, 0, 0, 0, smallRequest, rule{cluster: acl.Alter}, forwarded},
	}
}

func quorumAPIs() []api {
	forwarded := decoded((*connection).propose)
	return []api{
		{kmsg.DescribeQuorum, 0, 2, 0, smallRequest, rule{cluster: acl.Describe}, forwarded},
		{kmsg.AddRaftVoter, 0, 1, 0, smallRequest, rule{cluster: acl.Alter}, forwarded},
		{kmsg.RemoveRaftVoter, 0, 0, 0, smallRequest, rule{cluster: acl.Alter}, forwarded},
	}
}

func accessAPIs() []api {
	return []api{
		{kmsg.DescribeACLs, 1, 3, 2, smallRequest, rule{cluster: acl.Describe}, decoded((*connection).describeACLs)},
		{kmsg.CreateACLs, 1, 3, 2, adminRequest, rule{cluster: acl.Alter}, decoded((*connection).changeACLs)},
		{kmsg.DeleteACLs, 1, 3, 2, adminRequest, rule{cluster: acl.Alter}, decoded((*connection).changeACLs)},
		{kmsg.DescribeClientQuotas, 0, 1, 1, smallRequest, rule{cluster: acl.DescribeConfigs}, decoded((*connection).describeQuotas)},
		{kmsg.AlterClientQuotas, 0, 1, 1, adminRequest, rule{cluster: acl.AlterConfigs}, decoded((*connection).proposeOnce)},
		{kmsg.DescribeUserSCRAMCredentials, 0, 0, 0, adminRequest, rule{cluster: acl.Describe}, decoded((*connection).describeUsers)},
		{kmsg.AlterUserSCRAMCredentials, 0, 0, 0, adminRequest, rule{cluster: acl.Alter}, decoded((*connection).alterUsers)},
	}
}

// decoded makes a handler of one that takes kmsg's request. Only its fields
// of bytes point into the frame.
func decoded[Request kmsg.Request](serve func(*connection, Request)) func(*connection, []byte) error {
	return func(c *connection, body []byte) error {
		req := kmsg.RequestForKey(c.header.Key)
		req.SetVersion(c.header.Version)
		if req.ReadFrom(body) != nil {
			return wire.ErrMalformed
		}
		// kmsg reads a longer string than Kafka does, but could neither forward nor store it.
		if len(body) > math.MaxInt16 && req.IsFlexible() && req.AppendTo(make([]byte, 0, len(body))) == nil {
			return fmt.Errorf("it has a string of more than %d bytes", math.MaxInt16)
		}
		if refused := c.screen(req); refused != nil {
			c.reply(refused)
		} else {
			serve(c, req.(Request))
		}
		return nil
	}
}
