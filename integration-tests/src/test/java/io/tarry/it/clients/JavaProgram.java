package io.tarry.it.clients;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The Java client behind the command line that {@link ProgramClient} describes. Uses nothing newer than Kafka 2.1. */
public final class JavaProgram {
    private JavaProgram() {}

    public static void main(String[] arguments) throws ExecutionException, InterruptedException {
        var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", arguments[1]));
        if (arguments[0].equals("produce")) {
            produce(settings, arguments[2], arguments[3], List.of(arguments).subList(4, arguments.length));
        } else {
            settings.putAll(Map.of(
                    "group.id",
                    arguments[3],
                    "auto.offset.reset",
                    "earliest",
                    "enable.auto.commit",
                    false,
                    "fetch.max.wait.ms",
                    50));
            consume(settings, arguments[2], Integer.parseInt(arguments[4]));
        }
    }

    private static void produce(Map<String, Object> settings, String topic, String delay, List<String> values)
            throws ExecutionException, InterruptedException {
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            for (String value : values) {
                var record = new ProducerRecord<String, String>(topic, value);
                if (!delay.isEmpty()) {
                    record.headers().add("x-delay", delay.getBytes(UTF_8));
                }
                producer.send(record).get();
            }
        }
    }

    private static void consume(Map<String, Object> settings, String topic, int count) {
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(topic));
            for (int left = count; left > 0; ) {
                for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofSeconds(1))) {
                    System.out.println(record.value());
                    left--;
                }
            }
            consumer.commitSync();
        }
    }
}
