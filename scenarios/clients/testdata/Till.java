import java.time.Duration;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.apache.kafka.streams.kstream.JoinWindows;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.TimeWindows;
import org.apache.kafka.streams.processor.api.ContextualFixedKeyProcessor;
import org.apache.kafka.streams.processor.api.FixedKeyRecord;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * A Kafka Streams application. It joins orders (order: customer) with payments (order: amount),
 * counts each customer's sales by the second, and keeps their balances. See streams_test.go.
 */
public class Till {
    /** No record is late, however the partitions interleave. */
    static final Duration GRACE = Duration.ofHours(1);

    record Sale(String order, String customer, long amount) {
        static Sale parse(String text) {
            var words = text.split(" ");
            return new Sale(words[0], words[1], Long.parseLong(words[2]));
        }
    }

    static class Balance extends ContextualFixedKeyProcessor<String, String, String> {
        @Override
        public void process(FixedKeyRecord<String, String> record) {
            KeyValueStore<String, Long> balances = context().getStateStore("balances");
            var sale = Sale.parse(record.value());
            var before = balances.get(sale.customer());
            long after = sale.amount() + (before == null ? 0 : before);
            balances.put(sale.customer(), after);
            context().forward(record.withValue(sale.order() + " " + after));
        }
    }

    public static void main(String[] args) {
        var builder = new StreamsBuilder();
        builder.addStateStore(Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore("balances"), Serdes.String(), Serdes.Long()));
        KStream<String, String> orders = builder.stream("orders"), payments = builder.stream("payments");
        KStream<String, String> sales = orders.join(payments, (order, customer, amount) -> order + " " + customer + " " + amount,
            JoinWindows.ofTimeDifferenceAndGrace(Duration.ofSeconds(1), GRACE));
        sales.to("sales");

        var byCustomer = sales.selectKey((order, sale) -> Sale.parse(sale).customer()).repartition();
        byCustomer.processValues(Balance::new, "balances").to("balances");
        byCustomer.groupByKey().windowedBy(TimeWindows.ofSizeAndGrace(Duration.ofSeconds(1), GRACE)).count().toStream()
            .map((second, count) -> KeyValue.pair(second.key() + "@" + second.window().start(), count.toString())).to("counts");

        var settings = new Properties();
        settings.put("application.id", "till");
        settings.put("processing.guarantee", "exactly_once_v2");
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.StringSerde.class);
        settings.put("statestore.cache.max.bytes", 0); // every update is a result
        for (var setting : args) {
            var pair = setting.split("=");
            settings.put(pair[0], pair[1]);
        }
        var streams = new KafkaStreams(builder.build(), settings);
        // Replacing the thread would hide an error that Streams takes for fatal.
        streams.setUncaughtExceptionHandler(error -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
            return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
        });
        streams.start();
    }
}
