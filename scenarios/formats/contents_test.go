package formats

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"

	"odradek/scenarios/internal/rig"
)

// A keeper is a node whose data is, or is to become, a fixture.
type keeper struct {
	*testing.T
	node     *rig.Broker
	registry string
}

func (k keeper) command(args string) {
	rig.Run(k, rig.Odradek(k, append(strings.Fields(args), "--bootstrap-server", k.node.Address)...))
}

func (k keeper) write(client *kgo.Client, topic string, pairs ...string) {
	for _, pair := range pairs {
		key, value, has := strings.Cut(pair, "=")
		r := &kgo.Record{Topic: topic, Key: []byte(key), Headers: []kgo.RecordHeader{{Key: "from", Value: []byte("fixture")}}}
		if has {
			r.Value = []byte(strings.Repeat(value, 20))
		}
		rig.Must(k, client.ProduceSync(k.Context(), r).FirstErr())
	}
}

func (k keeper) schemas() *sr.Client {
	client, err := sr.NewClient(sr.URLs("http://" + k.registry))
	rig.Must(k, err)
	return client
}

// furnish stores one of each kind of thing.
func (k keeper) furnish() {
	k.command("topics --create --topic orders --partitions 2 --config max.message.bytes=77777")
	k.command("topics --create --topic table --config cleanup.policy=compact --config segment.ms=1 --config min.cleanable.dirty.ratio=0 --config delete.retention.ms=9000000000000")
	k.command("topics --create --topic gone")
	k.command("topics --delete --topic gone")
	k.command("acls --add --allow-principal User:alice --operation Read --topic orders --resource-pattern-type prefixed")
	k.command("configs --alter --user alice --add-config SCRAM-SHA-512=[password=secret]")
	k.command("configs --alter --user alice --add-config producer_byte_rate=1048576")
	k.command("configs --alter --entity-type brokers --entity-default --add-config message.max.bytes=88888")
	k.command("configs --alter --entity-type groups --entity-name modern --add-config consumer.session.timeout.ms=50000")

	for _, codec := range []kgo.CompressionCodec{kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression()} {
		k.write(rig.Client(k, k.node.Address, kgo.ProducerBatchCompression(codec)), "orders", "a=1", "d=2")
	}
	till := rig.Client(k, k.node.Address, kgo.TransactionalID("till"))
	for _, end := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
		rig.Must(k, till.BeginTransaction())
		k.write(till, "orders", fmt.Sprint("a=", end), fmt.Sprint("d=", end))
		rig.Must(k, till.EndTransaction(k.Context(), end))
	}
	plain := rig.Client(k, k.node.Address)
	_, err := kadm.NewClient(plain).DeleteRecords(k.Context(), kadm.Offsets{"orders": {0: {Topic: "orders", At: 1}}})
	rig.Must(k, err)
	k.command("consume --topic orders --group classic --from-beginning --max-messages 3")
	k.command("consume --topic orders --group modern --from-beginning --max-messages 4 --command-property group.protocol=consumer")
	_, err = k.schemas().CreateSchema(k.Context(), "orders-value", sr.Schema{Schema: `{"type":"string"}`})
	rig.Must(k, err)

	for _, pair := range []string{"a=1", "b=1", "a=2", "b", "c=1", "d=1"} {
		time.Sleep(5 * time.Millisecond) // so that each has a segment
		k.write(plain, "table", pair)
	}
	rig.Must(k, rig.Await(func() error {
		if rows := k.records("table"); len(rows) != 4 {
			return fmt.Errorf("the table is %q", rows)
		}
		return nil
	}))
}

// records reads what is committed.
func (k keeper) records(topic string) (rows []string) {
	client := rig.Client(k, k.node.Address, kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(k.Context(), topic)
	rig.Must(k, cmp.Or(err, ends.Error()))
	ctx, cancel := context.WithTimeout(k.Context(), time.Minute)
	defer cancel()
	for unread := ends[topic]; len(unread) > 0; {
		fetches := client.PollFetches(ctx)
		rig.Must(k, fetches.Err())
		for r := range fetches.RecordsAll() {
			rows = append(rows, fmt.Sprintf("record %s-%d %02d: %q=%q %s at %d, codec %d, producer %d",
				topic, r.Partition, r.Offset, r.Key, r.Value, r.Headers, r.Timestamp.UnixMilli(), r.Attrs.CompressionType(), r.ProducerID))
			if r.Offset+1 == unread[r.Partition].Offset {
				delete(unread, r.Partition)
			}
		}
	}
	return rows
}

// inventory is all that clients can see of what furnish has stored, in words that no release changes.
func (k keeper) inventory() string {
	ctx, admin, rows := k.Context(), kadm.NewClient(rig.Client(k, k.node.Address)), slices.Concat(k.records("orders"), k.records("table"))
	add := func(format string, args ...any) { rows = append(rows, fmt.Sprintf(format, args...)) }

	cluster, err := admin.Metadata(ctx)
	rig.Must(k, err)
	add("cluster %s", cluster.Cluster)
	for _, t := range cluster.Topics {
		add("topic %s %s of %d", t.Topic, t.ID, len(t.Partitions))
	}
	configs, err := admin.DescribeTopicConfigs(ctx, "orders", "table")
	rig.Must(k, err)
	for _, resource := range configs {
		for _, c := range resource.Configs {
			if strings.HasPrefix(c.Source.String(), "DYNAMIC") {
				add("setting of %s: %s=%s", resource.Name, c.Key, c.MaybeValue())
			}
		}
	}
	for _, group := range []string{"classic", "modern"} {
		offsets, err := admin.FetchOffsets(ctx, group)
		rig.Must(k, cmp.Or(err, offsets.Error()))
		offsets.Each(func(o kadm.OffsetResponse) { add("offset of %s: %s-%d at %d", group, o.Topic, o.Partition, o.At) })
	}
	transactions, err := admin.DescribeTransactions(ctx, "till")
	rig.Must(k, cmp.Or(err, transactions["till"].Err))
	add("transaction till: %s of %d in epoch %d", transactions["till"].State, transactions["till"].ProducerID, transactions["till"].ProducerEpoch)
	acls, err := admin.DescribeACLs(ctx, kadm.NewACLs().AnyResource().ResourcePatternType(kadm.ACLPatternAny).Allow().AllowHosts().Operations())
	rig.Must(k, err)
	for _, a := range acls[0].Described {
		add("acl %s %s %s %s %s", a.Principal, a.Operation, a.Type, a.Pattern, a.Name)
	}
	users, err := admin.DescribeUserSCRAMs(ctx, "alice")
	rig.Must(k, err)
	for _, c := range users["alice"].CredInfos {
		add("user alice: %s, %d iterations", c.Mechanism, c.Iterations)
	}
	quotas, err := admin.DescribeClientQuotas(ctx, false, nil)
	rig.Must(k, err)
	for _, q := range quotas {
		add("quota of %s: %s=%.0f", *q.Entity[0].Name, q.Values[0].Key, q.Values[0].Value)
	}
	schema, err := k.schemas().SchemaByVersion(ctx, "orders-value", 1)
	rig.Must(k, err)
	add("schema %d: %s", schema.ID, schema.Schema.Schema)
	return strings.Join(slices.Sorted(slices.Values(rows)), "\n") + "\n"
}
