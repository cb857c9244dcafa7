package produce

import (
	"math"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/cmd/odradek/internal/client"
	"odradek/cmd/odradek/internal/properties"
	"odradek/cmd/odradek/internal/registry"
)

// A Producer is a run of the command, set up.
type Producer struct {
	// Sync waits for each acknowledgement before it reads on.
	Sync   bool
	Format Format

	cluster       client.Config
	target        client.Target
	maxBatchBytes int32 // or 0 for the topic's limit
	options       []kgo.Opt
	keys, values  *registry.Encoder // or nil
}

// New reads the properties of Kafka's producer. A partition other than
// [client.AnyPartition] takes the place of the partitioner.
func New(p *properties.Set, topic string, partition int32) *Producer {
	cluster := client.Configure(p, "console-producer")
	if _, transactional := p.Lookup("transactional.id"); transactional {
		p.Refuse("transactional.id", "this command does not use transactions")
	}
	options := []kgo.Opt{
		kgo.DefaultProduceTopic(topic),
		kgo.ProducerBatchCompression(codec(p)),
		kgo.RecordPartitioner(partitioner(p, partition)),
		kgo.ProducerLinger(p.Millis("linger.ms", 5*time.Millisecond, 0)),
		kgo.RecordRetries(int(p.Int("retries", math.MaxInt32, 0))),
		kgo.ProduceRequestTimeout(cluster.RequestTimeout),
		kgo.RecordDeliveryTimeout(p.Millis("delivery.timeout.ms", 30*time.Second, time.Second)),
		kgo.MaxBufferedBytes(int(p.Int("buffer.memory", maxLineBytes, 1))),
	}
	return &Producer{
		cluster: cluster,
		target: client.Target{
			Topic: topic, Partition: partition, Create: true,
			Wait: p.Millis("max.block.ms", client.DefaultTopicWait, 0),
		},
		maxBatchBytes: p.Int("max.request.size", 0, 1),
		options:       append(options, acknowledgement(p)...),
	}
}

// UseSchemas reads the line reader's properties that have keys or values encoded.
func (p *Producer) UseSchemas(reader *properties.Set, from *registry.Client) {
	p.keys, p.values = from.Encoder(reader, p.target.Topic, "key"), from.Encoder(reader, p.target.Topic, "value")
	if p.keys != nil && !p.Format.parseKey {
		reader.Refuse("parse.key", "must be true for keys to have a schema")
	}
}

func codec(p *properties.Set) kgo.CompressionCodec {
	return map[string]kgo.CompressionCodec{
		"none":   kgo.NoCompression(),
		"gzip":   kgo.GzipCompression(),
		"snappy": kgo.SnappyCompression(),
		"lz4":    kgo.Lz4Compression(),
		"zstd":   kgo.ZstdCompression(),
	}[p.Choice("compression.type", "none", "gzip", "snappy", "lz4", "zstd")]
}

func acknowledgement(p *properties.Set) []kgo.Opt {
	acks := map[string]kgo.Acks{
		"all": kgo.AllISRAcks(), "-1": kgo.AllISRAcks(), "1": kgo.LeaderAck(), "0": kgo.NoAck(),
	}[p.Choice("acks", "all", "-1", "1", "0")]
	all := acks == kgo.AllISRAcks()
	if !p.Bool("enable.idempotence", all) {
		return []kgo.Opt{kgo.RequiredAcks(acks), kgo.DisableIdempotentWrite()}
	}
	if !all {
		p.Refuse("enable.idempotence", "needs acks=all")
	}
	// Without this, a record whose fate is unknown is retried past its timeout, for ever.
	return []kgo.Opt{kgo.AllowIdempotentProduceCancellation()}
}

func partitioner(p *properties.Set, partition int32) kgo.Partitioner {
	if partition != client.AnyPartition {
		return kgo.ManualPartitioner()
	}
	const roundRobinClass = "org.apache.kafka.clients.producer.RoundRobinPartitioner"
	name := "murmur2"
	if p.Bool("partitioner.ignore.keys", false) {
		name = "sticky"
	}
	name = strings.ToLower(strings.TrimSpace(p.Text("partitioner.class", name)))
	switch name {
	case "murmur2", "default", "sticky":
		// A nil hasher is Java's: murmur2, made positive, modulo the partitions.
		return kgo.UniformBytesPartitioner(int(p.Int("batch.size", 16<<10, 0)), false, name != "sticky", nil)
	case "round-robin", "roundrobin", strings.ToLower(roundRobinClass):
		return kgo.RoundRobinPartitioner()
	}
	p.Refuse("partitioner.class", "%q is not one of murmur2, round-robin, sticky", name)
	return nil
}
