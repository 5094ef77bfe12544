package io.tarry.broker.producer;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.OutOfOrderSequenceException;
import org.jspecify.annotations.Nullable;

/**
 * The idempotent producers of one partition, and their open transactions. A producer expires after a period without
 * writes. That period is measured by the log's append times, because the producer's own timestamps cannot be trusted.
 * Owned by the writer thread.
 */
public final class ProducerStates {
    private record State(ProducerHistory appended, ProducerHistory committed) {}

    /** About the heap that one producer takes in one partition, with five batches and its part of a snapshot. */
    public static final int HEAP_BYTES_EACH = 640;

    private final long expiryMs;
    private final AtomicLong countInAllPartitions;
    private final Map<Long, State> byId = new HashMap<>(2);
    private final OpenTransactions appendedTransactions = new OpenTransactions();
    private final OpenTransactions committedTransactions = new OpenTransactions();

    public ProducerStates(long expiryMs, AtomicLong countInAllPartitions) {
        this.countInAllPartitions = countInAllPartitions;
        this.expiryMs = expiryMs;
    }

    /**
     * Records a batch that is about to be appended, and returns null. If the batch is a retry, returns the stored
     * original instead. As in Kafka, an unknown producer may start at any sequence number, because its state may have
     * expired.
     *
     * @throws ApiException if the batch is out of order, or has an old epoch
     */
    public ProducerHistory.@Nullable Stored admit(ProducerBatch batch, long baseOffset, long appendTimeMs) {
        ProducerHistory history = stateOf(batch.producerId()).appended();
        ProducerHistory.Stored firstCopy = isExpired(history, appendTimeMs) ? null : history.check(batch);
        if (firstCopy == null) {
            add(history, batch, baseOffset, appendTimeMs);
        }
        return firstCopy;
    }

    public void committed(ProducerBatch batch, long baseOffset, long appendTimeMs) {
        add(stateOf(batch.producerId()).committed(), batch, baseOffset, appendTimeMs);
    }

    private void add(ProducerHistory history, ProducerBatch batch, long baseOffset, long appendTimeMs) {
        if (isExpired(history, appendTimeMs)) {
            history.clear();
        }
        history.add(batch, baseOffset, appendTimeMs);
    }

    /**
     * Throws if an unknown producer does not start at sequence number 0. This is for transaction protocol V2, where
     * each transaction has a new epoch, so expired state cannot explain a higher number.
     */
    public void checkStartsEpoch(ProducerBatch batch, long appendTimeMs) {
        State state = byId.get(batch.producerId());
        if (batch.firstSequence() != 0 && (state == null || isExpired(state.appended(), appendTimeMs))) {
            throw new OutOfOrderSequenceException("Producer %d sent sequence number %d where 0 comes first."
                    .formatted(batch.producerId(), batch.firstSequence()));
        }
    }

    public OpenTransactions appendedTransactions() {
        return appendedTransactions;
    }

    public OpenTransactions committedTransactions() {
        return committedTransactions;
    }

    /** Notes a transactional batch or a marker that is being appended. */
    public void appendedInTransaction(ByteBuffer batch, long baseOffset, long appendTimeMs) {
        appendedTransactions.note(batch, 0, baseOffset);
        State state = markedState(batch, 0);
        if (state != null) {
            addMarker(state.appended(), Batch.producerEpoch(batch, 0), appendTimeMs);
        }
    }

    /** Notes a transactional batch or a marker that has committed. */
    public void committedInTransaction(ByteBuffer buffer, int at, long appendTimeMs) {
        committedTransactions.note(buffer, at, Batch.baseOffset(buffer, at));
        State state = markedState(buffer, at);
        if (state != null) {
            addMarker(state.committed(), Batch.producerEpoch(buffer, at), appendTimeMs);
        }
    }

    private @Nullable State markedState(ByteBuffer buffer, int at) {
        return Batch.isControl(buffer, at) ? byId.get(Batch.producerId(buffer, at)) : null;
    }

    private void addMarker(ProducerHistory history, short epoch, long appendTimeMs) {
        if (isExpired(history, appendTimeMs)) {
            history.clear();
        } else {
            history.addMarker(epoch, appendTimeMs);
        }
    }

    /** Resets the appended state to the committed state. */
    public void leadershipBegan() {
        appendedTransactions.copyFrom(committedTransactions);
        byId.values().forEach(state -> state.appended().copyFrom(state.committed()));
    }

    /** The committed history of each producer that has not expired. Each changes with the next write. */
    public List<ProducerHistory> active(long nowMs) {
        return byId.values().stream()
                .map(State::committed)
                .filter(history -> !isExpired(history, nowMs))
                .toList();
    }

    /** Whether {@link #admit} would treat the batch as a retry. */
    public boolean isRetry(ProducerBatch batch, long appendTimeMs) {
        State state = byId.get(batch.producerId());
        return state != null
                && !isExpired(state.appended(), appendTimeMs)
                && state.appended().check(batch) != null;
    }

    /** Whether the partition already has state in memory for this producer, even if that has expired. */
    public boolean knows(long producerId) {
        return byId.containsKey(producerId);
    }

    /** Frees the memory of expired producers. */
    public void forgetExpired(long nowMs) {
        int before = byId.size();
        byId.values().removeIf(state -> isExpired(state.appended(), nowMs) && isExpired(state.committed(), nowMs));
        countInAllPartitions.addAndGet(byId.size() - before);
    }

    public void forgetAll() {
        countInAllPartitions.addAndGet(-byId.size());
        byId.clear();
    }

    public boolean isEmpty() {
        return byId.isEmpty() && appendedTransactions.isEmpty() && committedTransactions.isEmpty();
    }

    public void save(Encoder out, long logTimeMs) {
        List<ProducerHistory> active = active(logTimeMs);
        out.putInt(active.size());
        active.forEach(history -> history.write(out));
        committedTransactions.save(out);
    }

    public void restore(Decoder in) {
        for (int left = in.getInt(); left > 0; left--) {
            ProducerHistory history = ProducerHistory.read(in);
            stateOf(history.newest().producerId()).committed().copyFrom(history);
        }
        committedTransactions.restore(in);
    }

    private State stateOf(long producerId) {
        State state = byId.get(producerId);
        if (state == null) {
            state = new State(new ProducerHistory(producerId), new ProducerHistory(producerId));
            byId.put(producerId, state);
            countInAllPartitions.incrementAndGet();
        }
        return state;
    }

    private boolean isExpired(ProducerHistory history, long nowMs) {
        return history.isExpired(nowMs, expiryMs);
    }
}
