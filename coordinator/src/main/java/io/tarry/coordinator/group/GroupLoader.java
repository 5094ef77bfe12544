package io.tarry.coordinator.group;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.coordinator.common.runtime.CoordinatorLoader;
import org.apache.kafka.coordinator.common.runtime.CoordinatorPlayback;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordSerde;
import org.apache.kafka.coordinator.group.generated.OffsetCommitKey;
import org.apache.kafka.coordinator.group.generated.OffsetCommitValue;

/** Replays the committed records into a coordinator that has yet to write any. */
final class GroupLoader implements CoordinatorLoader<CoordinatorRecord> {
    private final GroupRecords records;
    private final Time time;
    private final Map<Uuid, String> topicsWithOffsets = new ConcurrentHashMap<>();

    GroupLoader(GroupRecords records, Time time) {
        this.records = records;
        this.time = time;
    }

    @Override
    public CompletableFuture<CoordinatorLoader.LoadSummary> load(
            TopicPartition shard, CoordinatorPlayback<CoordinatorRecord> coordinator) {
        try {
            return CompletableFuture.completedFuture(replayInto(coordinator));
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private CoordinatorLoader.LoadSummary replayInto(CoordinatorPlayback<CoordinatorRecord> coordinator) {
        long startMs = time.milliseconds();
        var serde = new GroupCoordinatorRecordSerde();
        List<GroupRecords.Stored> all = records.inLogOrder();
        for (GroupRecords.Stored stored : all) {
            CoordinatorRecord record = serde.deserialize(
                    ByteBuffer.wrap(stored.key().get()),
                    ByteBuffer.wrap(stored.value().get()));
            if (record.key() instanceof OffsetCommitKey key
                    && record.value().message() instanceof OffsetCommitValue value) {
                topicsWithOffsets.put(value.topicId(), key.topic());
            }
            coordinator.replay(stored.offset(), RecordBatch.NO_PRODUCER_ID, RecordBatch.NO_PRODUCER_EPOCH, record);
        }
        // The coordinator starts at 0, and insists that this offset rises.
        if (records.endOffset() > 0) {
            coordinator.updateLastWrittenOffset(records.endOffset());
            coordinator.updateLastCommittedOffset(records.endOffset());
        }
        return new CoordinatorLoader.LoadSummary(startMs, time.milliseconds(), 0, all.size(), records.heapBytes());
    }

    /** The ids and names of the topics that the loaded offsets are for, deleted ones included. */
    Map<Uuid, String> topicsWithOffsets() {
        return topicsWithOffsets;
    }

    @Override
    public void close() {}
}
