//go:build peers && long

package mirror

import (
	"errors"
	"testing"

	"odradek/scenarios/internal/rig"
)

func TestKafkasMirrorMakerCopiesTopicsAndGroupsBetweenClustersOfOdradek(t *testing.T) {
	rig.Need(t, rig.MirrorMaker)
	east, west := newSite(t), newSite(t)
	east.create("orders", 2, "retention.ms=123456789")
	east.write("orders", 2, 0, 100)
	east.commit("billing", "orders", 0, 50)
	rest, err := rig.FreeAddress()
	rig.Must(t, err)
	settings := file(t,
		"clusters=east,west", "east.bootstrap.servers="+east.address, "west.bootstrap.servers="+west.address, "east->west.enabled=true",
		"west->east.emit.heartbeats.enabled=false", "west.exactly.once.source.support=enabled", "dedicated.mode.enable.internal.rest=true", "listeners=http://"+rest,
		"east.consumer.isolation.level=read_committed", "sync.group.offsets.enabled=true", "offset.lag.max=0", "offset.flush.interval.ms=500",
		"refresh.topics.interval.seconds=1", "refresh.groups.interval.seconds=1", "emit.checkpoints.interval.seconds=1", "sync.group.offsets.interval.seconds=1",
		"replication.factor=1", "checkpoints.topic.replication.factor=1", "heartbeats.topic.replication.factor=1", "offset-syncs.topic.replication.factor=1",
		"offset.storage.replication.factor=1", "status.storage.replication.factor=1", "config.storage.replication.factor=1", "plugin.discovery=service_load")
	rig.Background(t, rig.MirrorMaker.Java(t.TempDir(), "org.apache.kafka.connect.mirror.MirrorMaker", settings, "--clusters", "west"))

	copied := west.read("east.orders", 100)
	sameRecords(t, east.read("orders", 100), copied, withoutOffsets)
	west.awaitSetting("east.orders", "retention.ms", "123456789")
	west.awaitOffset("billing", "east.orders", func(at int64) bool { return at == copied[49].Offset+1 })
	west.read("heartbeats", 1)

	east.write("orders", 2, 100, 200)
	east.create("refunds", 1)
	east.write("refunds", 1, 0, 10)
	sameRecords(t, east.read("orders", 200), west.read("east.orders", 200), withoutOffsets)
	sameRecords(t, east.read("refunds", 10), west.read("east.refunds", 10), withoutOffsets)
	if listed, err := west.admin.ListTransactions(west.bounded(), nil, nil); len(listed) == 0 {
		t.Error(errors.Join(err, errors.New("it has made no transaction")))
	}
}
