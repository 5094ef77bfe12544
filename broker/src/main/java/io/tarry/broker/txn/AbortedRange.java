package io.tarry.broker.txn;

import io.tarry.broker.producer.OpenTransactions;
import io.tarry.broker.topic.Partition;
import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The offset range of an aborted transaction in one partition. Its entry is written just before the abort marker, and
 * is indexed by a separate ConsumeQueue for the partition, so aborted transactions take disk space but no heap.
 *
 * <pre>
 * ABORTED  | markerOffset (8) | firstOffset (8) | producerId (8) | stableOffset (8) | checksum (4) |
 * </pre>
 *
 * @param stableOffset the last stable offset after the marker. No later range starts below it, so a search can stop.
 */
public record AbortedRange(long markerOffset, long firstOffset, long producerId, long stableOffset) {
    private static final int BYTES = 4 * Long.BYTES + Integer.BYTES;
    static final int ENTRY_BYTES = Frame.entryBytes(BYTES);

    /** Adds the entry, unless the producer's transaction has no record in the partition. Its marker must come next. */
    static void append(FrameBuilder frame, Partition partition, long producerId) {
        OpenTransactions open = partition.producers().appendedTransactions();
        long firstOffset = open.firstOffsetOf(producerId);
        if (firstOffset >= 0) {
            long markerOffset = partition.appendedEndOffset();
            Encoder body = new Encoder(BYTES)
                    .putLong(markerOffset)
                    .putLong(firstOffset)
                    .putLong(producerId)
                    .putLong(Math.min(open.firstOffsetWithout(producerId), markerOffset + 1));
            frame.add(EntryKind.ABORTED, partition.topic().number(), partition.index(), Checksum.seal(body));
        }
    }

    /**
     * Reads the marker offset without verifying the checksum. That is safe because the field is at a fixed place in the
     * body.
     */
    public static long markerOffsetOf(Entry entry) {
        return entry.buffer().getLong(entry.bodyAt());
    }

    /** Returns null if the body is damaged. */
    static @Nullable AbortedRange read(ByteBuffer body) {
        ByteBuffer in = Checksum.unseal(body);
        return in == null ? null : new AbortedRange(in.getLong(), in.getLong(), in.getLong(), in.getLong());
    }

    boolean covers(long batchProducerId, long offset) {
        return batchProducerId == producerId && offset >= firstOffset && offset < markerOffset;
    }
}
