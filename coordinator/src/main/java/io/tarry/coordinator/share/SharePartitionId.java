package io.tarry.coordinator.share;

import java.util.Comparator;
import org.apache.kafka.common.Uuid;

/** A partition, as share consumers name it. */
public record SharePartitionId(Uuid topicId, int index) implements Comparable<SharePartitionId> {
    private static final Comparator<SharePartitionId> ORDER =
            Comparator.comparing(SharePartitionId::topicId).thenComparingInt(SharePartitionId::index);

    /** Keeps hash tables quick even if a client chooses colliding ids. */
    @Override
    public int compareTo(SharePartitionId other) {
        return ORDER.compare(this, other);
    }
}
