package io.tarry.scheduler.release;

import io.tarry.scheduler.entry.HistoryEntry;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayedContent;
import io.tarry.scheduler.header.DeliveryHeaders;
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
import java.util.function.IntPredicate;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/** Packs due records into batches for their partitions, keeping each partition's order and its limit on the size of a batch. */
public final class ReleaseBatches {
    /** One batch, with the history events of its records. Their offsets count from the start of the batch. */
    private record OpenBatch(
            TargetPartition target,
            CompressionType codec,
            BatchBuilder records,
            boolean keepsHistory,
            List<HistoryEvent> events) {}

    private record FinishedBatch(TargetPartition target, ByteBuffer bytes, List<HistoryEvent> events) {}

    private final TargetPartition.Lookup partitions;
    private final IntPredicate keepsHistory;
    private final long nowMs;
    private final Map<TargetPartition, OpenBatch> open = new LinkedHashMap<>();
    private final List<FinishedBatch> finished = new ArrayList<>();
    private int historyBytes;

    /** The batch that took the last record. Records that were sent together are mostly due together, so this saves most lookups. */
    private @Nullable OpenBatch last;

    /** The headers that the last record has gained, and their bytes. Such records mostly have the same timestamp too. */
    private @Nullable DeliveryHeaders lastAdded;

    private final Encoder addedHeaders = new Encoder(TimerEntry.MAX_RELEASE_GROWTH_BYTES);

    /** Copies the records. {@code keepsHistory} says, by a topic's number, whether its deliveries get events. */
    public ReleaseBatches(
            TargetPartition.Lookup partitions, IntPredicate keepsHistory, List<TimerEntry> records, long nowMs) {
        this.partitions = partitions;
        this.keepsHistory = keepsHistory;
        this.nowMs = nowMs;
        records.forEach(this::add);
        open.values().forEach(this::finish);
        open.clear();
        last = null;
        lastAdded = null;
    }

    private void add(TimerEntry stored) {
        TargetPartition target = partitions.find(stored.topic(), stored.partition());
        if (target == null) {
            return; // The record's topic has just been deleted.
        }
        DeliveryHeaders added = stored.deliveryHeaders();
        if (!added.equals(lastAdded)) {
            addedHeaders.truncate(0);
            DelayedContent.writeHeaders(added, addedHeaders);
            lastAdded = added;
        }
        RecordCursor record = stored.record();
        OpenBatch batch =
                batchFor(target, stored, BatchBuilder.contentBytes(record, added.count(), addedHeaders.size()));
        if (added.id() != null && batch.keepsHistory()) {
            batch.events()
                    .add(HistoryEvent.of(HistoryEvent.Type.DELIVERED, stored, nowMs, stored.dueMs())
                            .withBaseOffset(batch.records().count()));
            historyBytes += HistoryEntry.maxBytes(added.id());
        }
        // The record goes straight from the log into the batch, so a large one is on the heap only once.
        batch.records().addWithHeaders(nowMs, record, added.count(), addedHeaders);
    }

    private OpenBatch batchFor(TargetPartition target, TimerEntry stored, int contentBytes) {
        CompressionType codec = stored.codec();
        OpenBatch batch = last != null && last.target().equals(target) ? last : open.get(target);
        if (batch == null || batch.codec() != codec || !batch.records().hasRoom(contentBytes, target.maxBatchBytes())) {
            if (batch != null) {
                finish(batch);
            }
            // A new batch always takes its first record, even above the size limit. The record was accepted before the
            // added headers made it larger.
            batch = new OpenBatch(
                    target,
                    codec,
                    new BatchBuilder(contentBytes),
                    keepsHistory.test(stored.topic()),
                    new ArrayList<>(0));
            open.put(target, batch);
        }
        last = batch;
        return batch;
    }

    private void finish(OpenBatch batch) {
        TargetPartition target = batch.target();
        finished.add(new FinishedBatch(
                target,
                batch.records().buildNoLarger(target.compressionFor(batch.codec()), target.timestampType()),
                batch.events()));
    }

    public int entryBytes() {
        return finished.stream()
                .mapToInt(batch -> Frame.entryBytes(batch.bytes().remaining()))
                .sum();
    }

    /** The most that the events of {@link #appendTo} take in a frame. */
    public int historyBytes() {
        return historyBytes;
    }

    /** Appends the batches, and returns the history events of their records. */
    public List<HistoryEvent> appendTo(FrameBuilder frame) {
        var events = new ArrayList<HistoryEvent>();
        for (FinishedBatch batch : finished) {
            long baseOffset = batch.target().append(frame, batch.bytes());
            if (baseOffset >= 0) {
                batch.events().forEach(event -> events.add(event.withBaseOffset(baseOffset)));
            }
        }
        return events;
    }
}
