package io.tarry.broker.topic;

import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The topics as they will be once all appended entries have committed. Owned by the writer thread. */
final class AppendedTopics {
    /** Lower topic numbers are reserved for the broker's own topics. */
    static final int FIRST_NUMBER = 16;

    /** Names that differ only in dots and underscores collide, as in Kafka, so they share a key. */
    private final Map<String, TopicDefinition> byUnifiedName = new HashMap<>();

    private final Map<Integer, TopicDefinition> byNumber = new HashMap<>();
    private final Set<Integer> beingDeleted = new HashSet<>();
    private final Map<Integer, Long> partitionsByShard = new HashMap<>();
    private int nextNumber;
    private long partitionCount;
    private final AtomicLong heapBytes = new AtomicLong();

    AppendedTopics(List<TopicDefinition> committed, int nextNumber) {
        this.nextNumber = nextNumber;
        committed.forEach(this::put);
    }

    /** The topic with this name, or with one that collides with it. */
    @Nullable
    TopicDefinition similarTo(String name) {
        return byUnifiedName.get(TopicNames.unified(name));
    }

    @Nullable
    TopicDefinition withNumber(int number) {
        return byNumber.get(number);
    }

    TopicDefinition existing(String name) {
        TopicNames.checkWritable(name);
        TopicDefinition topic = similarTo(name);
        if (topic == null || !topic.name().equals(name)) {
            throw Errors.UNKNOWN_TOPIC_OR_PARTITION.exception();
        }
        return topic;
    }

    int nextNumber() {
        return nextNumber;
    }

    long partitionCount() {
        return partitionCount;
    }

    long partitionCountOn(int shard) {
        return partitionsByShard.getOrDefault(shard, 0L);
    }

    Collection<TopicDefinition> all() {
        return byUnifiedName.values();
    }

    /** Any thread may call this. */
    long heapBytes() {
        return heapBytes.get();
    }

    /** How much more heap the topics would take after this topic is created or changed. */
    long growthWith(TopicDefinition topic) {
        TopicDefinition before = similarTo(topic.name());
        return topic.heapBytes() - (before == null ? 0 : before.heapBytes());
    }

    boolean isBeingDeleted(int number) {
        return !beingDeleted.isEmpty() && beingDeleted.contains(number);
    }

    /** Creates or changes a topic. */
    void define(FrameBuilder frame, TopicDefinition topic) {
        frame.add(EntryKind.TOPIC, topic.number(), 0, topic.write(new Encoder()).toBuffer());
        frame.requireFlush();
        put(topic);
    }

    void delete(FrameBuilder frame, TopicDefinition topic) {
        frame.add(EntryKind.TOPIC_DELETED, topic.number(), 0, ByteBuffer.allocate(0));
        frame.requireFlush();
        byUnifiedName.remove(TopicNames.unified(topic.name()));
        byNumber.remove(topic.number());
        beingDeleted.add(topic.number());
        count(topic, -1);
        heapBytes.addAndGet(-topic.heapBytes());
    }

    void deletionCommitted(int number) {
        beingDeleted.remove(number);
    }

    private void put(TopicDefinition topic) {
        heapBytes.addAndGet(growthWith(topic));
        byNumber.put(topic.number(), topic);
        TopicDefinition before = byUnifiedName.put(TopicNames.unified(topic.name()), topic);
        if (before != null) {
            count(before, -1);
        }
        count(topic, 1);
        nextNumber = Math.max(nextNumber, topic.number() + 1);
    }

    /** Adds the topic's partitions to the counts, or subtracts them if the sign is negative. */
    private void count(TopicDefinition topic, int sign) {
        partitionCount += (long) sign * topic.partitionCount();
        List<Integer> shards = topic.placement().shards();
        for (int turn = 0; turn < shards.size(); turn++) {
            long partitions = (topic.partitionCount() + shards.size() - 1L - turn) / shards.size();
            partitionsByShard.merge(shards.get(turn), sign * partitions, Long::sum);
        }
    }
}
