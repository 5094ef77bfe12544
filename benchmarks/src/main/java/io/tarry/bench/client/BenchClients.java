package io.tarry.bench.client;

import io.tarry.bench.server.BrokerProcess;
import io.tarry.bench.server.Contender;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Creates standard Kafka clients for a broker, with default settings except for those given. */
public record BenchClients(BrokerProcess server) {
    private static final int PARTITIONS_PER_REQUEST = 10_000;
    private static final int TIMEOUT_MS = 600_000;
    private static final Duration RECORDS_TIMEOUT = Duration.ofMinutes(2);

    /** Creates a topic, and returns once every partition can be written. */
    public BenchTopic createTopic(String name, int partitions, Map<String, String> settings) throws Exception {
        var topic = new BenchTopic(name, partitions);
        if (server.contender() != Contender.FLOOR) {
            try (Admin admin = Admin.create(
                    settings(Map.of("default.api.timeout.ms", TIMEOUT_MS, "request.timeout.ms", TIMEOUT_MS)))) {
                int first = Math.min(partitions, PARTITIONS_PER_REQUEST);
                admin.createTopics(List.of(new NewTopic(name, first, (short) 1).configs(settings)))
                        .all()
                        .get();
                for (int count = first; count < partitions; ) {
                    count = Math.min(count + PARTITIONS_PER_REQUEST, partitions);
                    admin.createPartitions(Map.of(name, NewPartitions.increaseTo(count)))
                            .all()
                            .get();
                }
            }
            try (var reader = new FetchReader(server, topic)) {
                while (reader.recordCount() < 0) {
                    Thread.sleep(200);
                }
            }
        }
        return topic;
    }

    public KafkaProducer<byte[], byte[]> producer(Map<String, Object> settings) {
        return new KafkaProducer<>(settings(settings), new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** Returns a consumer that is assigned all the topic's partitions, and is positioned at their ends. */
    public KafkaConsumer<byte[], byte[]> tail(BenchTopic topic, Map<String, Object> settings) {
        var consumer =
                new KafkaConsumer<>(settings(settings), new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.assign(topic.all());
        consumer.seekToEnd(topic.all());
        topic.all().forEach(consumer::position);
        return consumer;
    }

    /** Returns a member of a consumer group, which starts at the topic's first records and commits its offsets by itself. */
    public KafkaConsumer<byte[], byte[]> member(String group, BenchTopic topic) {
        var consumer = new KafkaConsumer<>(
                settings(Map.of("group.id", group, "auto.offset.reset", "earliest")),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        consumer.subscribe(List.of(topic.name()));
        return consumer;
    }

    /** Polls until there are records. A poll can return early with none, if it has only passed the marker of a transaction. */
    public static ConsumerRecords<byte[], byte[]> awaitRecords(Consumer<byte[], byte[]> consumer) {
        for (long startNs = System.nanoTime(); System.nanoTime() - startNs < RECORDS_TIMEOUT.toNanos(); ) {
            ConsumerRecords<byte[], byte[]> records = consumer.poll(RECORDS_TIMEOUT);
            if (!records.isEmpty()) {
                return records;
            }
        }
        throw new IllegalStateException("No record has arrived within " + RECORDS_TIMEOUT);
    }

    /** Configures a share group to start at the earliest records. */
    public void createShareGroup(String group) throws Exception {
        var earliest =
                new AlterConfigOp(new ConfigEntry("share.auto.offset.reset", "earliest"), AlterConfigOp.OpType.SET);
        try (Admin admin = Admin.create(settings(Map.of()))) {
            admin.incrementalAlterConfigs(
                            Map.of(new ConfigResource(ConfigResource.Type.GROUP, group), List.of(earliest)))
                    .all()
                    .get();
        }
    }

    /** Returns a share consumer that implicitly accepts every record that it polls. */
    public KafkaShareConsumer<byte[], byte[]> worker(String group, BenchTopic topic, int maxPollRecords) {
        var worker = new KafkaShareConsumer<>(
                settings(Map.of("group.id", group, "max.poll.records", maxPollRecords)),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer());
        worker.subscribe(List.of(topic.name()));
        return worker;
    }

    private Map<String, Object> settings(Map<String, Object> given) {
        var all = new HashMap<>(given);
        all.put("bootstrap.servers", "127.0.0.1:" + server.address().getPort());
        return all;
    }
}
