package io.tarry.it.history;

import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * All that the clients did and saw. Every written value is unique.
 *
 * @param liveReads what {@code read_committed} consumers got while the faults struck
 * @param finalReads all that such a consumer gets in the end
 * @param committedOffsets the processing group's, in the end
 */
record History(
        List<Attempt> attempts,
        List<Read> liveReads,
        List<Read> finalReads,
        Map<TopicPartition, Long> committedOffsets,
        Jobs jobs) {
    /**
     * What a share group did with one topic.
     *
     * @param deadLetters for each, the record that it is about
     */
    record Jobs(String topic, List<Delivery> deliveries, List<Read> deadLetters) {
        static final Jobs NONE = new Jobs("", List.of(), List.of());
    }

    /**
     * A record that a member of the share group received. Ticks number the events, and so put them in order.
     *
     * @param workerStartTick the member had sent no request before this
     * @param confirmedTick when the broker confirmed the acknowledgement, or {@link Long#MAX_VALUE}
     */
    record Delivery(Read job, long workerStartTick, AcknowledgeType answer, long confirmedTick) {}

    enum Outcome {
        COMMITTED,
        /** No commit was asked for. */
        ABORTED,
        /** A commit was asked for, and failed or got no answer. */
        UNKNOWN
    }

    /**
     * One transaction.
     *
     * @param consumed the records whose offsets it commits. It writes at least one value if there are any.
     */
    record Attempt(List<Read> consumed, List<String> written, Outcome outcome) {}

    record Read(TopicPartition partition, long offset, String value) {
        static Read of(ConsumerRecord<String, String> record) {
            return new Read(new TopicPartition(record.topic(), record.partition()), record.offset(), record.value());
        }
    }
}
