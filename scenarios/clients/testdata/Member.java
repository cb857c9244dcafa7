import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A member of a group, with Kafka's Java client. See groups_test.go. */
public class Member {
    public static void main(String[] args) {
        var settings = new HashMap<String, Object>(Map.of(
            "bootstrap.servers", args[0], "group.id", args[1], "auto.offset.reset", "earliest", "auto.commit.interval.ms", 200));
        for (int i = 2; i < args.length; i++) {
            var pair = args[i].split("=");
            settings.put(pair[0], pair[1]);
        }
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("orders"));
            while (true) {
                consumer.poll(Duration.ofMillis(200)).forEach(record -> System.out.println(record.value()));
            }
        }
    }
}
