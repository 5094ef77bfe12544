package io.tarry.broker.tools;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.store.log.format.Entry;
import io.tarry.store.record.Batch;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;

/**
 * Works out which offsets were in damaged parts of the log. A gap in a partition's offsets counts as lost if the scan
 * passed damage within that gap.
 */
final class LostOffsets {
    /** The offset after a partition's last readable batch, and the number of damaged regions before that batch. */
    private record Seen(long nextOffset, long damages) {
        static final Seen NOTHING = new Seen(0, 0);
    }

    private final Map<Partition, Seen> seen = new HashMap<>();
    private final List<String> lines = new ArrayList<>();
    private final SortedSet<Integer> orphanedTopics = new TreeSet<>();
    private long damages;

    void noteDamage() {
        damages++;
    }

    void noteBatch(Partition partition, Entry batch) {
        noteGap(partition, Batch.baseOffset(batch.buffer(), batch.bodyAt()), lines);
        seen.put(partition, new Seen(Batch.lastOffset(batch.buffer(), batch.bodyAt()) + 1, damages));
    }

    /** Notes an entry for a partition that was created in a damaged part of the log. */
    void noteOrphan(Entry entry) {
        orphanedTopics.add(entry.topic());
    }

    List<String> describe(Collection<Topic> topics) {
        var all = new ArrayList<>(lines);
        topics.forEach(
                topic -> topic.partitions().forEach(partition -> noteGap(partition, partition.endOffset(), all)));
        orphanedTopics.forEach(number ->
                all.add("topic number " + number + ": all offsets of the partitions that were created there"));
        return all;
    }

    private void noteGap(Partition partition, long endOffset, List<String> out) {
        Seen before = seen.getOrDefault(partition, Seen.NOTHING);
        long firstOffset = Math.max(before.nextOffset(), partition.startOffset());
        if (damages > before.damages() && firstOffset < endOffset) {
            String caveat =
                    partition.topic().policy().cleanup().compacts() ? ", as far as compaction had kept them" : "";
            out.add("%s: offsets %d to %d%s".formatted(partition, firstOffset, endOffset - 1, caveat));
        }
    }
}
