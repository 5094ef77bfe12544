package io.tarry.broker.fetch;

import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayedContent;
import io.tarry.store.codec.Encoder;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.record.Batch;
import io.tarry.store.record.BatchBuilder;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/**
 * Reads and verifies the batches that a partition's slots point at. Timers of the schedule topic are converted to
 * batches. A batch is valid until its lease is closed.
 */
final class PartitionBatches {
    private static final String REAL_TOPIC = "REAL_TOPIC";
    private static final String REAL_QID = "REAL_QID";

    private PartitionBatches() {}

    /** Returns null if cleaning has removed the entry, or if it is a timer for a deleted topic. */
    static @Nullable ByteBuffer read(
            CommitLog log, Partition partition, ConsumeQueue queue, long slot, MappingLease lease)
            throws DamagedFileException {
        if (!partition.topic().isScheduleTopic()) {
            return QueuedBatches.read(log, queue, slot, lease);
        }
        queue.check(slot);
        TimerEntry timer = TimerEntry.read(log, queue.position(slot), lease);
        Partition real = timer == null ? null : partition.topic().owner().find(timer.topic(), timer.partition());
        if (timer == null || real == null) {
            return null;
        }
        // Build the record as it will be released, with RocketMQ's REAL_TOPIC and REAL_QID properties added as headers.
        // Its timestamp is the time at which it was scheduled.
        var where = new LinkedHashMap<String, String>();
        where.put(REAL_TOPIC, real.topic().name());
        where.put(REAL_QID, Integer.toString(real.index()));
        var content = new Encoder();
        DelayedContent.writeDelivered(timer.record(), timer.deliveryHeaders(), where, content);
        var builder = new BatchBuilder(content.size());
        builder.add(queue.maxTimestamp(slot), content.backing(), 0, content.size());
        ByteBuffer batch = builder.build(Compression.NONE, TimestampType.LOG_APPEND_TIME);
        Batch.assignOffsetAndEpoch(batch, 0, queue.lastOffset(slot), queue.leaderEpoch(slot));
        return batch;
    }

    /** Returns an empty batch, which advances a consumer past offsets whose records have all been removed. */
    static ByteBuffer gap(long firstOffset, long endOffset) {
        ByteBuffer batch = ByteBuffer.allocate(Batch.HEADER_BYTES);
        DefaultRecordBatch.writeEmptyHeader(
                batch,
                Batch.MAGIC,
                RecordBatch.NO_PRODUCER_ID,
                RecordBatch.NO_PRODUCER_EPOCH,
                RecordBatch.NO_SEQUENCE,
                Math.max(firstOffset, endOffset - Integer.MAX_VALUE),
                endOffset - 1,
                RecordBatch.NO_PARTITION_LEADER_EPOCH,
                TimestampType.CREATE_TIME,
                RecordBatch.NO_TIMESTAMP,
                /* isTransactional= */ false,
                /* isControlRecord= */ false);
        return batch.rewind();
    }
}
