package io.tarry.scheduler.release;

import io.tarry.store.log.format.FrameBuilder;
import java.nio.ByteBuffer;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.jspecify.annotations.Nullable;

/** A partition, as release sees it. */
public interface TargetPartition {
    /** The size above which a batch takes no further record. */
    int maxBatchBytes();

    TimestampType timestampType();

    /** How to compress records that their producer sent in this codec. */
    Compression compressionFor(CompressionType producerCodec);

    /** Appends at the next offset, unless the topic has been deleted meanwhile. Called on the writer thread. */
    void append(FrameBuilder frame, ByteBuffer batch);

    /** Finds partitions. */
    interface Lookup {
        /** Returns null if the topic has been deleted. Any thread may call this. */
        @Nullable
        TargetPartition find(int topic, int partition);
    }
}
