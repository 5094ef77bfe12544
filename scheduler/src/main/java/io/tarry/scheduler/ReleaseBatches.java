package io.tarry.scheduler;

import io.tarry.scheduler.header.DelayedContent;
import io.tarry.store.codec.Encoder;
import io.tarry.store.record.BatchBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.CompressionType;

/** Packs the records of one step into batches, keeping each partition's order and size limit. */
final class ReleaseBatches {
    /** A finished batch. */
    record Delivery(Destination destination, ByteBuffer batch) {}

    private record OpenBatch(Destination destination, CompressionType codec, BatchBuilder records) {}

    private final Destination.Directory directory;
    private final long nowMs;
    private final Map<Destination, OpenBatch> open = new LinkedHashMap<>();
    private final List<Delivery> finished = new ArrayList<>();
    private final Encoder content = new Encoder();

    ReleaseBatches(Destination.Directory directory, long nowMs) {
        this.directory = directory;
        this.nowMs = nowMs;
    }

    void add(TimerEntry held, long dueMs) {
        Destination destination = directory.find(held.topic(), held.partition());
        if (destination == null) {
            return;
        }
        content.truncate(0);
        DelayedContent.writeDelivered(held.record(), dueMs, held.timestamp(), content);

        OpenBatch batch = open.get(destination);
        if (batch == null || batch.codec() != held.codec() || !hasRoom(batch)) {
            if (batch != null) {
                finish(batch);
            }
            // A first record is always taken: it was accepted before the new headers made it larger.
            batch = new OpenBatch(destination, held.codec(), new BatchBuilder(content.size()));
            open.put(destination, batch);
        }
        batch.records().add(nowMs, content.backing(), 0, content.size());
    }

    private boolean hasRoom(OpenBatch batch) {
        long bytes = (long) batch.records().uncompressedBytes() + BatchBuilder.MAX_RECORD_OVERHEAD + content.size();
        return bytes <= batch.destination().maxBatchBytes();
    }

    List<Delivery> finish() {
        open.values().forEach(this::finish);
        return finished;
    }

    private void finish(OpenBatch batch) {
        Destination destination = batch.destination();
        ByteBuffer bytes =
                batch.records().build(destination.compressionFor(batch.codec()), destination.timestampType());
        if (bytes.remaining() > batch.records().uncompressedBytes()) {
            bytes = batch.records().build(Compression.NONE, destination.timestampType());
        }
        finished.add(new Delivery(destination, bytes));
    }
}
