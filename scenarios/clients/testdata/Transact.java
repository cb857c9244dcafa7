import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The play of transactions_test.go, with Kafka's Java client. */
public class Transact {
    static String address, name;

    static KafkaProducer<String, String> instance() {
        var producer = new KafkaProducer<>(Map.<String, Object>of("bootstrap.servers", address, "transactional.id", name), new StringSerializer(), new StringSerializer());
        producer.initTransactions();
        return producer;
    }

    static void begin(KafkaProducer<String, String> producer, String value) throws Exception {
        producer.beginTransaction();
        for (int partition = 0; partition < 3; partition++) {
            producer.send(new ProducerRecord<>(name, partition, null, value)).get();
        }
    }

    public static void main(String[] args) throws Exception {
        address = args[0];
        name = args[1];
        var settings = Map.<String, Object>of("bootstrap.servers", address, "group.id", name,
            "isolation.level", "read_committed", "auto.offset.reset", "earliest", "enable.auto.commit", false);
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer()); var first = instance()) {
            var input = new TopicPartition("input", 0);
            begin(first, "committed");
            first.sendOffsetsToTransaction(Map.of(input, new OffsetAndMetadata(1)), consumer.groupMetadata());
            first.commitTransaction();
            begin(first, "aborted");
            first.sendOffsetsToTransaction(Map.of(input, new OffsetAndMetadata(2)), consumer.groupMetadata());
            first.abortTransaction();
            begin(first, "zombie");
            first.sendOffsetsToTransaction(Map.of(input, new OffsetAndMetadata(3)), consumer.groupMetadata());
            try (var second = instance()) {
                try {
                    first.commitTransaction();
                } catch (ProducerFencedException e) {
                    System.out.println("fenced");
                }
                begin(second, "last");
                second.commitTransaction();
            }

            consumer.assign(List.of(new TopicPartition(name, 0)));
            for (var value = ""; !value.equals("last"); ) {
                for (var record : consumer.poll(Duration.ofSeconds(1))) {
                    System.out.println(value = record.value());
                }
            }
        }
    }
}
