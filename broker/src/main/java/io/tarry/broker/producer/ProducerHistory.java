package io.tarry.broker.producer;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.ArrayDeque;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/**
 * A producer's last batches in one partition and one epoch. They are overwritten in place, because with thousands of partitions a new object for
 * each batch would live just long enough for the garbage collector to copy it. Owned by the writer thread.
 */
public final class ProducerHistory {
    /** Stored in place of the base offset if some of the batch's records were timers or cancels, which get no offset in the partition. */
    public static final long DELAYED = -1;

    /** The most batches that a producer may have in flight, and so may retry. */
    private static final int KEPT_BATCHES = 5;

    // These constants give the layout of one batch in the ring.
    private static final int SEQUENCES_AT = 0;
    private static final int BASE_OFFSET_AT = 1;
    private static final int TIMESTAMP_AT = 2;
    private static final int WORDS = 3;

    /** A stored batch and its base offset. */
    public record Stored(ProducerBatch batch, long baseOffset) {}

    private final long producerId;
    private final long[] ring = new long[KEPT_BATCHES * WORDS];
    private int newestAt;
    private int count;
    private short epoch;
    private long lastAppendMs;

    ProducerHistory(long producerId) {
        this.producerId = producerId;
    }

    /** Whether there is no batch, or none that was appended within this time. */
    boolean isExpired(long nowMs, long expiryMs) {
        return count == 0 || nowMs - lastAppendMs >= expiryMs;
    }

    void clear() {
        count = 0;
    }

    /** Adds the newest batch. One with another epoch replaces all earlier ones. */
    void add(ProducerBatch batch, long baseOffset, long appendTimeMs) {
        count = batch.epoch() == epoch ? Math.min(count + 1, KEPT_BATCHES) : 1;
        epoch = batch.epoch();
        lastAppendMs = appendTimeMs;
        newestAt = (newestAt + WORDS) % ring.length;
        ring[newestAt + SEQUENCES_AT] = sequencesOf(batch);
        ring[newestAt + BASE_OFFSET_AT] = baseOffset;
        ring[newestAt + TIMESTAMP_AT] = batch.timestamp();
    }

    private static long sequencesOf(ProducerBatch batch) {
        return (long) batch.firstSequence() << Integer.SIZE | Integer.toUnsignedLong(batch.lastSequence());
    }

    /** Notes a transaction marker. A marker with a higher epoch starts that epoch, with no records in it yet. */
    void addMarker(short markerEpoch, long appendTimeMs) {
        if (markerEpoch > epoch) {
            add(
                    new ProducerBatch(
                            producerId, markerEpoch, RecordBatch.NO_SEQUENCE, RecordBatch.NO_SEQUENCE, appendTimeMs),
                    DELAYED,
                    appendTimeMs);
        }
    }

    void copyFrom(ProducerHistory other) {
        System.arraycopy(other.ring, 0, ring, 0, ring.length);
        newestAt = other.newestAt;
        count = other.count;
        epoch = other.epoch;
        lastAppendMs = other.lastAppendMs;
    }

    /** The history must not be empty. */
    public ProducerBatch newest() {
        return stored(0).batch();
    }

    /** Returns the index in the ring of the batch that has this many newer ones. */
    private int indexOf(int age) {
        return Math.floorMod(newestAt - age * WORDS, ring.length);
    }

    private Stored stored(int age) {
        int at = indexOf(age);
        long sequences = ring[at + SEQUENCES_AT];
        return new Stored(
                new ProducerBatch(
                        producerId, epoch, (int) (sequences >> Integer.SIZE), (int) sequences, ring[at + TIMESTAMP_AT]),
                ring[at + BASE_OFFSET_AT]);
    }

    /** Returns the stored original if the batch is a retry, or null if it is next in sequence. Throws in any other case. The history must not be empty. */
    @Nullable
    Stored check(ProducerBatch batch) {
        if (batch.epoch() < epoch) {
            throw new InvalidProducerEpochException("Producer %d wrote with epoch %d, but has already used epoch %d."
                    .formatted(producerId, batch.epoch(), epoch));
        }
        int expected = 0;
        if (batch.epoch() == epoch) {
            for (int age = 0; age < count; age++) {
                if (ring[indexOf(age) + SEQUENCES_AT] == sequencesOf(batch)) {
                    return stored(age);
                }
            }
            expected = DefaultRecordBatch.incrementSequence((int) ring[newestAt + SEQUENCES_AT], 1);
        }
        if (batch.firstSequence() != expected) {
            throw new OutOfOrderSequenceException("Producer %d sent sequence number %d where %d comes next."
                    .formatted(producerId, batch.firstSequence(), expected));
        }
        return null;
    }

    /** Writes the batches, newest first. */
    void write(Encoder out) {
        out.putLong(lastAppendMs).putByte(count);
        for (int age = 0; age < count; age++) {
            Stored stored = stored(age);
            stored.batch().write(out).putLong(stored.baseOffset());
        }
    }

    static ProducerHistory read(Decoder in) {
        long lastAppendMs = in.getLong();
        var oldestFirst = new ArrayDeque<Stored>();
        for (int left = in.getByte(); left > 0; left--) {
            oldestFirst.addFirst(new Stored(ProducerBatch.read(in), in.getLong()));
        }
        var history = new ProducerHistory(oldestFirst.element().batch().producerId());
        oldestFirst.forEach(stored -> history.add(stored.batch(), stored.baseOffset(), lastAppendMs));
        return history;
    }
}
