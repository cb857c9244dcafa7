import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.kstream.WindowedSerdes;

/** Arguments: the broker, the application and its output, the number of records, the guarantee, disk or memory, and a folder. */
public class WindowedCount {
    static int seen;

    public static void main(String[] args) {
        int records = Integer.parseInt(args[2]);
        var builder = new StreamsBuilder();
        builder.stream("visits", Consumed.with(Serdes.String(), Serdes.String()))
            .peek((key, value) -> {
                if (++seen == records / 2 || seen == records) {
                    System.out.println(seen);
                }
            })
            .groupByKey().windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofMinutes(1), Duration.ofSeconds(10))).count()
            .toStream().to(args[1], Produced.with(WindowedSerdes.timeWindowedSerdeFrom(String.class, 60_000), Serdes.Long()));

        var settings = new Properties();
        settings.put("bootstrap.servers", args[0]);
        settings.put("application.id", args[1]);
        settings.put("processing.guarantee", args[3]);
        settings.put("commit.interval.ms", args[3].equals("at_least_once") ? 1000 : 100);
        settings.put("dsl.store.suppliers.class", "org.apache.kafka.streams.state.BuiltInDslStoreSuppliers$" + (args[4].equals("disk") ? "RocksDB" : "InMemory") + "DslStoreSuppliers");
        settings.put("state.dir", args[5]);
        new KafkaStreams(builder.build(), settings).start();
    }
}
