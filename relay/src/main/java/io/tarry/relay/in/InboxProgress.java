package io.tarry.relay.in;

import io.tarry.relay.kafka.InboxFetcher;
import java.util.List;
import java.util.stream.Stream;

/**
 * Works out the time up to which the inbox has been read: everything that Kafka had acknowledged by then is in the log. It goes by the high
 * watermark and not the last stable offset, because a committed cancel can be hidden behind another producer's open transaction. Thread-safe.
 */
final class InboxProgress {

    static final long NEVER_MS = Long.MIN_VALUE;

    private static final class PartitionProgress {
        long nextOffset;
        long highWatermark;
        long readThroughMs = NEVER_MS;

        // The high watermark that the relay is reading towards, and when it asked for it. Later ones are ignored until
        // this one is reached, or a relay that stays a little behind would never reach any.
        long goalOffset = -1;
        long goalMs;
    }

    private final List<PartitionProgress> partitions;

    InboxProgress(int partitionCount) {
        partitions =
                Stream.generate(PartitionProgress::new).limit(partitionCount).toList();
    }

    /** Notes that the records of a response have committed, up to the offset. */
    synchronized void stored(InboxFetcher.Part fetched, long nextOffset) {
        PartitionProgress partition = partitions.get(fetched.partition());
        partition.nextOffset = nextOffset;
        partition.highWatermark = fetched.highWatermark();
        if (nextOffset >= fetched.highWatermark()) {
            partition.readThroughMs = fetched.askedAtMs();
            partition.goalOffset = -1;
        } else if (nextOffset >= partition.goalOffset) {
            partition.readThroughMs = partition.goalOffset < 0 ? partition.readThroughMs : partition.goalMs;
            partition.goalOffset = fetched.highWatermark();
            partition.goalMs = fetched.askedAtMs();
        }
    }

    /** Returns {@link #NEVER_MS} until every partition has caught up once. */
    synchronized long readThroughMs() {
        return partitions.stream()
                .mapToLong(partition -> partition.readThroughMs)
                .min()
                .orElse(NEVER_MS);
    }

    synchronized long lagOffsets() {
        return partitions.stream()
                .mapToLong(partition -> Math.max(partition.highWatermark - partition.nextOffset, 0))
                .sum();
    }
}
