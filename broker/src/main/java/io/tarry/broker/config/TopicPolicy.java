package io.tarry.broker.config;

import java.util.Optional;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;

/**
 * What a topic's settings come to, as far as the broker acts on them.
 *
 * @param maxRecordBytes the limit on one record of a compressed batch, once inflated
 * @param compression the codec to store in, or empty to keep the producer's
 * @param flushRecords after how many records an append waits for the disk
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
        boolean keysIndexed) {

    /** How to store records that their producer sent in this codec. */
    public Compression compressionFor(CompressionType producerCodec) {
        return compression.orElseGet(() -> Compression.of(producerCodec).build());
    }

    /** Whether the topic's settings choose a codec, and it is this one. */
    public boolean compressesWith(CompressionType codec) {
        return compression.isPresent() && compression.get().type() == codec;
    }
}
