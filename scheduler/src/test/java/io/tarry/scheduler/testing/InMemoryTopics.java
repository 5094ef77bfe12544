package io.tarry.scheduler.testing;

import io.tarry.scheduler.accept.ScheduleTopic;
import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.scheduler.release.TargetPartition;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.record.Batch;
import io.tarry.store.testing.Received;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.utils.Utils;

/**
 * Stands in for the broker's topics. Every partition exists, and keeps its committed batches in memory. Each start
 * rebuilds them from the snapshot and the log, so a test sees a release that a crash has lost or repeated.
 */
final class InMemoryTopics implements TargetPartition.Lookup, StateMachine {
    private static final int MAX_BATCH_BYTES = 1 << 20;
    private static final TopicDelayRules RULES =
            new TopicDelayRules(false, TopicDelayRules.NO_LIMIT, 0, TopicDelayRules.NO_LIMIT, false);

    private record Address(int topic, int partition) {}

    private final Map<Address, RecordedPartition> partitions = new LinkedHashMap<>();

    @Override
    public RecordedPartition find(int topic, int partition) {
        return partitions.computeIfAbsent(new Address(topic, partition), RecordedPartition::new);
    }

    /** No history is kept, so that the log shrinks to what the timers need. */
    @Override
    public TopicDelayRules rulesOf(int topic) {
        return topic == ScheduleTopic.NUMBER ? null : RULES;
    }

    @Override
    public boolean isPausedAsAppended(int topic) {
        return false;
    }

    @Override
    public String name() {
        return "topics";
    }

    @Override
    public void apply(Entry entry) {
        if (entry.kind() == EntryKind.BATCH) {
            find(entry.topic(), entry.partition()).commit(entry.buffer().slice(entry.bodyAt(), entry.bodyBytes()));
        }
    }

    @Override
    public void leadershipBegan() {
        partitions.values().forEach(partition -> partition.appendedEndOffset = partition.endOffset);
    }

    @Override
    public void save(Encoder snapshot) {
        partitions.forEach((address, partition) -> {
            for (byte[] batch : partition.batches) {
                snapshot.putInt(address.topic()).putInt(address.partition()).putBytes(ByteBuffer.wrap(batch));
            }
        });
    }

    @Override
    public void restore(Decoder snapshot) {
        while (snapshot.hasMore()) {
            find(snapshot.getInt(), snapshot.getInt()).commit(snapshot.getBytes());
        }
    }

    static final class RecordedPartition implements TargetPartition {
        private final Address address;
        private final List<byte[]> batches = new ArrayList<>();
        private long endOffset;
        private long appendedEndOffset;

        private RecordedPartition(Address address) {
            this.address = address;
        }

        long endOffset() {
            return endOffset;
        }

        List<Received> records() {
            return batches.stream()
                    .flatMap(batch -> Received.decode(ByteBuffer.wrap(batch)).stream())
                    .toList();
        }

        private void commit(ByteBuffer batch) {
            batches.add(Utils.toArray(batch));
            endOffset = Batch.lastOffset(batch, batch.position()) + 1;
        }

        @Override
        public int maxBatchBytes() {
            return MAX_BATCH_BYTES;
        }

        @Override
        public TimestampType timestampType() {
            return TimestampType.CREATE_TIME;
        }

        @Override
        public Compression compressionFor(CompressionType producerCodec) {
            return Compression.NONE;
        }

        @Override
        public long append(FrameBuilder frame, ByteBuffer batch) {
            long baseOffset = appendedEndOffset;
            frame.addBatch(address.topic(), address.partition(), batch, baseOffset);
            appendedEndOffset += Batch.count(batch, 0);
            return baseOffset;
        }
    }
}
