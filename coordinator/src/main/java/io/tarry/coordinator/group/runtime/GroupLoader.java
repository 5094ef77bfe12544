package io.tarry.coordinator.group.runtime;

import static java.util.Objects.requireNonNull;

import io.tarry.coordinator.group.state.GroupRecords;
import java.nio.ByteBuffer;
import java.util.Comparator;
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
import org.jspecify.annotations.Nullable;

/** Replays the committed group records into a new coordinator, before that has written any of its own. */
final class GroupLoader implements CoordinatorLoader<CoordinatorRecord> {

    private final Time time;
    private final Map<Uuid, String> topicsWithOffsets = new ConcurrentHashMap<>();

    /** Set to null once it is loaded, so that records which are later replaced can be garbage collected. */
    private volatile GroupRecords.@Nullable Snapshot snapshot;

    GroupLoader(Time time) {
        this.time = time;
    }

    void startFrom(GroupRecords.Snapshot start) {
        snapshot = start;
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
        GroupRecords.Snapshot records = requireNonNull(snapshot, "The groups are loaded only once");
        snapshot = null;
        List<GroupRecords.Stored> all = records.records().stream()
                .sorted(Comparator.comparingLong(GroupRecords.Stored::offset))
                .toList();
        for (GroupRecords.Stored stored : all) {
            CoordinatorRecord record = serde.deserialize(
                    ByteBuffer.wrap(stored.key().get()),
                    ByteBuffer.wrap(stored.value().get()));
            if (record.key() instanceof OffsetCommitKey key
                    && record.value().message() instanceof OffsetCommitValue value) {
                topicsWithOffsets.put(value.topicId(), key.topic());
            }
            coordinator.replay(stored.offset(), stored.producerId(), RecordBatch.NO_PRODUCER_EPOCH, record);
        }
        // The coordinator's offsets start at 0, and it throws unless an update increases them.
        if (records.endOffset() > 0) {
            coordinator.updateLastWrittenOffset(records.endOffset());
            coordinator.updateLastCommittedOffset(records.endOffset());
        }
        long bytes = all.stream().mapToLong(GroupRecords.Stored::stateBytes).sum();
        return new CoordinatorLoader.LoadSummary(startMs, time.milliseconds(), 0, all.size(), bytes);
    }

    /** The ids and names of the topics that have loaded offsets, including deleted topics. */
    Map<Uuid, String> topicsWithOffsets() {
        return topicsWithOffsets;
    }

    @Override
    public void close() {}
}
