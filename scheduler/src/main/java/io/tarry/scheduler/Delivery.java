package io.tarry.scheduler;

import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayedContent;
import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Encoder;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.Frame;
import io.tarry.store.log.FrameBuilder;
import io.tarry.store.record.BatchBuilder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/** Held records on their way to their partitions: packed into batches that keep each partition's order and size limit. */
final class Delivery {
    private record OpenBatch(Destination destination, CompressionType codec, BatchBuilder records) {}

    private record FinishedBatch(Destination destination, ByteBuffer bytes) {}

    private final List<Timer> timers;
    private final long nowMs;
    private final Map<Destination, OpenBatch> open = new LinkedHashMap<>();
    private final List<FinishedBatch> finished = new ArrayList<>();
    /** The batch that took the last record. Records that were sent together are mostly due together. */
    private @Nullable OpenBatch last;

    private final Set<Long> idKeys = new HashSet<>();

    /** Reads the records, which may wait for the disk. */
    Delivery(CommitLog log, Destination.Directory directory, List<Timer> timers, long nowMs)
            throws DamagedFileException {
        this.timers = timers;
        this.nowMs = nowMs;
        var content = new Encoder();
        try (var lease = new Lease()) {
            for (Timer timer : timers) {
                TimerEntry held = TimerEntry.read(log, timer.position(), lease);
                // Either is null only if the record was withdrawn or its topic deleted just now.
                Destination destination = held == null ? null : directory.find(held.topic(), held.partition());
                if (held != null && destination != null) {
                    add(held, destination, content);
                }
            }
        }
        open.values().forEach(this::finish);
        open.clear();
    }

    private void add(TimerEntry held, Destination destination, Encoder content) {
        ByteBuffer id = held.id();
        if (id != null) {
            idKeys.add(Withdrawals.keyOf(held.topic(), id));
        }
        content.truncate(0);
        DelayedContent.writeDelivered(held.record(), held.dueMs(), held.timestamp(), id, content);
        OpenBatch batch = last != null && last.destination().equals(destination) ? last : open.get(destination);
        if (batch == null || batch.codec() != held.codec() || !hasRoom(batch, content.size())) {
            if (batch != null) {
                finish(batch);
            }
            // A first record is always taken: it was accepted before the new headers made it larger.
            batch = new OpenBatch(destination, held.codec(), new BatchBuilder(content.size()));
            open.put(destination, batch);
        }
        last = batch;
        batch.records().add(nowMs, content.backing(), 0, content.size());
    }

    private static boolean hasRoom(OpenBatch batch, int contentBytes) {
        long bytes = (long) batch.records().uncompressedBytes() + BatchBuilder.MAX_RECORD_OVERHEAD + contentBytes;
        return bytes <= batch.destination().maxBatchBytes();
    }

    private void finish(OpenBatch batch) {
        Destination destination = batch.destination();
        ByteBuffer bytes =
                batch.records().build(destination.compressionFor(batch.codec()), destination.timestampType());
        if (bytes.remaining() > batch.records().uncompressedBytes()) {
            bytes = batch.records().build(Compression.NONE, destination.timestampType());
        }
        finished.add(new FinishedBatch(destination, bytes));
    }

    List<Timer> timers() {
        return timers;
    }

    int entryBytes() {
        return finished.stream()
                .mapToInt(batch -> Frame.entryBytes(batch.bytes().remaining()))
                .sum();
    }

    /** Whether a withdrawal with this key may be meant for one of the records. */
    boolean isNamedBy(long key) {
        return key % 2 != 0
                ? idKeys.contains(key)
                : timers.stream().anyMatch(timer -> Withdrawals.keyOf(timer.arrival()) == key);
    }

    void appendTo(FrameBuilder frame) {
        finished.forEach(batch -> batch.destination().append(frame, batch.bytes()));
    }
}
