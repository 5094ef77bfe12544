package io.tarry.broker.producer;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.Arrays;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/** A producer's last batches in one partition and one epoch, newest first. Immutable. */
public final class ProducerHistory {
    /**
     * Stored in place of the base offset if some of the batch's records were timers or cancels, which get no offset in
     * the partition.
     */
    public static final long DELAYED = -1;

    /** The most batches that a producer may have in flight, and so may retry. */
    private static final int KEPT_BATCHES = 5;

    /** A stored batch and its base offset. */
    public record Stored(ProducerBatch batch, long baseOffset) {}

    private final Stored[] batches;
    private final long lastAppendMs;

    private ProducerHistory(Stored[] batches, long lastAppendMs) {
        this.batches = batches;
        this.lastAppendMs = lastAppendMs;
    }

    static ProducerHistory after(@Nullable ProducerHistory before, Stored newest, long appendTimeMs) {
        if (before == null || before.newest().epoch() != newest.batch().epoch()) {
            return new ProducerHistory(new Stored[] {newest}, appendTimeMs);
        }
        var batches = new Stored[Math.min(before.batches.length + 1, KEPT_BATCHES)];
        batches[0] = newest;
        System.arraycopy(before.batches, 0, batches, 1, batches.length - 1);
        return new ProducerHistory(batches, appendTimeMs);
    }

    /**
     * Returns the history after a transaction marker. A marker with a higher epoch starts that epoch, with no batches
     * in it yet.
     */
    ProducerHistory afterMarker(short epoch, long appendTimeMs) {
        var none = new ProducerBatch(
                newest().producerId(), epoch, RecordBatch.NO_SEQUENCE, RecordBatch.NO_SEQUENCE, appendTimeMs);
        return epoch > newest().epoch() ? after(null, new Stored(none, DELAYED), appendTimeMs) : this;
    }

    public ProducerBatch newest() {
        return batches[0].batch();
    }

    boolean endsWith(ProducerBatch batch, long baseOffset, long appendTimeMs) {
        return lastAppendMs == appendTimeMs && batches[0].baseOffset() == baseOffset && newest().equals(batch);
    }

    long lastAppendMs() {
        return lastAppendMs;
    }

    /**
     * Returns the stored original if the batch is a retry, or null if it is next in sequence. Throws in any other case.
     */
    @Nullable
    Stored check(ProducerBatch batch) {
        ProducerBatch newest = newest();
        if (batch.epoch() < newest.epoch()) {
            throw new InvalidProducerEpochException("Producer %d wrote with epoch %d, but has already used epoch %d."
                    .formatted(batch.producerId(), batch.epoch(), newest.epoch()));
        }
        int expected = 0;
        if (batch.epoch() == newest.epoch()) {
            for (Stored stored : batches) {
                if (stored.batch().firstSequence() == batch.firstSequence()
                        && stored.batch().lastSequence() == batch.lastSequence()) {
                    return stored;
                }
            }
            expected = DefaultRecordBatch.incrementSequence(newest.lastSequence(), 1);
        }
        if (batch.firstSequence() != expected) {
            throw new OutOfOrderSequenceException("Producer %d sent sequence number %d where %d comes next."
                    .formatted(batch.producerId(), batch.firstSequence(), expected));
        }
        return null;
    }

    void write(Encoder out) {
        out.putLong(lastAppendMs).putByte(batches.length);
        for (Stored stored : batches) {
            stored.batch().write(out).putLong(stored.baseOffset());
        }
    }

    static ProducerHistory read(Decoder in) {
        long lastAppendMs = in.getLong();
        var batches = new Stored[in.getByte()];
        Arrays.setAll(batches, i -> new Stored(ProducerBatch.read(in), in.getLong()));
        return new ProducerHistory(batches, lastAppendMs);
    }
}
