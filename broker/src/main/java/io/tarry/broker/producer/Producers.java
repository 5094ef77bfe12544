package io.tarry.broker.producer;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The idempotent producers of one partition. A producer is forgotten after a silence, measured by the log's append
 * times, since its own timestamps can be anything. Owned by the writer thread.
 */
public final class Producers {
    private static final class Slot {
        @Nullable
        ProducerHistory appended;

        @Nullable
        ProducerHistory committed;
    }

    private final long expiryMs;
    private final Map<Long, Slot> byId = new HashMap<>(2);

    public Producers(long expiryMs) {
        this.expiryMs = expiryMs;
    }

    /**
     * Notes a batch that is about to be appended, unless it is a retry: then this returns its first copy. An unknown
     * producer may start at any sequence number, as in Kafka, because it may merely have been forgotten.
     *
     * @throws ApiException if the batch is out of order, or of an old epoch
     */
    public ProducerHistory.@Nullable Stored admit(ProducerBatch batch, long baseOffset, long appendTimeMs) {
        Slot slot = slotOf(batch.producerId());
        ProducerHistory history = unlessExpired(slot.appended, appendTimeMs);
        ProducerHistory.Stored firstCopy = history == null ? null : history.check(batch);
        if (firstCopy == null) {
            slot.appended = ProducerHistory.after(history, new ProducerHistory.Stored(batch, baseOffset), appendTimeMs);
        }
        return firstCopy;
    }

    public void committed(ProducerBatch batch, long baseOffset, long appendTimeMs) {
        Slot slot = slotOf(batch.producerId());
        slot.committed = ProducerHistory.after(
                unlessExpired(slot.committed, appendTimeMs),
                new ProducerHistory.Stored(batch, baseOffset),
                appendTimeMs);
    }

    /** Drops what was appended but not committed. */
    public void lead() {
        byId.values().forEach(slot -> slot.appended = slot.committed);
    }

    /** The committed history of each producer that has not expired. */
    public List<ProducerHistory> active(long nowMs) {
        return byId.values().stream()
                .map(slot -> unlessExpired(slot.committed, nowMs))
                .filter(Objects::nonNull)
                .toList();
    }

    /** Also frees the memory of expired producers. */
    public void save(Encoder out, long logTimeMs) {
        byId.values()
                .removeIf(slot -> unlessExpired(slot.appended, logTimeMs) == null
                        && unlessExpired(slot.committed, logTimeMs) == null);
        List<ProducerHistory> active = active(logTimeMs);
        out.putInt(active.size());
        active.forEach(history -> history.write(out));
    }

    public void restore(Decoder in) {
        for (int left = in.getInt(); left > 0; left--) {
            ProducerHistory history = ProducerHistory.read(in);
            slotOf(history.newest().producerId()).committed = history;
        }
    }

    private Slot slotOf(long producerId) {
        return byId.computeIfAbsent(producerId, id -> new Slot());
    }

    private @Nullable ProducerHistory unlessExpired(@Nullable ProducerHistory history, long nowMs) {
        return history != null && nowMs - history.lastAppendMs() < expiryMs ? history : null;
    }
}
