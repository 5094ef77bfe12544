package io.tarry.broker.shards;

import io.tarry.store.testing.Message;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;

/** One transaction of a {@link ShardSimulation}, and what its producer has been told of it. */
final class SpanningTransaction {
    enum Outcome {
        /** No commit has been asked for. */
        ABORTED,
        /** A commit has been asked for, and has not been confirmed. */
        UNKNOWN,
        COMMITTED
    }

    /**
     * One batch of one record.
     *
     * @param cancelledValue the value of the pending record that it cancels, or null
     */
    record Write(TopicPartition partition, Message message, String cancelledValue) {}

    final List<Write> writes;
    Outcome outcome = Outcome.ABORTED;

    SpanningTransaction(List<Write> writes) {
        this.writes = writes;
    }

    /** The values that consumers get if it commits. */
    List<String> values() {
        return writes.stream()
                .filter(write -> write.cancelledValue() == null)
                .map(write -> write.message().value())
                .toList();
    }

    List<String> cancelledValues() {
        return writes.stream()
                .map(Write::cancelledValue)
                .filter(Objects::nonNull)
                .toList();
    }

    @Override
    public String toString() {
        return outcome + " " + values() + ", which cancels " + cancelledValues();
    }
}
