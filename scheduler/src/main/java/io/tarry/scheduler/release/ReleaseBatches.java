package io.tarry.scheduler.release;

import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.scheduler.header.DelayedContent;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/**
 * Packs due records into batches for their partitions, keeping each partition's order and its limit on the size of a
 * batch.
 */
public final class ReleaseBatches {
    /** The most that the three headers of a delivered record take, with the longest id. */
    private static final int MAX_ADDED_HEADER_BYTES = 128 + DelayHeaders.MAX_ID_BYTES;

    private record OpenBatch(TargetPartition target, CompressionType codec, BatchBuilder records) {}

    private record FinishedBatch(TargetPartition target, ByteBuffer bytes) {}

    private final TargetPartition.Lookup partitions;
    private final long nowMs;
    private final Map<TargetPartition, OpenBatch> open = new LinkedHashMap<>();
    private final List<FinishedBatch> finished = new ArrayList<>();

    /**
     * The batch that took the last record. Records that were sent together are mostly due together, so this saves most
     * lookups.
     */
    private @Nullable OpenBatch last;

    ReleaseBatches(TargetPartition.Lookup partitions, List<TimerEntry> records, long nowMs) {
        this.partitions = partitions;
        this.nowMs = nowMs;
        var addedHeaders = new Encoder(MAX_ADDED_HEADER_BYTES);
        records.forEach(record -> add(record, addedHeaders));
        open.values().forEach(this::finish);
        open.clear();
        last = null;
    }

    private void add(TimerEntry stored, Encoder addedHeaders) {
        TargetPartition target = partitions.find(stored.topic(), stored.partition());
        if (target == null) {
            return; // The record's topic has just been deleted.
        }
        addedHeaders.truncate(0);
        int addedCount =
                DelayedContent.writeDeliveryHeaders(stored.dueMs(), stored.timestamp(), stored.id(), addedHeaders);
        RecordCursor record = stored.record();
        int contentBytes = BatchBuilder.contentBytes(record, addedCount, addedHeaders.size());
        OpenBatch batch = last != null && last.target().equals(target) ? last : open.get(target);
        if (batch == null
                || batch.codec() != stored.codec()
                || !batch.records().hasRoom(contentBytes, target.maxBatchBytes())) {
            if (batch != null) {
                finish(batch);
            }
            // A new batch always takes its first record, even above the size limit. The record was accepted before the
            // added headers made it larger.
            batch = new OpenBatch(target, stored.codec(), new BatchBuilder(contentBytes));
            open.put(target, batch);
        }
        last = batch;
        // The record goes straight from the log into the batch, so a large one is on the heap only once.
        batch.records().addWithHeaders(nowMs, record, addedCount, addedHeaders);
    }

    private void finish(OpenBatch batch) {
        TargetPartition target = batch.target();
        finished.add(new FinishedBatch(
                target, batch.records().buildNoLarger(target.compressionFor(batch.codec()), target.timestampType())));
    }

    public int entryBytes() {
        return finished.stream()
                .mapToInt(batch -> Frame.entryBytes(batch.bytes().remaining()))
                .sum();
    }

    public void appendTo(FrameBuilder frame) {
        finished.forEach(batch -> batch.target().append(frame, batch.bytes()));
    }
}
