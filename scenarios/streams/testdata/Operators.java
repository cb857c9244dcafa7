import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Properties;
import java.util.TreeSet;
import org.apache.kafka.clients.producer.internals.BuiltInPartitioner;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.kstream.*;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * Every operator of Kafka Streams that package streams has, each leading to a topic of its own. See java_test.go.
 * It reads lines of a topic, a key, a value and a time, with a dash for null. At an empty line it prints all that was written, and starts anew.
 */
public class Operators {
    static final Serde<String> TEXT = Serdes.String();
    static final Serde<Long> LONG = Serdes.Long();

    static Duration ms(long count) {
        return Duration.ofMillis(count);
    }

    static String pair(String a, String b) {
        return a + "+" + (b == null ? "none" : b);
    }

    /** It keeps each key's last value, and lists and forgets them every 50 ms. */
    static class Digest implements Processor<String, String, String, String> {
        KeyValueStore<String, String> last;

        @Override
        public void init(ProcessorContext<String, String> context) {
            last = context.getStateStore("last");
            context.schedule(ms(50), PunctuationType.STREAM_TIME, now -> {
                try (var all = last.all()) {
                    all.forEachRemaining(entry -> {
                        context.forward(new Record<>(entry.key, entry.value, now));
                        last.delete(entry.key);
                    });
                }
            });
        }

        @Override
        public void process(Record<String, String> record) {
            last.put(record.key(), record.value());
        }
    }

    static Topology topology() {
        var b = new StreamsBuilder();
        KStream<String, String> left = b.stream("left"), right = b.stream("right"), ticks = b.stream("ticks");
        KTable<String, String> rows = b.table("rows", Materialized.as("rows")), others = b.table("others", Materialized.as("others"));

        left.filter((k, v) -> v.length() > 1).to("filter");
        left.mapValues(v -> v + "!").to("map-values");
        left.flatMapValues(v -> List.of(v.split(""))).to("flat-map-values");
        left.map((k, v) -> KeyValue.pair(v, v + v)).to("map");
        left.flatMap((k, v) -> List.of(KeyValue.pair(v, "a"), KeyValue.pair("b", v))).to("flat-map");
        left.selectKey((k, v) -> v).to("select-key");
        left.split().branch((k, v) -> v.contains("1"), Branched.withConsumer(s -> s.to("branch-0")))
            .branch((k, v) -> v.contains("2"), Branched.withConsumer(s -> s.to("branch-1"))).defaultBranch(Branched.withConsumer(s -> s.to("branch-2")));
        left.merge(right).to("merge");
        left.mapValues(v -> Integer.parseInt(v) - 20).to("int", Produced.with(TEXT, Serdes.Integer()));
        left.mapValues(v -> (Integer.parseInt(v) - 20.0) / (Integer.parseInt(v) % 5)).to("double", Produced.with(TEXT, Serdes.Double()));
        left.mapValues(v -> BuiltInPartitioner.partitionForKey(TEXT.serializer().serialize("", (v + "\u00e9").repeat(Integer.parseInt(v) % 7)), 1000))
            .to("partition", Produced.with(TEXT, Serdes.Integer()));

        KGroupedStream<String, String> grouped = right.groupByKey(), keyed = left.groupByKey();
        grouped.count().toStream().to("count", Produced.with(TEXT, LONG));
        grouped.reduce((sum, v) -> v + sum.length()).toStream().to("reduce");
        grouped.aggregate(() -> 100L, (k, v, sum) -> sum + Long.parseLong(v), Materialized.with(TEXT, LONG)).toStream().to("aggregate", Produced.with(TEXT, LONG));
        left.groupBy((k, v) -> v.substring(0, 1)).count().toStream().to("group-by", Produced.with(TEXT, LONG));

        var tumbling = TimeWindows.ofSizeAndGrace(ms(40), ms(9));
        var hopping = TimeWindows.ofSizeAndGrace(ms(40), ms(20)).advanceBy(ms(15));
        var sessions = SessionWindows.ofInactivityGapAndGrace(ms(15), ms(10));
        var timed = WindowedSerdes.timeWindowedSerdeFrom(String.class, 40);
        var spanned = WindowedSerdes.sessionWindowedSerdeFrom(String.class);
        var closed = Suppressed.untilWindowCloses(Suppressed.BufferConfig.unbounded());
        grouped.windowedBy(tumbling).count().toStream().to("tumbling", Produced.with(timed, LONG));
        keyed.windowedBy(hopping).reduce(Operators::pair).toStream().to("hopping", Produced.with(timed, TEXT));
        grouped.windowedBy(sessions).count().toStream().to("sessions", Produced.with(spanned, LONG));
        keyed.windowedBy(sessions).reduce(Operators::pair).toStream().to("sessions-reduce", Produced.with(spanned, TEXT));
        keyed.windowedBy(tumbling).count(Materialized.with(TEXT, LONG)).suppress(closed).toStream().to("tumbling-final", Produced.with(timed, LONG));
        keyed.windowedBy(hopping).count(Materialized.with(TEXT, LONG)).suppress(closed).toStream().to("hopping-final", Produced.with(timed, LONG));
        keyed.windowedBy(sessions).count(Materialized.with(TEXT, LONG)).suppress(closed).toStream().to("sessions-final", Produced.with(spanned, LONG));

        left.join(right, Operators::pair, JoinWindows.ofTimeDifferenceAndGrace(ms(20), ms(100))).to("join");
        left.join(right, Operators::pair, JoinWindows.ofTimeDifferenceAndGrace(ms(20), ms(100)).before(ms(4))).to("join-lopsided");
        left.leftJoin(right, Operators::pair, JoinWindows.ofTimeDifferenceAndGrace(ms(30), ms(31))).to("left-join");
        left.join(rows, Operators::pair).to("join-table");
        left.leftJoin(rows, Operators::pair).to("left-join-table");
        left.selectKey((k, v) -> "k" + v.charAt(0)).join(rows, Operators::pair).to("join-table-rekeyed");
        rows.join(others, Operators::pair).toStream().to("join-tables");
        rows.leftJoin(others, Operators::pair).toStream().to("left-join-tables");

        rows.filter((k, v) -> v.length() > 1).toStream().to("table-filter");
        rows.mapValues(v -> v + "!").toStream().to("table-map");
        right.toTable(Materialized.as("latest")).toStream().to("to-table");
        rows.groupBy((k, v) -> KeyValue.pair(v.substring(0, 1), v))
            .aggregate(() -> 0L, (k, v, sum) -> sum + Long.parseLong(v), (k, v, sum) -> sum - Long.parseLong(v), Materialized.with(TEXT, LONG))
            .toStream().to("table-aggregate", Produced.with(TEXT, LONG));

        b.addStateStore(Stores.keyValueStoreBuilder(Stores.inMemoryKeyValueStore("last"), TEXT, TEXT));
        ticks.merge(left.filter((k, v) -> false)).process(Digest::new, "last").to("processor");
        return b.build();
    }

