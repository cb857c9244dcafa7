package clients

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

func produceWithFranz(t *testing.T, trip trip) {
	t.Helper()
	compression := []kgo.CompressionCodec{
		kgo.NoCompression(), kgo.GzipCompression(), kgo.SnappyCompression(), kgo.Lz4Compression(), kgo.ZstdCompression(),
	}[slices.Index(codecs, trip.codec)]
	options := []kgo.Opt{
		kgo.DefaultProduceTopic(trip.topic), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerBatchCompression(compression),
	}
	if acks, weak := map[string]kgo.Acks{"0": kgo.NoAck(), "1": kgo.LeaderAck()}[trip.acks]; weak {
		options = append(options, kgo.RequiredAcks(acks), kgo.DisableIdempotentWrite())
	}
	rig.Must(t, rig.Client(t, trip.address, options...).ProduceSync(bounded(t), trip.records...).FirstErr())
}

func TestFranzGoProducesAndReadsBack(t *testing.T) {
	roundTrips(t, sample, func(t *testing.T, trip trip) string {
		createTopic(t, trip.address, trip.topic, 1)
		produceWithFranz(t, trip)
		return lines(read(t, trip.address, trip.topic, len(trip.records)))
	}, codecs...)
}

func TestATopicsCodecReplacesTheProducers(t *testing.T) {
	t.Parallel()
	node := rig.StartNode(t)
	for _, stored := range codecs {
		setting := "compression.type=" + stored
		if stored == "none" {
			setting = "compression.type=uncompressed"
		}
		createTopic(t, node.Address, stored, 1, setting)
		want := ""
		for _, sent := range codecs {
			produceWithFranz(t, trip{node.Address, stored, sent, "all", sample()})
			want += lines(sample())
		}
		same(t, setting, want, lines(readAll(t, node.Address, stored)))
		checkStoredCodec(t, node, stored, stored)
	}
}
