package io.tarry.coordinator.share;

import java.util.List;

/**
 * How far a group has come in a partition, by the committed entries. Only unfinished records are kept, so one that waits
 * for an hour costs one run however many pass it. The writer thread changes it; any thread may read it.
 */
public final class ShareProgress {
    /** The start offset of a group that has yet to fetch. */
    public static final long NOT_STARTED = -1;

    /**
     * A glance at it.
     *
     * @param startOffset all below it are finished
     * @param finishedRecords how many above it are finished too
     */
    public record Summary(long startOffset, long finishedRecords) {
        public static final Summary NONE = new Summary(NOT_STARTED, 0);
    }

    /** Below {@link #nextOffset}, whatever is not here is finished. */
    private final Runs unfinished = new Runs();

    private long nextOffset;

    ShareProgress(long startOffset) {
        nextOffset = startOffset;
    }

    synchronized void finishBelow(long offset) {
        unfinished.cut(0, offset);
        nextOffset = Math.max(nextOffset, offset);
    }

    synchronized void set(Run run) {
        if (run.first() > nextOffset) {
            unfinished.add(Run.undelivered(nextOffset, run.first()));
        }
        nextOffset = Math.max(nextOffset, run.end());
        unfinished.cut(run.first(), run.end());
        if (run.state() != Run.State.DONE) {
            unfinished.add(run);
        }
    }

    synchronized Summary summary() {
        long startOffset = Math.min(unfinished.firstOffset(), nextOffset);
        return new Summary(startOffset, nextOffset - startOffset - unfinished.records());
    }

    synchronized long nextOffset() {
        return nextOffset;
    }

    synchronized List<Run> unfinished() {
        return List.copyOf(unfinished.all());
    }
}
