package io.tarry.broker.config;

import io.tarry.scheduler.header.TopicDelayRules;
import java.util.Optional;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/**
 * The effective values of the topic settings that the broker acts on.
 *
 * @param maxRecordBytes the limit on the decompressed size of one record in a compressed batch
 * @param compression the codec to store records in, or empty to keep the producer's
 * @param flushRecords after how many records an append waits for a flush
 * @param relay null unless the topic is relayed to Kafka
 */
public record TopicPolicy(
        int maxBatchBytes,
        int maxRecordBytes,
        TimestampType timestampType,
        long timestampBeforeMaxMs,
        long timestampAfterMaxMs,
        Optional<Compression> compression,
        CleanupPolicy cleanup,
        long flushRecords,
        boolean takesDeadLetters,
        boolean delayEnabled,
        long defaultDelayMs,
        TopicDelayRules delayRules,
        boolean keysIndexed,
        @Nullable RelayRoute relay) {

    /** The compression in which to store records that the producer sent with this codec. */
    public Compression compressionFor(CompressionType producerCodec) {
        return compression.orElseGet(() -> Compression.of(producerCodec).build());
    }

    /** Whether the topic's {@code compression.type} names this codec. */
    public boolean compressesWith(CompressionType codec) {
        return compression.isPresent() && compression.get().type() == codec;
    }
}
