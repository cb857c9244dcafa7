package clients

import (
	"slices"
	"testing"

	"github.com/IBM/sarama"
	"github.com/twmb/franz-go/pkg/kgo"

	"odradek/scenarios/internal/rig"
)

// Sarama speaks the protocol of the release that it is told, so it stands for older clients too.
func TestSaramaProducesAndReadsBack(t *testing.T) {
	t.Parallel()
	for _, version := range []sarama.KafkaVersion{sarama.V0_11_0_0, sarama.V2_1_0_0, sarama.DefaultVersion, sarama.MaxVersion} {
		t.Run(version.String(), func(t *testing.T) {
			roundTrips(t, sample, func(t *testing.T, trip trip) string { return driveSarama(t, trip, version) }, codecs...)
		})
	}
}

func driveSarama(t *testing.T, trip trip, version sarama.KafkaVersion) string {
	config := sarama.NewConfig()
	config.Version = version
	if trip.codec == "zstd" && !version.IsAtLeast(sarama.V2_1_0_0) {
		config.Version = sarama.V2_1_0_0 // the first that has zstd
	}
	config.Producer.Compression = sarama.CompressionCodec(slices.Index(codecs, trip.codec))
	config.Producer.RequiredAcks = map[string]sarama.RequiredAcks{"0": sarama.NoResponse, "1": sarama.WaitForLocal, "all": sarama.WaitForAll}[trip.acks]
	config.Producer.Idempotent = trip.acks == "all"
	config.Producer.Return.Successes = true
	config.Net.MaxOpenRequests = 1
	client, err := sarama.NewClient([]string{trip.address}, config)
	rig.Must(t, err)
	defer func() { rig.Must(t, client.Close()) }()

	admin, err := sarama.NewClusterAdminFromClient(client)
	rig.Must(t, err)
	rig.Must(t, admin.CreateTopic(trip.topic, &sarama.TopicDetail{NumPartitions: 1, ReplicationFactor: 1}, false))

	producer, err := sarama.NewSyncProducerFromClient(client)
	rig.Must(t, err)
	var messages []*sarama.ProducerMessage
	for _, r := range trip.records {
		message := &sarama.ProducerMessage{Topic: trip.topic, Key: sarama.ByteEncoder(r.Key), Value: sarama.ByteEncoder(r.Value)}
		for _, header := range r.Headers {
			message.Headers = append(message.Headers, sarama.RecordHeader{Key: []byte(header.Key), Value: header.Value})
		}
		messages = append(messages, message)
	}
	rig.Must(t, producer.SendMessages(messages))
	rig.Must(t, producer.Close())
	return lines(readWithSarama(t, client, trip))
}

func readWithSarama(t *testing.T, client sarama.Client, trip trip) []*kgo.Record {
	consumer, err := sarama.NewConsumerFromClient(client)
	rig.Must(t, err)
	partition, err := consumer.ConsumePartition(trip.topic, 0, sarama.OffsetOldest)
	rig.Must(t, err)
	defer partition.AsyncClose()

	var records []*kgo.Record
	for ctx := bounded(t); len(records) < len(trip.records); {
		select {
		case message := <-partition.Messages():
			record := &kgo.Record{Key: message.Key, Value: message.Value}
			for _, header := range message.Headers {
				record.Headers = append(record.Headers, kgo.RecordHeader{Key: string(header.Key), Value: header.Value})
			}
			records = append(records, record)
		case <-ctx.Done():
			t.Fatalf("read only %d records", len(records))
		}
	}
	return records
}
