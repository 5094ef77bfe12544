package io.tarry.broker.produce;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.producer.ProducerStates;
import io.tarry.store.env.Clock;
import io.tarry.store.env.Deadline;
import java.time.Duration;
import org.apache.kafka.common.errors.NotEnoughReplicasException;

/**
 * Keeps a producer's first batch in a partition from being overtaken.
 *
 * <p>A producer that a partition does not know may start at any sequence number, as in Kafka, because it may only have been
 * forgotten. But its first batch may also have been refused, or be stuck at a former leader, while later ones arrive here.
 * If those were accepted, every retry of the first would be out of order, and the producer would hang until its delivery
 * time-out. So for a while after such an event, an unknown producer that does not start at 0 is told to retry. Thread-safe.
 */
public final class FirstSequenceGuard {
    /** A little longer than the 30 seconds after which stock clients give up on a request and send its batches again. */
    private static final Duration WINDOW = Duration.ofSeconds(35);

    private final Deadline windowEnd;

    public FirstSequenceGuard(Clock clock) {
        windowEnd = new Deadline(clock);
    }

    /** Notes that some producer's first batch may have failed to arrive. */
    public void writesWereInterrupted() {
        windowEnd.setAfter(WINDOW);
    }

    void check(ProducerStates producers, ProducerBatch batch) {
        if (batch.firstSequence() != 0 && !producers.knows(batch.producerId()) && !windowEnd.hasPassed()) {
            throw new NotEnoughReplicasException(
                    "Producer %d starts at sequence number %d, and its earlier batches may still be on their way. Send them first."
                            .formatted(batch.producerId(), batch.firstSequence()));
        }
    }
}
