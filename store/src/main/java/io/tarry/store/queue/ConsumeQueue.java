package io.tarry.store.queue;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.format.Entry;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.LongPredicate;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/**
 * The index of one partition, with a {@link QueueSlot} for each batch in offset order. The writer thread adds slots,
 * and any thread may read those below {@link #slotCount}. The slots of batches that cleaning has dropped remain until
 * the queue is next copied.
 *
 * <p>Slots are stored in chunks, in files that all queues share. The chunk size doubles from 4 slots up to 1,024, so
 * that a quiet partition takes only 224 bytes and a busy one needs few chunks.
 */
public final class ConsumeQueue {
    private static final int FIRST_CHUNK_SLOTS = 4;
    private static final int DOUBLINGS = 8;
    private static final int FULL_CHUNK_SLOTS = FIRST_CHUNK_SLOTS << DOUBLINGS;
    private static final int SLOTS_BEFORE_FULL_CHUNKS = FULL_CHUNK_SLOTS - FIRST_CHUNK_SLOTS;

    private final ChunkFiles files;
    private volatile long[] chunkPositions = new long[1];
    private volatile long slotCount; // Set last, so that readers never see half a slot.
    private volatile RecentOffsets recent = RecentOffsets.NONE;
    private volatile @Nullable VerifiedSlots verified;

    // The cumulative values of the last slot, cached so that adding a slot does not read from the file.
    private long totalBytes;
    private long maxTimestamp = RecordBatch.NO_TIMESTAMP;
    private long appendTimeMs;

    ConsumeQueue(ChunkFiles files) {
        this.files = files;
    }

    void add(Entry entry) throws IOException {
        QueueSlot added = QueueSlot.of(entry);
        if (recent.isDueForRenewal(entry)) {
            recent = recent.renewedAt(entry, added.baseOffset());
        }
        add(added);
    }

    void inheritRecentMark(ConsumeQueue original) {
        recent = original.recent;
    }

    void add(QueueSlot added) throws IOException {
        long slot = slotCount;
        int chunk = chunkOf(slot);
        if (slot == firstSlotOf(chunk)) {
            long[] positions =
                    chunk < chunkPositions.length ? chunkPositions : Arrays.copyOf(chunkPositions, chunk * 2);
            positions[chunk] = files.take((FIRST_CHUNK_SLOTS << Math.min(chunk, DOUBLINGS)) * QueueSlot.BYTES);
            chunkPositions = positions;
        }
        totalBytes += added.bytes();
        maxTimestamp = Math.max(maxTimestamp, added.maxTimestamp());
        appendTimeMs = Math.max(appendTimeMs, added.appendTimeMs());
        long address = addressOf(slot);
        MappedFile file = files.fileAt(address);
        added.write(file.buffer(), file.indexOf(address), totalBytes, maxTimestamp, appendTimeMs);
        slotCount = slot + 1;
    }

    public long slotCount() {
        return slotCount;
    }

    /**
     * Whether everything from this offset on was written so recently that its log pages and its slots can be assumed to
     * be in memory. This method touches no file.
     */
    public boolean isRecent(long offset, CommitLog log, long nowMs) {
        return recent.covers(offset, log, nowMs);
    }

    /** It is made on first use, because most queues are only ever read near their end. */
    public VerifiedSlots verified() {
        VerifiedSlots known = verified;
        if (known == null) {
            known = new VerifiedSlots(this);
            verified = known;
        }
        return known;
    }

    /** Throws if the slot's parity is wrong. The getters and searches do not verify the slots that they read. */
    public void check(long slot) throws DamagedFileException {
        long address = addressOf(slot);
        MappedFile file = files.fileAt(address);
        if (!QueueSlot.isIntact(file.buffer(), file.indexOf(address))) {
            throw new DamagedFileException(file.path(), "is damaged at byte " + file.indexOf(address));
        }
    }

    /**
     * Verifies the two slots that a search ended between, and returns {@code foundSlot}. If a damaged slot misled the
     * search, it is one of those two.
     */
    public long checked(long foundSlot, long endSlot) throws DamagedFileException {
        for (long slot = Math.max(foundSlot - 1, 0); slot <= foundSlot && slot < endSlot; slot++) {
            check(slot);
        }
        return foundSlot;
    }

