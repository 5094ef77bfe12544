package io.tarry.coordinator.share;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Runs that do not overlap, in order of offset. Not thread-safe. */
final class Runs {
    private final TreeMap<Long, Run> byFirst = new TreeMap<>();
    private long records;

    /** Adds offsets that are not here yet. They join the run before them if they can. */
    void add(Run run) {
        Map.Entry<Long, Run> lower = byFirst.lowerEntry(run.first());
        Run joined =
                lower != null && lower.getValue().isContinuedBy(run) ? run.between(lower.getKey(), run.end()) : run;
        byFirst.put(joined.first(), joined);
        records += run.records();
    }

    /** Removes what lies in the range, and returns it. */
    List<Run> cut(long first, long end) {
        var pieces = new ArrayList<Run>();
        for (Run run; first < end && (run = reaching(first)) != null && run.first() < end; ) {
            Run piece = run.between(Math.max(first, run.first()), Math.min(end, run.end()));
            byFirst.remove(run.first());
            if (run.first() < first) {
                byFirst.put(run.first(), run.between(run.first(), first));
            }
            if (run.end() > end) {
                byFirst.put(end, run.between(end, run.end()));
            }
            records -= piece.records();
            pieces.add(piece);
        }
        return pieces;
    }

    /** The run that has the offset, or else the next one. */
    @Nullable
    Run reaching(long offset) {
        Map.Entry<Long, Run> entry = byFirst.floorEntry(offset);
        if (entry == null || entry.getValue().end() <= offset) {
            entry = byFirst.higherEntry(offset);
        }
        return entry == null ? null : entry.getValue();
    }

    /** The lowest offset, or {@link Long#MAX_VALUE} if there is none. */
    long firstOffset() {
        return byFirst.isEmpty() ? Long.MAX_VALUE : byFirst.firstKey();
    }

    /** A view. */
    Collection<Run> all() {
        return byFirst.values();
    }

    int size() {
        return byFirst.size();
    }

    long records() {
        return records;
    }
}
