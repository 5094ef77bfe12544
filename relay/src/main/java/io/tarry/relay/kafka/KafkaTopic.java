package io.tarry.relay.kafka;

import org.apache.kafka.common.Uuid;

/**
 * A topic on Kafka.
 *
 * @param maxBatchBytes its {@code max.message.bytes}, or {@link #MAX_BATCH_BYTES} if that is lower or the relay may not read the topic's settings
 */
public record KafkaTopic(String name, Uuid id, int partitionCount, int maxBatchBytes, boolean isCompacted) {

    /** The largest batch that the relay sends, whatever a topic allows. Hosted clusters allow no more. */
    public static final int MAX_BATCH_BYTES = 8 << 20;
}
