package io.tarry.store.sorted;

/**
 * Says when an index should sweep its runs, which means rewriting those that mostly point at entries that cleaning has
 * dropped. That can only be worth doing after cleaning has rewritten a part of the log. The index's own thread owns it.
 */
public final class SweepSchedule {
    private final IndexStorage store;

    /** How many rewrites the log had had when the runs were last looked at. */
    private long sweptRewrites = -1;

    private boolean due;

    public SweepSchedule(IndexStorage store) {
        this.store = store;
    }

    /** Makes a sweep due, unless the log is as it was at the last one. */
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
            var unused = store.checkpoint(); // On a quiet broker, no other checkpoint would come to delete those files.
        }
    }
}
