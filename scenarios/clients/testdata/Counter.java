import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.source.ExactlyOnceSupport;
import org.apache.kafka.connect.source.SourceConnector;
import org.apache.kafka.connect.source.SourceRecord;
import org.apache.kafka.connect.source.SourceTask;

/** A source for Kafka Connect. It counts from 1, and goes on from its stored offset. See connect_test.go. */
public class Counter extends SourceConnector {
    public static class Counting extends SourceTask {
        static final Map<String, String> SOURCE = Map.of("source", "numbers");
        long last;

        @Override
        public void start(Map<String, String> settings) {
            var stored = context.offsetStorageReader().offset(SOURCE);
            last = stored == null ? 0 : (Long) stored.get("last");
        }

        @Override
        public List<SourceRecord> poll() throws InterruptedException {
            Thread.sleep(10);
            last++;
            return List.of(new SourceRecord(SOURCE, Map.of("last", last), "numbers", Schema.STRING_SCHEMA, Long.toString(last)));
        }

        @Override public void stop() {}
        @Override public String version() { return "1"; }
    }

    @Override public ExactlyOnceSupport exactlyOnceSupport(Map<String, String> settings) { return ExactlyOnceSupport.SUPPORTED; }
    @Override public Class<? extends Task> taskClass() { return Counting.class; }
    @Override public List<Map<String, String>> taskConfigs(int most) { return List.of(Map.of()); }
    @Override public ConfigDef config() { return new ConfigDef(); }
    @Override public void start(Map<String, String> settings) {}
    @Override public void stop() {}
    @Override public String version() { return "1"; }
}
