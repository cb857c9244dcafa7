import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A round trip with Kafka's Java client. See roundtrip_test.go. */
public class RoundTrip {
    public static void main(String[] args) throws Exception {
        String address = args[0], topic = args[1], codec = args[2], acks = args[3];
        try (var admin = Admin.create(Map.of("bootstrap.servers", address))) {
            admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
        }
        int count = produce(topic, Map.of("bootstrap.servers", address, "compression.type", codec, "acks", acks));
        consume(new TopicPartition(topic, 0), count, Map.of("bootstrap.servers", address));
    }

    static int produce(String topic, Map<String, Object> settings) throws Exception {
        var receipts = new ArrayList<Future<RecordMetadata>>();
        try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (var line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
                var fields = line.split(" ");
                var record = new ProducerRecord<>(topic, 0, parse(fields[0]), parse(fields[1]));
                for (int i = 2; i < fields.length; i += 2) {
                    record.headers().add(new String(parse(fields[i])), parse(fields[i + 1]));
                }
                receipts.add(producer.send(record));
            }
            for (var receipt : receipts) {
                receipt.get();
            }
        }
        return receipts.size();
    }

    static void consume(TopicPartition partition, int count, Map<String, Object> settings) {
        try (var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(List.of(partition));
            consumer.seekToBeginning(List.of(partition));
            while (consumer.position(partition) < count) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    var fields = new ArrayList<>(List.of(show(record.key()), show(record.value())));
                    for (var header : record.headers()) {
                        fields.addAll(List.of(show(header.key().getBytes()), show(header.value())));
                    }
                    System.out.println(String.join(" ", fields));
                }
            }
        }
    }

    static byte[] parse(String field) {
        return field.equals("null") ? null : HexFormat.of().parseHex(field.substring(1));
    }

    static String show(byte[] field) {
        return field == null ? "null" : "x" + HexFormat.of().formatHex(field);
    }
}
