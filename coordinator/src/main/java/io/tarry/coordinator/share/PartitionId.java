package io.tarry.coordinator.share;

import java.util.Comparator;
import org.apache.kafka.common.Uuid;

/** A partition, as share consumers name it. */
public record PartitionId(Uuid topicId, int index) implements Comparable<PartitionId> {
    private static final Comparator<PartitionId> ORDER =
            Comparator.comparing(PartitionId::topicId).thenComparingInt(PartitionId::index);

    /** Keeps hash tables quick even if a client chooses colliding ids. */
    @Override
    public int compareTo(PartitionId other) {
        return ORDER.compare(this, other);
    }
}
