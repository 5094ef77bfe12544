package io.tarry.coordinator.share;

import java.util.Comparator;
import org.apache.kafka.common.Uuid;

/** A partition, identified by topic id as in share requests. */
public record SharePartitionId(Uuid topicId, int index) implements Comparable<SharePartitionId> {
    private static final Comparator<SharePartitionId> ORDER =
            Comparator.comparing(SharePartitionId::topicId).thenComparingInt(SharePartitionId::index);

    /** Being comparable keeps hash map lookups fast even if a client chooses ids with colliding hash codes. */
    @Override
    public int compareTo(SharePartitionId other) {
        return ORDER.compare(this, other);
    }
}
