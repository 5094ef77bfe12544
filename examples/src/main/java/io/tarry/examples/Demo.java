package io.tarry.examples;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Creates the clients for one run of an example. Topic and group names get a random suffix, so that the example can be
 * run again.
 */
final class Demo {
    private final String address;
    private final String suffix = "-" + UUID.randomUUID().toString().substring(0, 8);

    /** Takes the program's arguments. The first, which is optional, is the broker's address. */
    Demo(String[] arguments) {
        address = arguments.length > 0 ? arguments[0] : "localhost:9092";
    }

    String createTopic(String name) throws ExecutionException, InterruptedException {
        return createTopic(name, Map.of());
    }

    String createTopic(String name, Map<String, String> settings) throws ExecutionException, InterruptedException {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
            admin.createTopics(List.of(new NewTopic(name + suffix, 1, (short) 1).configs(settings)))
                    .all()
                    .get();
        }
        return name + suffix;
    }

    Producer<String, String> transactionalProducer(String id) {
        Map<String, Object> settings = Map.of("bootstrap.servers", address, "transactional.id", id + suffix);
        var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
        producer.initTransactions();
        return producer;
    }

    Consumer<String, String> consumer(String group, String... topics) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                address,
                "group.id",
                group + suffix,
                "isolation.level",
                "read_committed",
                "enable.auto.commit",
                false,
                "auto.offset.reset",
                "earliest");
        var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        consumer.subscribe(List.of(topics));
        return consumer;
    }

    /** Creates a member of a share group. The group gets these settings, and starts at the topic's first record. */
    ShareConsumer<String, String> worker(String group, String topic, Map<String, String> groupSettings)
            throws ExecutionException, InterruptedException {
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
            List<AlterConfigOp> changes = groupSettings.entrySet().stream()
                    .map(each -> new AlterConfigOp(
                            new ConfigEntry(each.getKey(), each.getValue()), AlterConfigOp.OpType.SET))
                    .toList();
            admin.incrementalAlterConfigs(
                            Map.of(new ConfigResource(ConfigResource.Type.GROUP, group + suffix), changes))
                    .all()
                    .get();
            admin.alterShareGroupOffsets(group + suffix, Map.of(new TopicPartition(topic, 0), 0L))
                    .all()
                    .get();
        }
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", address, "group.id", group + suffix, "share.acknowledgement.mode", "explicit");
        var worker = new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
        worker.subscribe(List.of(topic));
        return worker;
    }
}
