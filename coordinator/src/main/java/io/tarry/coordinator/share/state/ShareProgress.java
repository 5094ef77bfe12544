package io.tarry.coordinator.share.state;

import java.util.List;

/**
 * The committed progress of a share group in one partition. Only unfinished records are stored, so a record that backs
 * off for an hour costs one range, however many later records finish. The writer thread changes it; any thread may read
 * it.
 */
public final class ShareProgress {
    /** The start offset of a group that has yet to fetch. */
    public static final long NOT_STARTED = -1;

    /**
     * A summary of the progress.
     *
     * @param startOffset the offset below which all records are finished
     * @param finishedRecords how many records above the start offset are finished too
     */
    public record Summary(long startOffset, long finishedRecords) {
        public static final Summary NONE = new Summary(NOT_STARTED, 0);
    }

    /** The unfinished ranges below {@link #nextOffset}. All other offsets below it are finished. */
    private final OffsetRanges unfinished = new OffsetRanges();

    private long nextOffset;

    public ShareProgress(long startOffset) {
        nextOffset = startOffset;
    }

    synchronized void finishBelow(long offset) {
        unfinished.cut(0, offset);
        nextOffset = Math.max(nextOffset, offset);
    }

    synchronized void set(OffsetRange range) {
        if (range.first() > nextOffset) {
            unfinished.add(OffsetRange.undelivered(nextOffset, range.first()));
        }
        nextOffset = Math.max(nextOffset, range.end());
        unfinished.cut(range.first(), range.end());
        if (range.state() != OffsetRange.State.DONE) {
            unfinished.add(range);
        }
    }

    public synchronized Summary summary() {
        long startOffset = Math.min(unfinished.firstOffset(), nextOffset);
        return new Summary(startOffset, nextOffset - startOffset - unfinished.records());
    }

    synchronized long nextOffset() {
        return nextOffset;
    }

    synchronized List<OffsetRange> unfinished() {
        return List.copyOf(unfinished.all());
    }
}
