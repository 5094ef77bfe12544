package io.tarry.it.harness;

import static io.tarry.it.harness.TestTimeout.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Makes stock Java clients for one broker, and closes them all. Settings are written {@code key=value}. */
public final class Clients implements AutoCloseable {
    private final RunningBroker broker;
    private final Deque<Runnable> closers = new ArrayDeque<>();
    private final Map<String, String> common;
    private Admin admin;

    /** All of its clients have these settings. */
    public Clients(RunningBroker broker, String... settings) {
        common = parse(settings);
        this.broker = broker;
    }

    public void setQuota(String entityType, String name, String key, double rate) {
        get(admin().alterClientQuotas(List.of(new ClientQuotaAlteration(
                        new ClientQuotaEntity(Map.of(entityType, name)),
                        List.of(new ClientQuotaAlteration.Op(key, rate)))))
                .all());
    }

    public Admin admin() {
        if (admin == null) {
            admin = Admin.create(config());
            closers.push(() -> admin.close(Duration.ZERO));
        }
        return admin;
    }

    public Producer<String, String> producer(String... settings) {
        var producer = new KafkaProducer<>(config(settings), new StringSerializer(), new StringSerializer());
        closers.push(() -> producer.close(Duration.ZERO));
        return producer;
    }

    public Consumer<String, String> consumer(String... settings) {
        Map<String, Object> config = config(settings);
        config.putIfAbsent("auto.offset.reset", "earliest");
        config.putIfAbsent("enable.auto.commit", "false");
        var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
        closers.push(() -> consumer.close(CloseOptions.timeout(Duration.ZERO)));
        return consumer;
    }

    /** A share consumer that answers each record itself. */
    public ShareConsumer<String, String> worker(String group, TestTopic topic, String... settings) {
        Map<String, Object> config = config(settings);
        config.put("group.id", group);
        config.put("share.acknowledgement.mode", "explicit");
        var worker = new KafkaShareConsumer<>(config, new StringDeserializer(), new StringDeserializer());
        closers.push(() -> worker.close(Duration.ZERO));
        worker.subscribe(List.of(topic.name()));
        return worker;
    }

    /** Names a share group that starts at the earliest offset, and has these settings. */
    public String newShareGroup(String... settings) {
        Map<String, String> all = parse(settings);
        all.putIfAbsent("share.auto.offset.reset", "earliest");
        var group = new ConfigResource(ConfigResource.Type.GROUP, uniqueName("workers"));
        List<AlterConfigOp> changes = all.entrySet().stream()
                .map(each ->
                        new AlterConfigOp(new ConfigEntry(each.getKey(), each.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        get(admin().incrementalAlterConfigs(Map.of(group, changes)).all());
        return group.name();
    }

    /** A consumer outside any group, at the start of every partition of the topic. */
    public Consumer<String, String> reader(TestTopic topic, String... settings) {
        Consumer<String, String> consumer = consumer(settings);
        consumer.assign(topic.partitions());
        return consumer;
    }

    public TestTopic newTopic(int partitionCount, String... settings) {
        return createTopic(uniqueName("topic"), partitionCount, settings);
    }

    /**
     * Creates a topic, and waits until every partition answers. Kafka's protocol allows that to be later than the
     * creation.
     */
    public TestTopic createTopic(String name, int partitionCount, String... settings) {
        var request = new NewTopic(name, partitionCount, (short) 1).configs(parse(settings));
        CreateTopicsResult created = admin().createTopics(List.of(request));
        // With several shards, a dead-letter topic gets more partitions than it asks for.
        var topic = new TestTopic(name, get(created.topicId(name)), get(created.numPartitions(name)));
        await("a leader for " + name)
                .ignoreExceptionsInstanceOf(RetriableException.class)
                .until(() -> recordCount(topic) == 0);
        return topic;
    }

    /** The sum of the partitions' end offsets. */
    public long recordCount(TestTopic topic) {
        var latest = new HashMap<TopicPartition, OffsetSpec>();
        topic.partitions().forEach(partition -> latest.put(partition, OffsetSpec.latest()));
        return get(admin().listOffsets(latest).all()).values().stream()
                .mapToLong(end -> end.offset())
                .sum();
    }

    /** Everything that the topic holds now. */
    public List<ConsumerRecord<String, String>> readAll(TestTopic topic) {
        return take(reader(topic), Math.toIntExact(recordCount(topic)));
    }

    /** Polls until the consumer has returned this many records, and fails if it returns more. */
    public static List<ConsumerRecord<String, String>> take(Consumer<String, String> consumer, int count) {
        var records = new ArrayList<ConsumerRecord<String, String>>();
        long deadlineNs = System.nanoTime() + TestTimeout.LIMIT.toNanos();
        while (records.size() < count && System.nanoTime() - deadlineNs < 0) {
            consumer.poll(Duration.ofMillis(100)).forEach(records::add);
        }
        assertThat(records.size()).as("records received").isEqualTo(count);
        return records;
    }

    /** A record for partition 0, with headers written {@code name=value}. */
    public static ProducerRecord<String, String> record(TestTopic topic, String value, String... headers) {
        return new ProducerRecord<>(topic.name(), 0, null, null, value, Headers.parse(headers));
    }

    public static List<String> values(List<ConsumerRecord<String, String>> records) {
        return records.stream().map(ConsumerRecord::value).toList();
    }

    public static long longHeader(ConsumerRecord<?, ?> record, String name) {
        Header header = record.headers().lastHeader(name);
        assertThat(header).as("header %s of %s", name, record).isNotNull();
        return Long.parseLong(new String(header.value(), UTF_8));
    }

    public static List<String> numbered(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(i -> prefix + i).toList();
    }

    public static String uniqueName(String prefix) {
        return prefix + "-" + UUID.randomUUID();
    }

    /** Waits for a result, and throws a failure as the client raised it. */
    public static <T> T get(Future<T> future) {
        try {
            return future.get(TestTimeout.LIMIT_MS, MILLISECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError("Interrupted while waiting for a result", e);
        } catch (TimeoutException e) {
            throw new AssertionError("No result within " + TestTimeout.LIMIT, e);
        }
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
    }

    private Map<String, Object> config(String... settings) {
        var config = new HashMap<String, Object>(Map.of(
                "bootstrap.servers", broker.address(),
                "reconnect.backoff.max.ms", "100",
                "retry.backoff.ms", "20",
                "retry.backoff.max.ms", "100"));
        config.putAll(common);
        config.putAll(parse(settings));
        return config;
    }

    private static Map<String, String> parse(String... settings) {
        var parsed = new HashMap<String, String>();
        for (String setting : settings) {
            String[] keyAndValue = setting.split("=", 2);
            parsed.put(keyAndValue[0], keyAndValue[1]);
        }
        return parsed;
    }
}
