package io.tarry.broker.topic;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.MetadataCopies;
import io.tarry.broker.cluster.ShardDirectory;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.config.TopicSettings;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.command.FunctionCommand;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.memory.StateBudget;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicDeletionDisabledException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Creates, changes and deletes topics, on shard 0. Each change is on the disks of the topic's shards before its future completes. Thread-safe. */
public final class TopicAdmin {
    private final WriteQueue writes;
    private final FeatureLevel featureLevel;
    private final StateBudget budget;
    private final Topics topics;
    private final TopicSettings settings;
    private final BrokerConfig config;
    private final int maxEntryBytes;
    private final PartitionAdmin partitions;
    private final TopicPlacer placer;
    private final MetadataCopies copies;

    public TopicAdmin(
            WriteQueue writes,
            FeatureLevel featureLevel,
            StateBudget budget,
            Cluster cluster,
            ShardDirectory directory,
            MetadataCopies copies,
            Topics topics,
            TopicSettings settings,
            BrokerConfig config) {
        this.writes = writes;
        this.featureLevel = featureLevel;
        this.budget = budget;
        this.topics = topics;
        this.settings = settings;
        this.config = config;
        this.maxEntryBytes = Math.min(Frame.entryBytes(TopicDefinition.MAX_BYTES), writes.maxEntryBytes());
        this.partitions = new PartitionAdmin(writes, cluster, directory);
        this.placer = new TopicPlacer(topics, settings, directory, partitions);
        this.copies = copies;
    }

    public CompletableFuture<TopicDefinition> create(TopicCreation request, boolean validateOnly) {
        String name = request.name();
        int partitionCount;
        try {
            TopicNames.check(name);
            if (topics.named(name) != null) {
                throw alreadyExists(name);
            }
            settings.check(request.settings());
            partitionCount = partitionCountOf(request);
        } catch (ApiException e) {
            return CompletableFuture.failedFuture(e);
        }
        Uuid id = Uuid.randomUuid();
        return change(validateOnly, frame -> {
            AppendedTopics appendedTopics = topics.appended();
            TopicDefinition similar = appendedTopics.similarTo(name);
            if (similar != null) {
                throw similar.name().equals(name)
                        ? alreadyExists(name)
                        : new InvalidTopicException(
                                "Topic '%s' collides with the existing topic '%s'. Names must differ in more than dots and underscores."
                                        .formatted(name, similar.name()));
            }
            checkRoomFor(partitionCount);
            var topic = new TopicDefinition(
                    appendedTopics.nextNumber(), id, name, partitionCount, request.settings(), placer.place(request));
            return define(frame, topic, validateOnly);
        });
    }

    /** Auto-creates a topic that a client asked for. Succeeds even if another client has created it first. */
    public CompletableFuture<?> createOnDemand(String name) {
        return create(TopicCreation.withDefaults(name), /* validateOnly= */ false)
                .exceptionallyCompose(failure -> failure instanceof TopicExistsException
                        ? completedFuture(null)
                        : CompletableFuture.failedFuture(failure));
    }

    /**
     * Adds partitions up to the count. {@code replicas} lists the nodes of each new partition, or is null if the
     * request assigns none.
     */
    public CompletableFuture<TopicDefinition> grow(
            String name, int count, @Nullable List<List<Integer>> replicas, boolean validateOnly) {
        return change(validateOnly, frame -> {
            TopicDefinition topic = topics.appended().existing(name);
            if (count <= topic.partitionCount()) {
                throw new InvalidPartitionsException(
                        "Topic '%s' already has %d partition(s), so %d would not be an increase."
                                .formatted(name, topic.partitionCount(), count));
            }
            int added = count - topic.partitionCount();
            if (replicas != null) {
                if (replicas.size() != added) {
                    throw new InvalidReplicaAssignmentException(
                            "%d partition(s) would be added, but %d are assigned.".formatted(added, replicas.size()));
                }
                for (int i = 0; i < added; i++) {
                    partitions.checkReplicas(topic.placement().shardOf(topic.partitionCount() + i), replicas.get(i));
                }
            }
            checkRoomFor(added);
            return define(frame, topic.withPartitionCount(count), validateOnly);
        });
    }

    /** Replaces a topic's overrides with the result of applying {@code change} to them. */
    public CompletableFuture<TopicDefinition> alter(
            String name, UnaryOperator<Map<String, String>> change, boolean validateOnly) {
        return change(validateOnly, frame -> {
            TopicDefinition topic = topics.appended().existing(name);
            Map<String, String> changed = TopicSettings.keepingShards(topic.settings(), change.apply(topic.settings()));
            settings.check(changed);
            return define(frame, topic.withSettings(changed), validateOnly);
        });
    }

