import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Produces each line "number partition value" of its input, and prints
 * "number offset", or "number error". See java_test.go.
 */
public class Relay {
    public static void main(String[] args) throws Exception {
        Map<String, Object> settings = Map.of("bootstrap.servers", args[0], "request.timeout.ms", 2000);
        var input = new BufferedReader(new InputStreamReader(System.in));
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (String line; (line = input.readLine()) != null; ) {
                var fields = line.split(" ", 3);
                var record = new ProducerRecord<String, String>(args[1], Integer.valueOf(fields[1]), null, fields[2]);
                producer.send(record, (receipt, error) -> System.out.println(fields[0] + " " + (error == null ? receipt.offset() : error)));
            }
        }
    }
}
