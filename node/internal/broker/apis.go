package broker

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/node/config"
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
	return api{kmsg.Key(key), 0, peer.Version, math.MaxInt16, maxBytes, serve}
}

// apisOf returns all that a listener serves, by key. Versions below Kafka 4's
// are there for clients that people still run.
func apisOf(listener config.Listener, settings *config.Server) []api {
	forwarded, coordinated := decoded((*connection).propose), (*connection).coordinate
	transacted := decoded((*connection).transact)
	apiVersions := api{kmsg.ApiVersions, 0, 5, 3, smallRequest, decoded((*connection).apiVersions)}
	describeQuorum := api{kmsg.DescribeQuorum, 0, 2, 0, smallRequest, forwarded}
	describeCluster := api{kmsg.DescribeCluster, 0, 2, 0, smallRequest, decoded((*connection).describeCluster)}
	if listener.Controller {
		return []api{
			apiVersions, describeQuorum, describeCluster,
			private(peer.Hello, smallRequest, (*connection).toVoter),
			private(peer.Raft, peer.MaxFrameBytes, (*connection).toVoter),
			private(peer.Controller, peer.MaxFrameBytes, (*connection).toVoter),
		}
	}
	apis := []api{
		// librdkafka before 2.11 stops compressing unless Produce is advertised from v0.
		{kmsg.Produce, 0, 13, 9, anyRequest, (*connection).produce},
		{kmsg.Fetch, 4, 18, 12, wideRequest, (*connection).fetch},
		{kmsg.ListOffsets, 1, 11, 6, wideRequest / 2, decoded((*connection).listOffsets)},
		{kmsg.Metadata, 0, 13, 9, wideRequest / 2, decoded((*connection).metadata)},
		{kmsg.OffsetCommit, 1, 10, 8, adminRequest * 2, coordinated},
		{kmsg.OffsetFetch, 1, 10, 6, adminRequest, coordinated},
		{kmsg.FindCoordinator, 0, 6, 3, adminRequest, decoded((*connection).findCoordinator)},
		{kmsg.JoinGroup, 0, 9, 6, wideRequest, coordinated},
		{kmsg.Heartbeat, 0, 4, 4, smallRequest, coordinated},
		{kmsg.LeaveGroup, 0, 5, 4, adminRequest, coordinated},
		{kmsg.SyncGroup, 0, 5, 4, wideRequest * 2, coordinated},
		{kmsg.DescribeGroups, 0, 6, 5, adminRequest, coordinated},
		{kmsg.ListGroups, 0, 5, 3, smallRequest, coordinated},
		{kmsg.DeleteGroups, 0, 3, 2, adminRequest, coordinated},
		{kmsg.OffsetDelete, 0, 0, math.MaxInt16, adminRequest, coordinated},
		{kmsg.ConsumerGroupHeartbeat, 0, 1, 0, adminRequest, coordinated},
		{kmsg.ConsumerGroupDescribe, 0, 1, 0, adminRequest, coordinated},
		{kmsg.ListConfigResources, 0, 1, 0, smallRequest, decoded((*connection).listConfigResources)},
		apiVersions,
		{kmsg.CreateTopics, 0, 7, 5, adminRequest, decoded((*connection).createTopics)},
		{kmsg.DeleteTopics, 0, 6, 4, adminRequest, forwarded},
		{kmsg.DeleteRecords, 0, 2, 2, adminRequest, decoded((*connection).deleteRecords)},
		{kmsg.InitProducerID, 0, 5, 2, smallRequest, decoded((*connection).initProducerID)},
		{kmsg.AddPartitionsToTxn, 0, 5, 3, adminRequest, transacted},
		{kmsg.AddOffsetsToTxn, 0, 4, 3, smallRequest, decoded((*connection).addOffsets)},
		{kmsg.EndTxn, 0, 5, 3, smallRequest, transacted},
		{kmsg.WriteTxnMarkers, 1, 2, 1, smallRequest, decoded((*connection).writeTxnMarkers)},
		{kmsg.TxnOffsetCommit, 0, 6, 3, adminRequest * 2, coordinated},
		{kmsg.DescribeTransactions, 0, 0, 0, adminRequest, transacted},
		{kmsg.ListTransactions, 0, 2, 0, smallRequest, transacted},
		{kmsg.OffsetForLeaderEpoch, 2, 4, 4, wideRequest / 2, decoded((*connection).offsetForLeaderEpoch)},
		{kmsg.DescribeConfigs, 0, 4, 4, adminRequest, decoded((*connection).describeConfigs)},
		{kmsg.AlterConfigs, 0, 2, 2, adminRequest, forwarded},
		{kmsg.DescribeLogDirs, 1, 5, 2, adminRequest, decoded((*connection).describeLogDirs)},
		{kmsg.CreatePartitions, 0, 3, 2, adminRequest, forwarded},
		{kmsg.ElectLeaders, 0, 2, 2, adminRequest, forwarded},
		{kmsg.IncrementalAlterConfigs, 0, 1, 1, adminRequest, forwarded},
		{kmsg.AlterPartitionAssignments, 0, 1, 0, adminRequest, forwarded},
		{kmsg.ListPartitionReassignments, 0, 0, 0, adminRequest, forwarded},
		describeCluster,
		{kmsg.DescribeProducers, 0, 0, 0, adminRequest, decoded((*connection).describeProducers)},
		{kmsg.DescribeTopicPartitions, 0, 0, 0, adminRequest, decoded((*connection).describeTopicPartitions)},
		private(peer.Nudge, smallRequest, func(*connection, []byte) error { return nil }), // it acts by waiting in line
		private(peer.Doubt, smallRequest, (*connection).doubt),
		private(peer.Notes, adminRequest, (*connection).notes),
	}
	switch {
	case !settings.ZooKeeper.Used():
		apis = append(apis, describeQuorum)
	case settings.Controls(listener):
		apis = append(apis, private(peer.Controller, anyRequest, (*connection).toVoter))
	}
	slices.SortFunc(apis, func(a, b api) int { return cmp.Compare(a.key, b.key) })
	return apis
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
		serve(c, req.(Request))
		return nil
	}
}

