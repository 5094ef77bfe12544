package io.tarry.broker.metadata;

import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The latest changes to shard 0's metadata, kept in memory by its leader. A shard that needs older ones gets an image instead. Thread-safe. */
final class MetadataJournal {
    private static final int MAX_BYTES = 2 << 20;

    private final NavigableMap<Long, MetadataChange> byVersion = new TreeMap<>();
    private long bytes;

    synchronized void add(MetadataChange change) {
        if (!byVersion.isEmpty() && byVersion.lastKey() != change.version() - 1) {
            forgetThrough(Long.MAX_VALUE);
        }
        byVersion.put(change.version(), change);
        bytes += change.maxEntryBytes();
        while (bytes > MAX_BYTES) {
            forgetThrough(byVersion.firstKey());
        }
    }

    synchronized void forgetThrough(long version) {
        while (!byVersion.isEmpty() && byVersion.firstKey() <= version) {
            bytes -= byVersion.pollFirstEntry().getValue().maxEntryBytes();
        }
    }

    /** Returns all changes after a version, or none if the first of them has been forgotten. */
    synchronized List<MetadataChange> after(long version) {
        return byVersion.containsKey(version + 1)
                ? List.copyOf(byVersion.tailMap(version + 1).values())
                : List.of();
    }
}
