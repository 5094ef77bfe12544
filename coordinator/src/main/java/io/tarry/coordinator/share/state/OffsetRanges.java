package io.tarry.coordinator.share.state;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A set of non-overlapping {@link OffsetRange}s, in offset order. Not thread-safe. */
final class OffsetRanges {
    private final TreeMap<Long, OffsetRange> byFirst = new TreeMap<>();
    private long records;

    /**
     * Adds a range that overlaps no other. It is merged with the preceding range if that is adjacent and has the same
     * state.
     */
    void add(OffsetRange range) {
        Map.Entry<Long, OffsetRange> lower = byFirst.lowerEntry(range.first());
        OffsetRange joined = lower != null && lower.getValue().isContinuedBy(range)
                ? range.between(lower.getKey(), range.end())
                : range;
        byFirst.put(joined.first(), joined);
        records += range.records();
    }

    /**
     * Removes the offsets from {@code first} up to {@code end}, splitting ranges as needed, and returns the removed
     * pieces.
     */
    List<OffsetRange> cut(long first, long end) {
        var pieces = new ArrayList<OffsetRange>();
        for (OffsetRange range; first < end && (range = containingOrAfter(first)) != null && range.first() < end; ) {
            OffsetRange piece = range.between(Math.max(first, range.first()), Math.min(end, range.end()));
            byFirst.remove(range.first());
            if (range.first() < first) {
                byFirst.put(range.first(), range.between(range.first(), first));
            }
            if (range.end() > end) {
                byFirst.put(end, range.between(end, range.end()));
            }
            records -= piece.records();
            pieces.add(piece);
        }
        return pieces;
    }

    /** Returns the range that contains the offset, or else the next range, or null if there is none. */
    @Nullable
    OffsetRange containingOrAfter(long offset) {
        Map.Entry<Long, OffsetRange> entry = byFirst.floorEntry(offset);
        if (entry == null || entry.getValue().end() <= offset) {
            entry = byFirst.higherEntry(offset);
        }
        return entry == null ? null : entry.getValue();
    }

    /** The lowest offset, or {@link Long#MAX_VALUE} if there is none. */
    long firstOffset() {
        return byFirst.isEmpty() ? Long.MAX_VALUE : byFirst.firstKey();
    }

    /** A live view, in offset order. */
    Collection<OffsetRange> all() {
        return byFirst.values();
    }

    int size() {
        return byFirst.size();
    }

    long records() {
        return records;
    }
}
