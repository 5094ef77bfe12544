package io.tarry.broker.topic;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.config.TopicPolicy;
import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.producer.ProducerStates;
import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.scheduler.release.TargetPartition;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.memory.StateBudget;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The committed topics of the whole cluster, as one shard knows them. The writer thread applies entries; any thread may look a topic up. */
public final class Topics implements StateMachine, TargetPartition.Lookup {
    private static final Uuid SCHEDULE_TOPIC_ID = Uuid.fromString("U0NIRURVTEVfVE9QSUNfWA");

    /**
     * Can be looked up by name and by id, but is never listed. Otherwise a consumer's subscription pattern could match
     * it, and receive records before they are due.
     */
    private final Topic scheduleTopic;

    /** Stand-ins for the schedule topics of other shards, made when they are first asked for. */
    private final Map<Integer, Topic> otherScheduleTopics = new ConcurrentHashMap<>();

    private final int shard;
    private final IntSupplier shardCount;

    private final TopicSettings settings;
    private final long producerExpiryMs;
    private final Map<String, Topic> byName = new ConcurrentHashMap<>();
    private final Map<Uuid, Topic> byId = new ConcurrentHashMap<>();
    private final Map<Integer, Topic> byNumber = new ConcurrentHashMap<>();

    private final AtomicLong producerCount = new AtomicLong();
    private int nextNumber = AppendedTopics.FIRST_NUMBER;

    /** The append time of the last entry. */
    private long logTimeMs;

    private volatile AppendedTopics appended = new AppendedTopics(List.of(), nextNumber);

    public Topics(int shard, IntSupplier shardCount, TopicSettings settings, long producerExpiryMs) {
        this.shard = shard;
        this.shardCount = shardCount;
        this.settings = settings;
        this.producerExpiryMs = producerExpiryMs;
        scheduleTopic = newScheduleTopic(shard);
    }

    private Topic newScheduleTopic(int owner) {
        var id = new Uuid(
                SCHEDULE_TOPIC_ID.getMostSignificantBits(), SCHEDULE_TOPIC_ID.getLeastSignificantBits() + owner);
        return draft(new TopicDefinition(
                ScheduleTopic.NUMBER,
                id,
                ScheduleTopic.nameOn(owner),
                settings.scheduleQueues(),
                Map.of(),
                Placement.on(owner)));
    }

    /** Returns a shard's schedule topic, or null if there is no such shard. */
    public @Nullable Topic scheduleTopicOf(long owner) {
        if (owner == shard) {
            return scheduleTopic;
        }
        return owner < 0 || owner >= shardCount.getAsInt()
                ? null
                : otherScheduleTopics.computeIfAbsent((int) owner, this::newScheduleTopic);
    }

    /** The shard whose log these topics are in. */
    public int shard() {
        return shard;
    }

    /**
     * Returns a partition of the schedule topic, and adds partitions if needed. The log may have timers for higher
     * partitions, from when more delay levels were configured.
     */
    private Partition scheduleQueue(int index) {
        if (index >= scheduleTopic.partitionCount()) {
            scheduleTopic.redefine(scheduleTopic.definition().withPartitionCount(index + 1), scheduleTopic.policy());
        }
        return requireNonNull(scheduleTopic.partition(index));
    }

    public @Nullable Topic named(String name) {
        Topic topic = byName.get(name);
        return topic == null ? scheduleTopicOf(ScheduleTopic.shardOf(name)) : topic;
    }

    public @Nullable Topic withId(Uuid id) {
        Topic topic = byId.get(id);
        return topic == null && id.getMostSignificantBits() == SCHEDULE_TOPIC_ID.getMostSignificantBits()
                ? scheduleTopicOf(id.getLeastSignificantBits() - SCHEDULE_TOPIC_ID.getLeastSignificantBits())
                : topic;
    }

    /** Returns this shard's object for a partition that another shard has looked up, or null if this shard does not know it. */
    public @Nullable Partition counterpartOf(Partition other) {
        if (other.topic().owner().equals(this)) {
            return other;
        }
        Topic topic = withId(other.topic().id());
        return topic == null ? null : topic.partition(other.index());
    }

    public @Nullable Topic withNumber(int number) {
        return byNumber.get(number);
    }

    /** Wakes everything that waits for a change to any partition. */
    public void notifyAllWatchers() {
        Stream.concat(all().stream(), Stream.of(scheduleTopic))
                .forEach(topic -> topic.partitions().forEach(Partition::notifyWatchers));
    }

    /** Makes a topic that is not stored and that no one can look up, so that records can be validated before their topic is created. */
    public Topic draft(TopicDefinition definition) {
        var topic = new Topic(this, definition, settings.policyOf(definition.settings()));
        topic.redefine(definition, topic.policy());
        return topic;
    }

    /** A live view, in no order. */
    public Collection<Topic> all() {
        return Collections.unmodifiableCollection(byName.values());
    }

    /** Throws {@link UnknownTopicOrPartitionException} if there is no such partition. */
    public Partition partition(String topicName, int index) {
        return partitionOf(named(topicName), index);
    }

    /** Throws {@link UnknownTopicIdException} or {@link UnknownTopicOrPartitionException} if there is none. */
    public Partition partition(Uuid topicId, int index) {
        Topic topic = withId(topicId);
        if (topic == null) {
            throw Errors.UNKNOWN_TOPIC_ID.exception();
        }
        return partitionOf(topic, index);
    }

    private static Partition partitionOf(@Nullable Topic topic, int index) {
        Partition partition = topic == null ? null : topic.partition(index);
        if (partition == null) {
            throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
        }
        return partition;
    }

