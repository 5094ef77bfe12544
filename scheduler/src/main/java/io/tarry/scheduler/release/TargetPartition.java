package io.tarry.scheduler.release;

import io.tarry.scheduler.header.TopicDelayRules;
import io.tarry.store.log.format.FrameBuilder;
import java.nio.ByteBuffer;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/** A partition that records are released to. The broker implements it. */
public interface TargetPartition {
    /** Returns the size above which a batch takes no further record. */
    int maxBatchBytes();

    TimestampType timestampType();

    /** Returns how to compress records that their producer sent in this codec. */
    Compression compressionFor(CompressionType producerCodec);

    /**
     * Appends a batch at the partition's next offset, and returns that offset. Returns -1 if the topic has been deleted meanwhile. Called on the writer
     * thread.
     */
    long append(FrameBuilder frame, ByteBuffer batch);

    /** Finds a partition by its topic's number and its index. */
    interface Lookup extends TopicDelayRules.Lookup {
        /** Returns the partition, or null if its topic has been deleted. Any thread may call this. */
        @Nullable
        TargetPartition find(int topic, int partition);

        /** Returns whether a topic is paused at the end of the log, even if that has not committed. Called on the writer thread. */
        boolean isPausedAsAppended(int topic);
    }
}