// admit judges a frame by its first bytes, before any memory goes to the rest.
func (c *connection) admit(size int, key int16) (*api, error) {
	const tlsHandshake = 0x1603
	limit := c.broker.settings.MaxRequestBytes
	if c.listener.Controller && key >= int16(peer.Hello) {
		limit = peer.MaxFrameBytes // a setting for clients must not keep the quorum from committing
	}
	switch {
	case size>>16 == tlsHandshake && size > limit:
		return nil, fmt.Errorf("the client speaks TLS, but the listener %s is plaintext", c.listener.Name)
	case size < wire.MinFrameBytes:
		return nil, fmt.Errorf("a frame of %d bytes cannot be a request", size)
	case size > limit:
		return nil, fmt.Errorf("a frame of %d bytes is larger than socket.request.max.bytes (%d)", size, limit)
	}
	i := slices.IndexFunc(c.apis, func(a api) bool { return a.key.Int16() == key })
	if i < 0 && key >= int16(peer.Hello) && key <= int16(peer.Controller) {
		return nil, fmt.Errorf("a node takes the listener %s for a controller's; check the ports in its list of voters", c.listener.Name)
	}
	if i < 0 {
		return nil, fmt.Errorf("the listener %s does not serve the API %s (key %d)", c.listener.Name, kmsg.NameForKey(key), key)
	}
	if a := &c.apis[i]; size > a.maxBytes {
		return nil, fmt.Errorf("a %s request of %d bytes is larger than its limit of %d", a.key.Name(), size, a.maxBytes)
	}
	return &c.apis[i], nil
}

// serve starts on a whole frame.
func (c *connection) serve(a *api, frame []byte) error {
	body, err := c.header.Read(frame, a.firstFlexible)
	supported := c.header.Version >= a.minVersion && c.header.Version <= a.maxVersion
	switch {
	case !supported && a.key == kmsg.ApiVersions:
		c.refuseAPIVersions(a)
		return nil
	case !supported:
		return fmt.Errorf("only versions %d to %d are served", a.minVersion, a.maxVersion)
	case err != nil:
		return err
	}
	return a.serve(c, body)
}
