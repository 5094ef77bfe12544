package io.tarry.relay.kafka;

import io.tarry.relay.config.RelayConfig;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsSpec;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Asks the Kafka cluster about topics and groups, and creates the relay's own topics. Each call waits for the answer, and throws a {@link
 * KafkaException} if there is none in time. It connects on first use, so the broker starts even if Kafka's name does not resolve. Thread-safe.
 */
public final class KafkaCluster implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(KafkaCluster.class);

    static final int TIMEOUT_MS = 10_000;

    private static final long NEW_TOPIC_POLL_MS = 50;

    private final RelayConfig config;
    private final String ownClusterId;

    private @Nullable Admin admin;
    private boolean closed;

    public KafkaCluster(RelayConfig config, String ownClusterId) {
        this.config = config;
        this.ownClusterId = ownClusterId;
    }

    /** Returns the settings that all the relay's clients share. */
    Map<String, Object> clientSettings(String clientId) {
        var settings = new HashMap<>(config.clientSettings());
        settings.put(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, config.bootstrapServers());
        settings.put(CommonClientConfigs.CLIENT_ID_CONFIG, clientId);
        settings.put(CommonClientConfigs.REQUEST_TIMEOUT_MS_CONFIG, TIMEOUT_MS);
        settings.put(CommonClientConfigs.METRIC_REPORTER_CLASSES_CONFIG, List.of());
        settings.put(CommonClientConfigs.ENABLE_METRICS_PUSH_CONFIG, false);
        return settings;
    }

    private synchronized Admin admin() {
        if (closed) {
            throw new KafkaException("The relay has stopped.");
        }
        if (admin == null) {
            Map<String, Object> settings = clientSettings(config.name());
            settings.put(CommonClientConfigs.DEFAULT_API_TIMEOUT_MS_CONFIG, TIMEOUT_MS);
            admin = Admin.create(settings);
        }
        return admin;
    }

    /** Returns null if there is no such topic. */
    public @Nullable KafkaTopic describe(String name) throws InterruptedException {
        TopicDescription topic;
        try {
            topic = await(admin().describeTopics(List.of(name)).allTopicNames())
                    .values()
                    .iterator()
                    .next();
        } catch (UnknownTopicOrPartitionException missing) {
            return null;
        }
        Map<String, String> settings = settingsOf(name);
        long maxBatchBytes = Long.parseLong(
                settings.getOrDefault(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, "" + KafkaTopic.MAX_BATCH_BYTES));
        return new KafkaTopic(
                name,
                topic.topicId(),
                topic.partitions().size(),
                (int) Math.min(maxBatchBytes, KafkaTopic.MAX_BATCH_BYTES),
                settings.getOrDefault(TopicConfig.CLEANUP_POLICY_CONFIG, "")
                        .contains(TopicConfig.CLEANUP_POLICY_COMPACT));
    }

    /** The right to read a topic's settings is optional. Without it, the relay learns from Kafka's refusals what a topic does not take. */
    private Map<String, String> settingsOf(String topic) throws InterruptedException {
        try {
            Config settings = await(
                            admin().describeConfigs(List.of(new ConfigResource(ConfigResource.Type.TOPIC, topic)))
                                    .all())
                    .values()
                    .iterator()
                    .next();
            return settings.entries().stream()
                    .filter(entry -> entry.value() != null)
                    .collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value));
        } catch (TopicAuthorizationException notAllowed) {
            return Map.of();
        }
    }

    /** Creates the inbox if it is missing. Its append times let a relative delay count from when the record was sent. */
    public KafkaTopic inbox() throws InterruptedException {
        return ownTopic(
                config.inboxTopic(),
                Map.of(TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG, TimestampType.LOG_APPEND_TIME.name));
    }

    /** Creates the dead-letter topic if it is missing, with room for records that were too large elsewhere. */
    public KafkaTopic deadLetterTopic() throws InterruptedException {
        return ownTopic(
                config.deadLetterTopic(),
                Map.of(TopicConfig.MAX_MESSAGE_BYTES_CONFIG, "" + KafkaTopic.MAX_BATCH_BYTES));
    }

    private KafkaTopic ownTopic(String name, Map<String, String> settings) throws InterruptedException {
        if (ownClusterId.equals(await(admin().describeCluster().clusterId()))) {
            throw new KafkaException(
                    RelayConfig.BOOTSTRAP_SERVERS + " names this Tarry itself. Name the Kafka cluster.");
        }
        KafkaTopic topic = describe(name);
        if (topic == null) {
            create(new NewTopic(name, Optional.of(1), Optional.empty()).configs(settings));
        }
        // A broker learns of a new topic a little after its creation has been confirmed.
        for (long waitedMs = 0; topic == null && waitedMs < TIMEOUT_MS; waitedMs += NEW_TOPIC_POLL_MS) {
            Thread.sleep(NEW_TOPIC_POLL_MS);
            topic = describe(name);
        }
        if (topic == null) {
            throw new KafkaException("Kafka does not list the topic " + name + ", though it has been created.");
        }
        return topic;
    }

    private void create(NewTopic topic) throws InterruptedException {
        try {
            await(admin().createTopics(List.of(topic)).all());
            LOG.info("The relay has created the topic {} on Kafka.", topic.name());
        } catch (TopicExistsException createdMeanwhile) {
            LOG.info("The relay uses the topic {}, which has just been created on Kafka.", topic.name());
        } catch (ApiException e) {
            throw new KafkaException(
                    "The topic " + topic.name()
                            + " is missing on Kafka, and the relay cannot create it. Create it there.",
                    e);
        }
    }

    /** Returns what a group has committed in one topic, by partition. It waits for the transactions that are committing offsets. */
    public Map<Integer, OffsetAndMetadata> committedOffsets(String group, KafkaTopic topic)
            throws InterruptedException {
        var partitions = new ListConsumerGroupOffsetsSpec()
                .topicPartitions(partitionsOf(topic).toList());
        var byPartition = new HashMap<Integer, OffsetAndMetadata>();
        Map<TopicPartition, @Nullable OffsetAndMetadata> committed = await(admin().listConsumerGroupOffsets(
                        Map.of(group, partitions), new ListConsumerGroupOffsetsOptions().requireStable(true))
                .partitionsToOffsetAndMetadata());
        // The client leaves out a partition for which Kafka gave an error. Taking that for "no offset" could repeat
        // records.
        if (committed.size() < topic.partitionCount()) {
            throw new KafkaException(
                    "Kafka does not give the offsets of the group %s in the topic %s. Check the relay's ACLs."
                            .formatted(group, topic.name()));
        }
        committed.forEach((partition, offset) -> {
            if (offset != null) {
                byPartition.put(partition.partition(), offset);
            }
        });
        return byPartition;
    }

    /** Commits a group's offsets, without waiting. */
    public CompletionStage<?> commitOffsets(String group, String topic, Map<Integer, Long> offsets) {
        var committed = new HashMap<TopicPartition, OffsetAndMetadata>();
        offsets.forEach((partition, offset) ->
                committed.put(new TopicPartition(topic, partition), new OffsetAndMetadata(offset)));
        return admin().alterConsumerGroupOffsets(group, committed).all().toCompletionStage();
    }

    /** Returns the earliest or the latest offset of each partition. */
    public Map<Integer, Long> offsets(KafkaTopic topic, OffsetSpec which) throws InterruptedException {
        return await(admin().listOffsets(partitionsOf(topic)
                                .collect(Collectors.toMap(partition -> partition, partition -> which)))
                        .all())
                .entrySet()
                .stream()
                .collect(Collectors.toMap(
                        each -> each.getKey().partition(),
                        each -> each.getValue().offset()));
    }

    private static Stream<TopicPartition> partitionsOf(KafkaTopic topic) {
        return IntStream.range(0, topic.partitionCount()).mapToObj(index -> new TopicPartition(topic.name(), index));
    }

    private <T> T await(Future<T> answer) throws InterruptedException {
        try {
            return answer.get();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof TimeoutException) {
                throw noAnswer();
            }
            throw e.getCause() instanceof KafkaException failure ? failure : new KafkaException(e.getCause());
        }
    }

    /** Kafka's own message for a time-out names only the client's internals. */
    KafkaException noAnswer() {
        return new KafkaException(
                "Kafka at %s has not answered within %d seconds. Check that it runs, and that relay.security.protocol fits its listener."
                        .formatted(String.join(",", config.bootstrapServers()), TIMEOUT_MS / 1000));
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
    }
}