    @Override
    public @Nullable Partition find(int topicNumber, int index) {
        Topic topic = byNumber.get(topicNumber);
        return topic == null ? null : topic.partition(index);
    }

    @Override
    public @Nullable TopicDelayRules rulesOf(int topicNumber) {
        Topic topic = byNumber.get(topicNumber);
        return topic == null ? null : topic.shardDelayRules();
    }

    @Override
    public boolean isPausedAsAppended(int topicNumber) {
        Topic topic = byNumber.get(topicNumber);
        TopicDefinition latest = topic == null ? null : appended.similarTo(topic.name());
        if (topic == null || latest == null) {
            return false;
        }
        boolean isCommitted = latest.settings().equals(topic.definition().settings());
        return (isCommitted ? topic.policy() : settings.policyOf(latest.settings()))
                .delayRules()
                .paused();
    }

    /** Whether there is a topic of this number, and it has a key index. */
    public boolean indexesKeys(int number) {
        Topic topic = byNumber.get(number);
        return topic != null && topic.policy().keysIndexed();
    }

    /** The topics as appended, for commands on the writer thread. */
    AppendedTopics appended() {
        return appended;
    }

    boolean acceptsWrites(Topic topic) {
        return !topic.isDeleted() && !topic.isScheduleTopic() && !appended.isBeingDeleted(topic.number());
    }

    ProducerStates newProducers() {
        return new ProducerStates(producerExpiryMs, producerCount);
    }

    /** How many producers all partitions remember together. Any thread may call this. */
    public long producerCount() {
        return producerCount.get();
    }

    /** Registers the heap usage of the topics and their producers with the budget. */
    public void countIn(StateBudget budget) {
        budget.register(StateBudget.Kind.TOPICS, () -> appended.heapBytes());
        budget.register(StateBudget.Kind.PRODUCERS, () -> producerCount.get() * ProducerStates.HEAP_BYTES_EACH);
    }

    @Override
    public String name() {
        return "topics";
    }

    @Override
    public void apply(Entry entry) {
        // Other threads read this object for every record, and each write to it would take its cache line from them.
        if (logTimeMs != entry.appendTimeMs()) {
            logTimeMs = entry.appendTimeMs();
        }
        switch (entry.kind()) {
            case BATCH -> partitionOf(entry).applyBatch(entry);
            case TIMER -> scheduleQueue(entry.partition()).applyTimer(entry);
            case SEQUENCE -> partitionOf(entry).applySequence(entry);
            case ABORTED -> partitionOf(entry).applyAbort(entry);
            case START_OFFSET -> partitionOf(entry).applyStartOffset(entry);
            case TOPIC -> define(TopicDefinition.read(entry.topic(), entry.body()));
            case TOPIC_DELETED -> remove(entry.topic());
            default -> {}
        }
    }

    /** Whether {@link #apply} throws for an entry of this kind if the entry's partition does not exist. */
    public static boolean needsPartition(EntryKind kind) {
        return switch (kind) {
            case BATCH, SEQUENCE, ABORTED, START_OFFSET, TOPIC_DELETED -> true;
            default -> false;
        };
    }

    private Partition partitionOf(Entry entry) {
        return requireNonNull(
                find(entry.topic(), entry.partition()), "The log has an entry for a partition that does not exist");
    }

    private Topic define(TopicDefinition definition) {
        TopicPolicy policy = settings.policyOf(definition.settings());
        Topic topic = Objects.requireNonNullElseGet(
                byNumber.get(definition.number()), () -> new Topic(this, definition, policy));
        topic.redefine(definition, policy);
        byNumber.put(definition.number(), topic);
        byId.put(definition.id(), topic);
        byName.put(definition.name(), topic);
        nextNumber = Math.max(nextNumber, definition.number() + 1);
        return topic;
    }

    /** Recomputes each topic's policy after the defaults have changed. Called on the writer thread. */
    public void refreshPolicies() {
        all().forEach(topic -> define(topic.definition()));
    }

    private void remove(int number) {
        Topic topic = requireNonNull(byNumber.remove(number), "The log deletes a topic that does not exist");
        byName.remove(topic.name());
        byId.remove(topic.id());
        topic.markDeleted();
        appended.deletionCommitted(number);
    }

    @Override
    public void leadershipBegan() {
        appended = new AppendedTopics(all().stream().map(Topic::definition).toList(), nextNumber);
        all().forEach(topic -> topic.partitions().forEach(Partition::leadershipBegan));
    }

    @Override
    public void save(Encoder snapshot) {
        snapshot.putInt(nextNumber).putLong(logTimeMs).putInt(scheduleTopic.partitionCount());
        scheduleTopic.partitions().forEach(queue -> queue.save(snapshot, logTimeMs));
        for (Topic topic : byNumber.values()) {
            topic.definition().write(snapshot.putInt(topic.number()));
            topic.partitions().forEach(partition -> partition.save(snapshot, logTimeMs));
        }
    }

    @Override
    public void restore(Decoder snapshot) {
        nextNumber = snapshot.getInt();
        logTimeMs = snapshot.getLong();
        for (int queue = 0, queues = snapshot.getInt(); queue < queues; queue++) {
            scheduleQueue(queue).restore(snapshot);
        }
        while (snapshot.hasMore()) {
            define(TopicDefinition.read(snapshot.getInt(), snapshot))
                    .partitions()
                    .forEach(partition -> partition.restore(snapshot));
        }
    }
}
