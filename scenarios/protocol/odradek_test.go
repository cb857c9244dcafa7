package protocol

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"odradek/scenarios/internal/rawclient"
	"odradek/scenarios/internal/rig"
)

func runBehaviours(t *testing.T, address string, kafka bool, more ...map[string]behaviour) {
	for _, group := range append(more, connectionBehaviours, produceBehaviours, fetchBehaviours, offsetBehaviours, topicBehaviours, describeBehaviours, adminBehaviours,
		classicBehaviours, commitBehaviours, consumerBehaviours, transactionBehaviours) {
		for _, name := range slices.Sorted(maps.Keys(group)) {
			t.Run(name, func(t *testing.T) { group[name](connect(t, address, kafka)) })
		}
	}
}

var promptCoordinators = []string{
	"group.initial.rebalance.delay.ms=0", "group.consumer.assignment.interval.ms=0", "offsets.topic.num.partitions=3",
	"transaction.state.log.num.partitions=3", "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1",
	"transaction.abort.timed.out.transaction.cleanup.interval.ms=200",
}

func TestOdradek(t *testing.T) {
	runBehaviours(t, rig.StartNode(t, append(promptCoordinators, "num.io.threads=3")...).Address, false, unguardedBehaviours)
}

// A super user's requests pass by the screens for ACLs. These go through them all.
func TestOdradekIsTheSameToAUserWhomTheACLsAllowEverything(t *testing.T) {
	t.Parallel()
	runBehaviours(t, rig.StartNode(t, append(promptCoordinators, rig.Authorizer, "allow.everyone.if.no.acl.found=true")...).Address, false)
}

func TestApacheKafkaDoesTheSame(t *testing.T) {
	if !rig.Long {
		t.Skip("a long test")
	}
	rig.Need(t, rig.ApacheKafka)
	runBehaviours(t, rig.StartKafka(t, promptCoordinators...).Address, true, unguardedBehaviours)
}

// The rest is what Odradek alone promises.

func TestTheLogSaysWhichRequestWasWrongAndWhy(t *testing.T) {
	node := rig.StartNode(t, "socket.request.max.bytes=2000000")
	c := connect(t, node.Address, false)
	c.produce(rawclient.Topic{Name: "no\nsuch"}.Produce(9, 0, batch("a").Bytes()))
	for _, frame := range [][]byte{
		rawclient.Frame(metadata(99)),
		rawclient.Frame(&kmsg.ShareFetchRequest{}),
		{0, 0x20, 0, 0, 0, 0},
		{0, 0x10, 0, 1, 0, 19},
		{0x16, 3, 1, 2, 0, 1},
	} {
		bad := c.another()
		_, err := bad.conn.Write(frame)
		c.must(err)
		bad.expectClosed("a bad frame")
	}
	c.must(node.Stop())
	for _, want := range []string{
		`api=Produce version=9 client_id=raw correlation_id=0 partition="no\nsuch-0" error="UNKNOWN_TOPIC_OR_PARTITION`,
		`api=Metadata version=99 client_id=raw correlation_id=3 error="only versions 0 to 13 are served"`,
		`does not serve the API ShareFetch (key 78)`,
		`2097152 bytes is larger than socket.request.max.bytes (2000000)`,
		`a request of 1048577 bytes is larger than the limit of 1048576 for CreateTopics`,
		`the client speaks TLS`,
	} {
		if !strings.Contains(node.Log(), want) {
			t.Errorf("the log lacks %s", want)
		}
	}
}

func TestAnIdleConnectionIsClosedButALongPollIsNot(t *testing.T) {
	node := rig.StartNode(t, "connections.max.idle.ms=1000")
	c := connect(t, node.Address, false)
	topic := c.topic(1)
	poll := topic.Fetch(12, 0)
	poll.MaxWaitMillis = forever
	c.must(c.conn.Send(poll))
	c.another().expectClosed("idle")
	c.another().append(topic, 0, batch("a"))
	expect(c, "the poll", ends(rows(receive[*kmsg.FetchResponse](c, poll))), fetched{0: {1}})
}

func TestTheBrokersOwnLimitsHold(t *testing.T) {
	c := connect(t, rig.StartNode(t, "fetch.max.bytes=1024", "auto.create.topics.enable=false").Address, false)
	topic, big := c.topic(1), batch(strings.Repeat("x", 600))
	c.append(topic, 0, big, big)
	expect(c, "batches", ends(c.fetch(topic.Fetch(12, 0))), fetched{0: {1}})
	c.expectCode("a missing topic", call[*kmsg.MetadataResponse](c, metadata(1, "new")).Topics[0].ErrorCode, kerr.UnknownTopicOrPartition)
}

func TestASessionReadsAllOfHundredsOfPartitions(t *testing.T) {
	const partitions = 300 // more than a shard reads at once
	c := connect(t, rig.StartNode(t, "num.io.threads=1").Address, false)
	topic := c.topic(partitions)
	s, all := c.openSession(topic, 13, partitions), topic.Produce(13, 0, batch("a").Bytes())
	for partition := int32(1); partition < partitions; partition++ {
		all.Topics[0].Partitions = append(all.Topics[0].Partitions, kmsg.ProduceRequestTopicPartition{Partition: partition, Records: batch("a").Bytes()})
	}
	c.produce(all)
	offsets := make([]int64, partitions)
	for range 20 {
		for partition, batches := range s.next(topic.Fetch(13, offsets...)) {
			offsets[partition] += int64(len(batches))
		}
	}
	expect(c, "offsets", offsets, slices.Repeat([]int64{1}, partitions))
}

func TestEachListenerAdvertisesItself(t *testing.T) {
	node := rig.StartNode(t,
		"listeners=IN://127.0.0.1:0,OUT://127.0.0.1:0,CONTROLLER://127.0.0.1:0", "advertised.listeners=IN://inner:1,OUT://outer:2",
		"listener.security.protocol.map=IN:PLAINTEXT,OUT:PLAINTEXT,CONTROLLER:PLAINTEXT", "inter.broker.listener.name=IN",
		"controller.listener.names=CONTROLLER", "broker.rack=left")
	listener := func(name string) *client {
		return connect(t, regexp.MustCompile(`msg=serving.*` + name + `://([0-9.:]+)`).FindStringSubmatch(node.Log())[1], false)
	}
	for name, want := range map[string]kmsg.MetadataResponseBroker{"IN": {Host: "inner", Port: 1}, "OUT": {Host: "outer", Port: 2}} {
		c := listener(name)
		want.NodeID, want.Rack = 1, new("left")
		expect(c, name, call[*kmsg.MetadataResponse](c, metadata(12)).Brokers, []kmsg.MetadataResponseBroker{want})
	}
	c := listener("CONTROLLER")
	expect(c, "the controller's APIs", len(call[*kmsg.ApiVersionsResponse](c, apiVersions(3)).ApiKeys), 7)
}