    QueueSlot slot(long slot) throws DamagedFileException {
        check(slot);
        long address = addressOf(slot);
        MappedFile file = files.fileAt(address);
        return QueueSlot.read(file.buffer(), file.indexOf(address));
    }

    public long baseOffset(long slot) {
        return lastOffset(slot) - intAt(slot, QueueSlot.LAST_OFFSET_DELTA_AT);
    }

    /** The latest time at which this slot's batch or any before it was appended. */
    public long appendTimeMs(long slot) {
        return longAt(slot, QueueSlot.APPEND_TIME_AT);
    }

    public long position(long slot) {
        return longAt(slot, QueueSlot.POSITION_AT);
    }

    public int bytes(long slot) {
        return intAt(slot, QueueSlot.BYTES_AT);
    }

    public long lastOffset(long slot) {
        return longAt(slot, QueueSlot.LAST_OFFSET_AT);
    }

    /** The largest timestamp in this slot's batch and all before it. */
    public long maxTimestamp(long slot) {
        return longAt(slot, QueueSlot.MAX_TIMESTAMP_AT);
    }

    public int leaderEpoch(long slot) {
        return intAt(slot, QueueSlot.LEADER_EPOCH_AT);
    }

    /** The size of the batches in a range of slots. */
    public long bytesBetween(long fromSlot, long endSlot) {
        return fromSlot >= endSlot
                ? 0
                : longAt(endSlot - 1, QueueSlot.TOTAL_BYTES_AT)
                        - longAt(fromSlot, QueueSlot.TOTAL_BYTES_AT)
                        + bytes(fromSlot);
    }

    /** The first slot whose last offset is at or after this offset, or {@code endSlot} if there is none. */
    public long slotOfOffset(long offset, long endSlot) {
        return firstSlot(endSlot, slot -> lastOffset(slot) >= offset);
    }

    /** The first slot whose batch has a timestamp at or after this one, or {@code endSlot}. */
    public long slotOfTime(long timestamp, long endSlot) {
        return firstSlot(endSlot, slot -> maxTimestamp(slot) >= timestamp);
    }

    /** The first slot that was appended after this time, or {@code endSlot}. */
    public long slotAppendedAfter(long timeMs, long endSlot) {
        return firstSlot(endSlot, slot -> appendTimeMs(slot) > timeMs);
    }

    /** The first slot at or after a position of the log, or {@code endSlot}. */
    public long slotOfPosition(long position, long endSlot) {
        return firstSlot(endSlot, slot -> position(slot) >= position);
    }

    /**
     * The last slot such that the batches from it up to {@code endSlot} add up to at least this size, or 0 if there is
     * none.
     */
    public long slotKeeping(long bytes, long endSlot) {
        long keptFrom = longAt(endSlot - 1, QueueSlot.TOTAL_BYTES_AT) - bytes;
        return firstSlot(endSlot, slot -> longAt(slot, QueueSlot.TOTAL_BYTES_AT) > keptFrom);
    }

    /** The first slot that was written in a later epoch than this one, or {@code endSlot}. */
    public long slotAfterEpoch(int leaderEpoch, long endSlot) {
        return firstSlot(endSlot, slot -> leaderEpoch(slot) > leaderEpoch);
    }

    /**
     * Returns the first slot for which the predicate is true. It takes doubling steps back from the end and then does a
     * binary search, so a search near the end touches only the newest pages.
     */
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
        return chunkPositions[chunk] + (slot - firstSlotOf(chunk)) * QueueSlot.BYTES;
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
        out.putLong(slotCount).putLong(totalBytes).putLong(maxTimestamp).putLong(appendTimeMs);
        Arrays.stream(chunkPositions, 0, chunkCount()).forEach(out::putLong);
    }

    void restore(Decoder in) {
        slotCount = in.getLong();
        totalBytes = in.getLong();
        maxTimestamp = in.getLong();
        appendTimeMs = in.getLong();
        var positions = new long[Math.max(chunkCount(), 1)];
        for (int chunk = 0; chunk < chunkCount(); chunk++) {
            positions[chunk] = in.getLong();
        }
        chunkPositions = positions;
    }
}
