package io.tarry.scheduler;

import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.scheduler.header.DelayedContent;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Frame;
import io.tarry.store.log.FrameBuilder;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/** Due records on their way to their partitions, packed into batches that keep each partition's order and size limit. */
final class ReleaseBatches {
    /** The most that the three headers of a delivered record take, with the longest id. */
    private static final int MAX_ADDED_HEADER_BYTES = 128 + DelayHeaders.MAX_ID_BYTES;

    private record OpenBatch(Destination destination, CompressionType codec, BatchBuilder records) {}

    private record FinishedBatch(Destination destination, ByteBuffer bytes) {}

    private final Destination.Directory directory;
    private final long nowMs;
    private final Map<Destination, OpenBatch> open = new LinkedHashMap<>();
    private final List<FinishedBatch> finished = new ArrayList<>();

    /** The batch that took the last record. Records that were sent together are mostly due together. */
    private @Nullable OpenBatch last;

    ReleaseBatches(Destination.Directory directory, List<TimerEntry> records, long nowMs) {
        this.directory = directory;
        this.nowMs = nowMs;
        var addedHeaders = new Encoder(MAX_ADDED_HEADER_BYTES);
        records.forEach(record -> add(record, addedHeaders));
        open.values().forEach(this::finish);
        open.clear();
        last = null;
    }

    private void add(TimerEntry held, Encoder addedHeaders) {
        Destination destination = directory.find(held.topic(), held.partition());
        if (destination == null) {
            return; // Its topic was deleted just now.
        }
        addedHeaders.truncate(0);
        int addedCount = DelayedContent.writeDeliveryHeaders(held.dueMs(), held.timestamp(), held.id(), addedHeaders);
        RecordCursor record = held.record();
        int contentBytes = BatchBuilder.contentBytes(record, addedCount, addedHeaders.size());
        OpenBatch batch = last != null && last.destination().equals(destination) ? last : open.get(destination);
        if (batch == null
                || batch.codec() != held.codec()
                || !batch.records().hasRoom(contentBytes, destination.maxBatchBytes())) {
            if (batch != null) {
                finish(batch);
            }
            // A first record is always taken: it was accepted before the new headers made it larger.
            batch = new OpenBatch(destination, held.codec(), new BatchBuilder(contentBytes));
            open.put(destination, batch);
        }
        last = batch;
        // The record goes straight from the log into the batch, so a large one is on the heap only once.
        batch.records().addWithHeaders(nowMs, record, addedCount, addedHeaders);
    }

    private void finish(OpenBatch batch) {
        Destination destination = batch.destination();
        finished.add(new FinishedBatch(
                destination,
                batch.records().buildNoLarger(destination.compressionFor(batch.codec()), destination.timestampType())));
    }

    int entryBytes() {
        return finished.stream()
                .mapToInt(batch -> Frame.entryBytes(batch.bytes().remaining()))
                .sum();
    }

    void appendTo(FrameBuilder frame) {
        finished.forEach(batch -> batch.destination().append(frame, batch.bytes()));
    }
}
