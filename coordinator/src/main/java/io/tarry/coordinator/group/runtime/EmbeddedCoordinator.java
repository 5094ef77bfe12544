package io.tarry.coordinator.group.runtime;

import com.yammer.metrics.core.MetricsRegistry;
import io.tarry.broker.topic.TopicDefinition;
import io.tarry.broker.txn.OffsetsMarker;
import io.tarry.coordinator.group.config.GroupsConfig;
import io.tarry.coordinator.group.state.GroupRecords;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Environment;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Properties;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.internals.Plugin;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.TransactionResult;
import org.apache.kafka.coordinator.group.GroupConfig;
import org.apache.kafka.coordinator.group.GroupConfigManager;
import org.apache.kafka.coordinator.group.GroupCoordinator;
import org.apache.kafka.coordinator.group.GroupCoordinatorConfig;
import org.apache.kafka.coordinator.group.GroupCoordinatorService;
import org.apache.kafka.coordinator.group.metrics.GroupCoordinatorMetrics;
import org.apache.kafka.image.MetadataDelta;
import org.apache.kafka.server.authorizer.Authorizer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Kafka's group coordinator, running on the CommitLog with a single coordinator shard. Any thread may use its
 * {@link #service}. The other methods block, and must be called on the thread of {@link CoordinatorThread}.
 */
public final class EmbeddedCoordinator implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddedCoordinator.class);
    private static final int SHARD = 0;
    private static final TopicPartition OFFSETS_PARTITION =
            new TopicPartition(org.apache.kafka.common.internals.Topic.GROUP_METADATA_TOPIC_NAME, SHARD);

    private final GroupLogWriter writer;
    private final GroupLoader loader;
    private final CoordinatorLoadWatcher shard = new CoordinatorLoadWatcher();
    private final GroupConfigManager groupConfigs;
    private final GroupCoordinator service;
    private final TopicImages topics = new TopicImages();

    public EmbeddedCoordinator(
            int nodeId,
            Environment env,
            GroupsConfig config,
            GroupLogWriter writer,
            SharePersister shares,
            Optional<Authorizer> authorizer,
            Consumer<Throwable> onFailure) {
        GroupCoordinatorConfig kafkaConfig = config.forCoordinator();
        Clock clock = env.clock();
        var time = new CoordinatorTime(clock);
        this.writer = writer;
        loader = new GroupLoader(time);
        groupConfigs = new GroupConfigManager(kafkaConfig, config.forShareGroups());
        service = new GroupCoordinatorService.Builder(nodeId, kafkaConfig)
                .withWriter(writer)
                .withLoader(loader)
                .withTime(time)
                .withTimer(CoordinatorTimer.start(env, kafkaConfig.offsetCommitTimeoutMs(), onFailure))
                .withGroupConfigManager(groupConfigs)
                .withCoordinatorRuntimeMetrics(shard)
                // Use private metric registries, because Kafka's default registry is shared by the whole JVM.
                .withGroupCoordinatorMetrics(new GroupCoordinatorMetrics(new MetricsRegistry(), new Metrics(time)))
                .withAuthorizerPlugin(authorizer.map(acls -> Plugin.wrapInstance(acls, null, "authorizer")))
                .withPersister(shares)
                .withPartitionMetadataClient(shares)
                .build();
        service.startup(() -> 1);
    }

    GroupCoordinator service() {
        return service;
    }

    /** Sets the records to load. Call this before {@link #load}. */
    public void startFrom(GroupRecords.Snapshot snapshot) {
        writer.startFrom(snapshot);
        loader.startFrom(snapshot);
    }

    /** Passes a transaction's outcome to the coordinator, and returns when the coordinator has applied it. */
    public void transactionEnded(OffsetsMarker marker) {

        TransactionResult result = marker.commits() ? TransactionResult.COMMIT : TransactionResult.ABORT;
        // Retry until the outcome is applied. The coordinator first appends its other pending records, and fails this
        // call if the store refuses them.
        for (Long serial = writer.pendingSerialOf(marker.producerId());
                serial != null && serial.equals(writer.pendingSerialOf(marker.producerId())); ) {
            try {
                service.completeTransaction(OFFSETS_PARTITION, marker.producerId(), (short) 0, 0, result, (short) 0)
                        .join();
            } catch (CompletionException e) {
                if (!(e.getCause() instanceof ApiException)) {
                    throw e;
                }
            }
        }
    }

    /** Restores the groups, and returns when the coordinator is ready for requests. */
    public void load(Collection<TopicDefinition> existing, long topicsVersion) {
        publish(topics.define(existing, topicsVersion));
        service.onElection(SHARD, /* groupMetadataPartitionLeaderEpoch= */ 0);
        shard.awaitActive();
        // Delete any offsets of deleted topics, since a crash can occur between deleting a topic and deleting its
        // offsets.
        publish(topics.forget(loader.topicsWithOffsets()));
    }

    public void topicDefined(TopicDefinition topic, long topicsVersion) {
        publish(topics.define(List.of(topic), topicsVersion));
    }

    /** Passes a topic's deletion to the coordinator, and returns when the topic's offsets have been deleted too. */
    public void topicDeleted(int number, long topicsVersion) {
        publish(topics.delete(number, topicsVersion));
    }

    public void groupConfigured(String groupId, Map<String, String> settings) {
        var properties = new Properties();
        properties.putAll(settings);
        properties.keySet().retainAll(GroupConfig.configNames());
        try {
            groupConfigs.updateGroupConfig(groupId, properties);
        } catch (KafkaException | IllegalArgumentException e) {
            // The settings are stored in the log, so throwing here would make every startup fail.
            LOG.error(
                    "The stored settings of a group cannot be used, so it has the broker's. Set them again. {}",
                    e.getMessage());
        }
    }

    private void publish(MetadataDelta change) {
        service.onMetadataUpdate(change, topics.current());
    }

    @Override
    public void close() {
        // Stop reporting commits first. The store keeps committing, and a coordinator that is shutting down would throw
        // on the thread that reports them.
        writer.stopReporting();
        // Resigning queues behind all earlier requests. Without it, a shutdown fails those with an unknown server
        // error,
        // which clients treat as fatal.
        if (shard.isActive()) {
            service.onResignation(SHARD, OptionalInt.empty());
            shard.awaitClosed();
            awaitQueuedEvents();
        }
        service.shutdown();
    }

    /**
     * Waits for the events that the coordinator has queued for itself behind the resignation, such as the flush of its last batch. A shutdown
     * would log each as an error. The coordinator refuses this call, but only when its turn has come.
     */
    private void awaitQueuedEvents() {
        service.completeTransaction(
                        OFFSETS_PARTITION, RecordBatch.NO_PRODUCER_ID, (short) 0, 0, TransactionResult.ABORT, (short) 0)
                .handle((done, refusal) -> true)
                .completeOnTimeout(false, 1, TimeUnit.SECONDS)
                .join();
    }
}
