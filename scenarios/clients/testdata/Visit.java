import java.io.FileReader;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Gets in by each file of properties with Kafka's Java client. See site_test.go. */
public class Visit {
    public static void main(String[] files) throws Exception {
        for (var file : files) {
            var settings = new Properties();
            settings.load(new FileReader(file));
            var partition = new TopicPartition((String) settings.remove("topic"), 0);
            var renews = settings.remove("renews") != null;
            var token = settings.getProperty("sasl.oauthbearer.token.endpoint.url");
            if (token != null) {
                System.setProperty("org.apache.kafka.sasl.oauthbearer.allowed.urls", token);
            }
            try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
                producer.send(new ProducerRecord<>(partition.topic(), 0, null, partition.topic())).get();
            }
            settings.put("fetch.max.wait.ms", "10");
            try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
                consumer.assign(List.of(partition));
                consumer.seekToBeginning(List.of(partition));
                while (consumer.position(partition) < 1) {
                    consumer.poll(Duration.ofSeconds(1)).forEach(record -> System.out.println(record.value()));
                }
                while (renews && !hasLoggedInAgain(consumer)) {
                    consumer.poll(Duration.ofMillis(100));
                }
            }
        }
    }

    static boolean hasLoggedInAgain(KafkaConsumer<String, String> consumer) {
        return consumer.metrics().values().stream()
            .anyMatch(m -> m.metricName().name().equals("successful-reauthentication-total") && (double) m.metricValue() > 0);
    }
}
