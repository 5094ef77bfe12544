package io.tarry.store.sorted;

/**
 * Decides when an index should sweep, which means rewriting the runs that mostly point at entries that cleaning has
 * dropped. A sweep is worthwhile only after cleaning has rewritten a part of the log. The index's own thread owns the
 * schedule.
 */
public final class SweepSchedule {
    private final IndexStorage store;

    /** The log's count of rewrites when the runs were last examined. */
    private long sweptRewrites = -1;

    private boolean due;

    public SweepSchedule(IndexStorage store) {
        this.store = store;
    }

    /** Makes a sweep due, unless no part of the log has been rewritten since the last sweep. */
    public void request() {
        due |= store.log().packed().rewrites() != sweptRewrites;
    }

    public boolean isDue() {
        return due;
    }

    /** Called just before the index looks for a run to sweep. */
    public void beginSearch() {
        sweptRewrites = store.log().packed().rewrites();
    }

    /** Called when the index has found nothing more to sweep. */
    public void finish(RunSet<?> runs) {
        due = false;
        if (runs.hasRetiredFiles()) {
            // On a quiet broker, the retired files would otherwise wait indefinitely for a checkpoint to delete them.
            var unused = store.checkpoint();
        }
    }
}
