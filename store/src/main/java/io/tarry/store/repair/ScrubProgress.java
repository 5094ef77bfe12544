package io.tarry.store.repair;

import java.util.NavigableSet;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.LongAdder;

/**
 * What the {@link LogScrubber} has done and found. It belongs to the process, so that a node which opens its log again
 * neither starts the scrub from the beginning nor forgets known damage. Any thread may read the counters.
 */
public final class ScrubProgress {
    /** The start of each segment that is damaged, or that a reader has reported as damaged. */
    final NavigableSet<Long> suspects = new ConcurrentSkipListSet<>();

    final LongAdder scrubbedBytes = new LongAdder();
    final LongAdder repairedFrames = new LongAdder();

    /** The start of the next segment that the current pass will check. */
    long position;

    public long scrubbedBytes() {
        return scrubbedBytes.sum();
    }

    public long repairedFrames() {
        return repairedFrames.sum();
    }

    /** Returns how many segments are known or reported to be damaged, and have not been repaired yet. */
    public int damagedSegments() {
        return suspects.size();
    }

    /** Forgets the damage, because the log has been deleted. The scrubber must not be running. */
    public void forgetLog() {
        suspects.clear();
        position = 0;
    }
}
