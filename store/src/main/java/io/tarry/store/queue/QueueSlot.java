package io.tarry.store.queue;

import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.Frame;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;

/**
 * One item of a ConsumeQueue, which points at one batch or other queued entry.
 *
 * <pre>
 * 0          8            16           24             32             40                44      48            52       56
 * | position | lastOffset | totalBytes | maxTimestamp | appendTimeMs | lastOffsetDelta | bytes | leaderEpoch | parity |
 * </pre>
 *
 * In a queue, {@code totalBytes}, {@code maxTimestamp} and {@code appendTimeMs} are cumulative over this batch and all
 * earlier ones. They never decrease, so the slots can be binary-searched by offset, size, time or epoch. The parity is
 * the XOR of all the other 32-bit words, inverted.
 */
record QueueSlot(
        long position,
        long baseOffset,
        long lastOffset,
        long maxTimestamp,
        long appendTimeMs,
        int bytes,
        int leaderEpoch) {
    static final int BYTES = 56;
    static final int POSITION_AT = 0;
    static final int LAST_OFFSET_AT = 8;
    static final int TOTAL_BYTES_AT = 16;
    static final int MAX_TIMESTAMP_AT = 24;
    static final int APPEND_TIME_AT = 32;
    static final int LAST_OFFSET_DELTA_AT = 40;
    static final int BYTES_AT = 44;
    static final int LEADER_EPOCH_AT = 48;
    private static final int PARITY_AT = 52;

    /**
     * Returns the slot for an entry, which must be of a queued kind. The body of every such entry starts with its
     * offset.
     */
    static QueueSlot of(Entry entry) {
        ByteBuffer buffer = entry.buffer();
        int at = entry.bodyAt();
        boolean batch = entry.kind() == EntryKind.BATCH;
        return new QueueSlot(
                entry.bodyPosition(),
                Batch.baseOffset(buffer, at),
                batch ? Batch.lastOffset(buffer, at) : Batch.baseOffset(buffer, at),
                batch ? Batch.maxTimestamp(buffer, at) : entry.appendTimeMs(),
                entry.appendTimeMs(),
                entry.bodyBytes(),
                Frame.leaderEpoch(entry.term()));
    }

    static QueueSlot read(ByteBuffer buffer, int at) {
        long lastOffset = buffer.getLong(at + LAST_OFFSET_AT);
        return new QueueSlot(
                buffer.getLong(at + POSITION_AT),
                lastOffset - buffer.getInt(at + LAST_OFFSET_DELTA_AT),
                lastOffset,
                buffer.getLong(at + MAX_TIMESTAMP_AT),
                buffer.getLong(at + APPEND_TIME_AT),
                buffer.getInt(at + BYTES_AT),
                buffer.getInt(at + LEADER_EPOCH_AT));
    }

    /** Writes the slot with the queue's cumulative size, timestamp and append time. */
    void write(ByteBuffer buffer, int at, long totalBytes, long runningTimestamp, long runningAppendTimeMs) {
        int lastOffsetDelta = (int) (lastOffset - baseOffset);
        long longs = position ^ lastOffset ^ totalBytes ^ runningTimestamp ^ runningAppendTimeMs;
        buffer.putLong(at + POSITION_AT, position)
                .putLong(at + LAST_OFFSET_AT, lastOffset)
                .putLong(at + TOTAL_BYTES_AT, totalBytes)
                .putLong(at + MAX_TIMESTAMP_AT, runningTimestamp)
                .putLong(at + APPEND_TIME_AT, runningAppendTimeMs)
                .putInt(at + LAST_OFFSET_DELTA_AT, lastOffsetDelta)
                .putInt(at + BYTES_AT, bytes)
                .putInt(at + LEADER_EPOCH_AT, leaderEpoch)
                .putInt(at + PARITY_AT, ~(Long.hashCode(longs) ^ lastOffsetDelta ^ bytes ^ leaderEpoch));
    }

    static boolean isIntact(ByteBuffer buffer, int at) {
        long longs = 0;
        for (int word = 0; word < BYTES; word += Long.BYTES) {
            longs ^= buffer.getLong(at + word);
        }
        return Long.hashCode(longs) == ~0;
    }
}
