package io.tarry.broker.txn;

import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.memory.StateBudget;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.ProducerFencedException;

/**
 * One InitProducerId request for a transactional id. It aborts the id's open transaction, and fences the previous
 * producer. Runs on the writer thread.
 *
 * @param current the producer's current identity if it only wants a new epoch, and otherwise
 *     {@link ProducerIdentity#NONE}
 */
record InitProducerOperation(
        MarkerWriter markers, int maxIds, StateBudget budget, String id, int timeoutMs, ProducerIdentity current) {
    /** Returns the id's new state. If that {@linkplain TransactionMetadata#isEnding is ending}, the request has to be repeated once it has ended. */
    TransactionMetadata decide(FrameBuilder frame) {
        TransactionMetadata known = markers.log().appended().find(id);
        if (known != null && known.isEnding()) {
            return known;
        }
        TransactionMetadata next = known == null ? create(frame) : takeOver(frame, known);
        if (known != null && !next.isEnding()) {
            next = next.initialised(timeoutMs, frame.appendTimeMs());
        }
        markers.log().put(frame, next);
        frame.requireFlush();
        return next;
    }

    private TransactionMetadata create(FrameBuilder frame) {
        if (markers.log().appended().all().size() >= maxIds) {
            throw new PolicyViolationException(
                    "The broker has its max.transactional.ids of %d. Reuse ids, shorten transactional.id.expiration.ms, or raise that limit."
                            .formatted(maxIds));
        }
        budget.require(StateBudget.Kind.TRANSACTIONS, TransactionTable.heapBytes(id));
        return TransactionMetadata.first(id, markers.producerIds().take(frame), timeoutMs, frame.appendTimeMs());
    }

    private TransactionMetadata takeOver(FrameBuilder frame, TransactionMetadata known) {
        if (!current.equals(ProducerIdentity.NONE) && !current.equals(known.producer())) {
            if (current.equals(known.predecessor())) {
                return known; // This is a retry: the producer already has its new epoch, but missed the response.
            }
            throw new ProducerFencedException("Another producer has taken the transactional id.");
        }
        TransactionMetadata closed =
                known.isOpen() ? markers.end(frame, known, /* commit= */ false, /* newEpoch= */ true) : known;
        if (closed.isEnding()) {
            return closed;
        }
        ProducerIdentity next = markers.successor(frame, closed.producer());
        // Epoch bumps between transactions are not flushed. After a power cut, an old producer may therefore have a
        // higher epoch than the log does, and only a new producer id is sure to fence it.
        if (current.equals(ProducerIdentity.NONE)
                && markers.log().isInherited(id)
                && next.id() == known.producer().id()) {
            next = new ProducerIdentity(markers.producerIds().take(frame), next.epoch());
        }
        return closed.ownedBy(next, current);
    }
}