    public PartitionAdmin partitions() {
        return partitions;
    }

    public CompletableFuture<TopicDefinition> delete(String name) {
        return delete(appendedTopics -> appendedTopics.existing(name));
    }

    public CompletableFuture<TopicDefinition> delete(Uuid id) {
        return delete(appendedTopics -> {
            Topic topic = topics.withId(id);
            if (topic == null || !topics.acceptsWrites(topic)) {
                throw Errors.UNKNOWN_TOPIC_ID.exception();
            }
            return appendedTopics.existing(topic.name());
        });
    }

    private CompletableFuture<TopicDefinition> delete(Function<AppendedTopics, TopicDefinition> find) {
        if (!config.deletesTopics()) {
            return CompletableFuture.failedFuture(
                    new TopicDeletionDisabledException("The broker was started with delete.topic.enable=false."));
        }
        return FunctionCommand.submit(writes, Frame.entryBytes(0), frame -> {
                    checkIsOnFirstShard();
                    TopicDefinition topic = find.apply(topics.appended());
                    topics.appended().delete(frame, topic);
                    return topic;
                })
                .thenCompose(this::whenCopied);
    }

    /** Gives each dead-letter topic a partition on the shards that have been made since it last changed. */
    public CompletableFuture<?> extendDeadLetterTopics() {
        return CompletableFuture.allOf(topics.all().stream()
                .filter(topic -> topic.policy().takesDeadLetters())
                .map(topic -> alter(topic.name(), UnaryOperator.identity(), /* validateOnly= */ false))
                .toArray(CompletableFuture<?>[]::new));
    }

    private CompletableFuture<TopicDefinition> change(
            boolean validateOnly, Function<FrameBuilder, TopicDefinition> decide) {
        CompletableFuture<TopicDefinition> committed = FunctionCommand.submit(writes, maxEntryBytes, frame -> {
            checkIsOnFirstShard();
            return decide.apply(frame);
        });
        return validateOnly || !placer.directory().isSharded() ? committed : committed.thenCompose(this::whenCopied);
    }

    private CompletableFuture<TopicDefinition> whenCopied(TopicDefinition topic) {
        return copies.whenCopied(topic.shards()).thenApply(copied -> topic);
    }

    private void checkIsOnFirstShard() {
        if (topics.shard() != 0) {
            throw Errors.NOT_CONTROLLER.exception(
                    "Only the leader of shard 0 changes topics, and this node cannot reach it. Try again.");
        }
    }

    private TopicDefinition define(FrameBuilder frame, TopicDefinition asked, boolean validateOnly) {
        TopicDefinition topic = placer.withDeadLetterPartitions(asked);
        TopicSettings.checkLevel(topic.settings(), featureLevel);
        budget.require(StateBudget.Kind.TOPICS, topics.appended().growthWith(topic));
        if (!validateOnly) {
            topics.appended().define(frame, topic);
        }
        return topic;
    }

    private int partitionCountOf(TopicCreation request) {
        if (!request.replicas().isEmpty()) {
            if (request.partitionCount() != TopicCreation.DEFAULT
                    || request.replicationFactor() != TopicCreation.DEFAULT) {
                throw new InvalidRequestException(
                        "With assigned replicas, the partition count and the replication factor must be -1.");
            }

            if (!IntStream.range(0, request.replicas().size()).allMatch(request.replicas()::containsKey)) {
                throw new InvalidReplicaAssignmentException(
                        "The assigned partitions must be numbered from 0, without a gap.");
            }
            return request.replicas().size();
        }
        // A factor above the number of nodes is accepted and capped, so that topic definitions from production work on
        // a laptop.
        if (request.replicationFactor() < 1 && request.replicationFactor() != TopicCreation.DEFAULT) {
            throw new InvalidReplicationFactorException(
                    "The replication factor must be above 0, or -1 for the default.");
        }
        if (request.partitionCount() < 1 && request.partitionCount() != TopicCreation.DEFAULT) {
            throw new InvalidPartitionsException("The number of partitions must be above 0, or -1 for the default.");
        }
        return request.partitionCount() == TopicCreation.DEFAULT
                ? Math.max(config.defaultPartitions(), TopicSettings.shardsOf(request.settings()))
                : request.partitionCount();
    }

    private void checkRoomFor(int added) {
        long present = topics.appended().partitionCount();
        if (present + added > config.maxPartitions()) {
            throw new PolicyViolationException(
                    "The broker has %d partitions, and %d more would pass its max.partitions of %d. Delete topics, or raise that setting."
                            .formatted(present, added, config.maxPartitions()));
        }
    }

    private static TopicExistsException alreadyExists(String name) {
        return new TopicExistsException("Topic '" + name + "' already exists.");
    }
}
