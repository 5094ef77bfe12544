package io.tarry.it.clients;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.support.MessageBuilder;

/** Spring for Apache Kafka behind the command line that {@link ProgramClient} describes. */
public final class SpringProgram {
    private SpringProgram() {}

    public static void main(String[] arguments) throws InterruptedException {
        var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", arguments[1]));
        if (arguments[0].equals("produce")) {
            produce(settings, arguments[2], arguments[3], List.of(arguments).subList(4, arguments.length));
        } else {
            settings.putAll(Map.of("group.id", arguments[3], "auto.offset.reset", "earliest", "fetch.max.wait.ms", 50));
            consume(settings, arguments[2], Integer.parseInt(arguments[4]));
        }
    }

    /** The delay is a string header of a Spring message, so Spring's header mapper decides how it is written. */
    private static void produce(Map<String, Object> settings, String topic, String delay, List<String> values) {
        var producers = new DefaultKafkaProducerFactory<>(settings, new StringSerializer(), new StringSerializer());
        var template = new KafkaTemplate<>(producers);
        for (String value : values) {
            template.send(MessageBuilder.withPayload(value)
                            .setHeader(KafkaHeaders.TOPIC, topic)
                            .setHeader("x-delay", delay.isEmpty() ? null : delay)
                            .build())
                    .join();
        }
        producers.destroy();
    }

    private static void consume(Map<String, Object> settings, String topic, int count) throws InterruptedException {
        var left = new CountDownLatch(count);
        var properties = new ContainerProperties(topic);
        properties.setMessageListener((MessageListener<String, String>) record -> {
            System.out.println(record.value());
            left.countDown();
        });
        var consumers = new DefaultKafkaConsumerFactory<>(settings, new StringDeserializer(), new StringDeserializer());
        var container = new KafkaMessageListenerContainer<>(consumers, properties);
        container.start();
        left.await();
        container.stop();
    }
}