    static String hex(byte[] bytes) {
        return bytes == null ? "-" : "x" + HexFormat.of().formatHex(bytes);
    }

    public static void main(String[] args) throws Exception {
        var settings = new Properties();
        settings.put("default.key.serde", Serdes.StringSerde.class);
        settings.put("default.value.serde", Serdes.StringSerde.class);
        settings.put("state.dir", args[0]);
        settings.put("dsl.store.suppliers.class", "org.apache.kafka.streams.state.BuiltInDslStoreSuppliers$InMemoryDslStoreSuppliers");
        settings.put("statestore.cache.max.bytes", 0);
        // By default, records without a partner are passed on only once a second.
        settings.put("__emit.interval.ms.kstreams.outer.join.spurious.results.fix__", 0L);
        var raw = Serdes.ByteArray().deserializer();
        TopologyTestDriver driver = null;
        for (var line : new BufferedReader(new InputStreamReader(System.in)).lines().toList()) {
            driver = driver == null ? new TopologyTestDriver(topology(), settings) : driver;
            if (!line.isEmpty()) {
                var words = line.split(" ");
                driver.createInputTopic(words[0], TEXT.serializer(), TEXT.serializer())
                    .pipeInput(words[1].equals("-") ? null : words[1], words[2].equals("-") ? null : words[2], Long.parseLong(words[3]));
                continue;
            }
            for (var topic : new TreeSet<>(driver.producedTopicNames())) {
                if (!topic.endsWith("-changelog") && !topic.endsWith("-repartition")) {
                    driver.createOutputTopic(topic, raw, raw).readRecordsToList()
                        .forEach(r -> System.out.println(topic + " " + hex(r.key()) + " " + hex(r.value()) + " " + r.timestamp()));
                }
            }
            System.out.println();
            driver.close();
            driver = null;
        }
    }
}
