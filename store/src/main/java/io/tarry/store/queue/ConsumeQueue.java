package io.tarry.store.queue;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.file.MappedFile;
import io.tarry.store.log.Entry;
import io.tarry.store.log.Frame;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.LongPredicate;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * One partition's index: a slot for each batch, in offset order. The writer thread adds slots; any thread may read those
 * below {@link #slotCount}.
 *
 * <pre>
 * slot   0          8            16           24             32      36
 *        | position | lastOffset | totalBytes | maxTimestamp | bytes | leaderEpoch |
 * </pre>
 *
 * {@code totalBytes} and {@code maxTimestamp} cover this batch and all before it. So neither ever falls, and the slots
 * can be searched by offset, size, time or epoch.
 *
 * <p>Slots lie in chunks of files that all queues share. Chunks double from 4 slots to 1,024, so that a quiet partition
 * costs 160 bytes and a busy one few chunks.
 */
public final class ConsumeQueue {
    static final int SLOT_BYTES = 40;

    private static final int POSITION_AT = 0;
    private static final int LAST_OFFSET_AT = 8;
    private static final int TOTAL_BYTES_AT = 16;
    private static final int MAX_TIMESTAMP_AT = 24;
    private static final int BYTES_AT = 32;
    private static final int LEADER_EPOCH_AT = 36;

    private static final int FIRST_CHUNK_SLOTS = 4;
    private static final int DOUBLINGS = 8;
    private static final int FULL_CHUNK_SLOTS = FIRST_CHUNK_SLOTS << DOUBLINGS;
    private static final int SLOTS_BEFORE_FULL_CHUNKS = FULL_CHUNK_SLOTS - FIRST_CHUNK_SLOTS;

    private final ChunkFiles files;
    private volatile long[] chunkPositions = new long[1];
    private volatile long slotCount; // Set last, so that readers never see half a slot.
    private volatile RecentMark recent = RecentMark.NONE;

    // The last slot's running values, so that adding a slot reads no page.
    private long totalBytes;
    private long maxTimestamp = RecordBatch.NO_TIMESTAMP;

    ConsumeQueue(ChunkFiles files) {
        this.files = files;
    }

    void add(Entry entry, long baseOffset, long lastOffset, long timestamp) throws IOException {
        long slot = slotCount;
        int chunk = chunkOf(slot);
        if (slot == firstSlotOf(chunk)) {
            long[] positions =
                    chunk < chunkPositions.length ? chunkPositions : Arrays.copyOf(chunkPositions, chunk * 2);
            positions[chunk] = files.take((FIRST_CHUNK_SLOTS << Math.min(chunk, DOUBLINGS)) * SLOT_BYTES);
            chunkPositions = positions;
        }
        totalBytes += entry.bodyBytes();
        maxTimestamp = Math.max(maxTimestamp, timestamp);
        long address = addressOf(slot);
        MappedFile file = files.fileAt(address);
        int at = file.indexOf(address);
        file.buffer()
                .putLong(at + POSITION_AT, entry.bodyPosition())
                .putLong(at + LAST_OFFSET_AT, lastOffset)
                .putLong(at + TOTAL_BYTES_AT, totalBytes)
                .putLong(at + MAX_TIMESTAMP_AT, maxTimestamp)
                .putInt(at + BYTES_AT, entry.bodyBytes())
                .putInt(at + LEADER_EPOCH_AT, Frame.leaderEpoch(entry.term()));
        if (recent.isDueForRenewal(entry)) {
            recent = recent.renewedAt(entry, baseOffset);
        }
        slotCount = slot + 1;
    }

    public long slotCount() {
        return slotCount;
    }

    /**
     * Whether everything from this offset on was written so lately that it can be taken to be in memory, in the log and
     * in this queue. Touches no file.
     */
    public boolean isRecent(long offset, long logEnd, long nowMs) {
        return recent.covers(offset, logEnd, nowMs);
    }

    public long position(long slot) {
        return longAt(slot, POSITION_AT);
    }

    public int bytes(long slot) {
        return intAt(slot, BYTES_AT);
    }

    public long lastOffset(long slot) {
        return longAt(slot, LAST_OFFSET_AT);
    }

    /** The largest timestamp in this slot's batch and all before it. */
    public long maxTimestamp(long slot) {
        return longAt(slot, MAX_TIMESTAMP_AT);
    }

    public int leaderEpoch(long slot) {
        return intAt(slot, LEADER_EPOCH_AT);
    }

    /** The size of the batches in a range of slots. */
    public long bytesBetween(long fromSlot, long endSlot) {
        return fromSlot >= endSlot
                ? 0
                : longAt(endSlot - 1, TOTAL_BYTES_AT) - longAt(fromSlot, TOTAL_BYTES_AT) + bytes(fromSlot);
    }

    /** The first slot whose batch reaches the offset, or {@code endSlot} if none does. */
    public long slotOfOffset(long offset, long endSlot) {
        return firstSlot(endSlot, slot -> lastOffset(slot) >= offset);
    }

    /** The first slot whose batch has a timestamp at or after this one, or {@code endSlot}. */
    public long slotOfTime(long timestamp, long endSlot) {
        return firstSlot(endSlot, slot -> maxTimestamp(slot) >= timestamp);
    }

    /** The first slot that was written in a later epoch than this one, or {@code endSlot}. */
    public long slotAfterEpoch(int leaderEpoch, long endSlot) {
        return firstSlot(endSlot, slot -> leaderEpoch(slot) > leaderEpoch);
    }

    /** Gallops back from the end before it bisects, so a search near the end stays in the newest pages. */
    private static long firstSlot(long endSlot, LongPredicate holdsFromHereOn) {
        long high = endSlot;
        long low = endSlot - 1;
        for (long stride = 1; low >= 0 && holdsFromHereOn.test(low); stride *= 2) {
            high = low;
            low = Math.max(low - stride, -1);
        }
        while (high - low > 1) {
            long middle = (low + high) >>> 1;
            if (holdsFromHereOn.test(middle)) {
                high = middle;
            } else {
                low = middle;
            }
        }
        return high;
    }

    private long longAt(long slot, int field) {
        long address = addressOf(slot);
        MappedFile file = files.fileAt(address);
        return file.buffer().getLong(file.indexOf(address) + field);
    }

    private int intAt(long slot, int field) {
        long address = addressOf(slot);
        MappedFile file = files.fileAt(address);
        return file.buffer().getInt(file.indexOf(address) + field);
    }

    private long addressOf(long slot) {
        int chunk = chunkOf(slot);
        return chunkPositions[chunk] + (slot - firstSlotOf(chunk)) * SLOT_BYTES;
    }

    private static int chunkOf(long slot) {
        return slot < SLOTS_BEFORE_FULL_CHUNKS
                ? Long.SIZE - 1 - Long.numberOfLeadingZeros(slot / FIRST_CHUNK_SLOTS + 1)
                : DOUBLINGS + (int) ((slot - SLOTS_BEFORE_FULL_CHUNKS) / FULL_CHUNK_SLOTS);
    }

    private static long firstSlotOf(int chunk) {
        return chunk < DOUBLINGS
                ? FIRST_CHUNK_SLOTS * ((1L << chunk) - 1)
                : SLOTS_BEFORE_FULL_CHUNKS + (long) (chunk - DOUBLINGS) * FULL_CHUNK_SLOTS;
    }

    private int chunkCount() {
        return slotCount == 0 ? 0 : chunkOf(slotCount - 1) + 1;
    }

    void save(Encoder out) {
        out.putLong(slotCount).putLong(totalBytes).putLong(maxTimestamp);
        Arrays.stream(chunkPositions, 0, chunkCount()).forEach(out::putLong);
    }

    void restore(Decoder in) {
        slotCount = in.getLong();
        totalBytes = in.getLong();
        maxTimestamp = in.getLong();
        var positions = new long[Math.max(chunkCount(), 1)];
        for (int chunk = 0; chunk < chunkCount(); chunk++) {
            positions[chunk] = in.getLong();
        }
        chunkPositions = positions;
    }
}
