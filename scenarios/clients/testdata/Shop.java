package shop;

import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Partitioner;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.TopicBuilder;
import org.springframework.kafka.core.KafkaTemplate;

/** A Spring Boot application that sends two records and prints the first two that it hears. See spring_test.go. */
@SpringBootApplication
public class Shop {
    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

    public static void main(String[] args) {
        SpringApplication.run(Shop.class, args).close();
    }

    @Bean
    NewTopic orders(@Value("${partitions}") int partitions, @Value("${retention}") String retention) {
        return TopicBuilder.name("orders").partitions(partitions).config("retention.ms", retention).build();
    }

    @KafkaListener(topics = "orders", groupId = "my-group")
    void listen(ConsumerRecord<String, String> record) {
        heard.add("heard %s-%d at %d: %s %s".formatted(record.topic(), record.partition(), record.offset(), record.key(), record.value()));
    }

    @Bean
    ApplicationRunner trade(KafkaTemplate<String, String> kafkaTemplate, @Value("${spring.kafka.bootstrap-servers}") String address) {
        return args -> {
            kafkaTemplate.send("orders", "order-123", "Order placed").get();
            Map<String, Object> settings = Map.of("bootstrap.servers", address, "partitioner.class", LastPartition.class);
            try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
                producer.send(new ProducerRecord<>("orders", "order-123", "Order shipped")).get();
            }
            List.of(heard.take(), heard.take()).forEach(System.out::println);
        };
    }

    public static class LastPartition implements Partitioner {
        @Override
        public int partition(String topic, Object key, byte[] keyBytes, Object value, byte[] valueBytes, Cluster cluster) {
            return cluster.partitionCountForTopic(topic) - 1;
        }

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }
}
