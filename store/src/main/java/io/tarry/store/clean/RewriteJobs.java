package io.tarry.store.clean;

import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.log.packed.PackedSegment;
import io.tarry.store.queue.ConsumeQueues;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.List;

/**
 * Creates the jobs that change the files of the log and of the queues. Each job must be started as soon as it is
 * created. Owned by the cleaner thread.
 */
public final class RewriteJobs {
    private final CleanableStore store;
    private final CleaningPolicy policy;
    private long sealedEnd;

    RewriteJobs(CleanableStore store, CleaningPolicy policy) {
        this.store = store;
        this.policy = policy;
    }

    /**
     * The position below which the log may be rewritten. Everything below it is committed, lies in sealed segments, and
     * is not retained for another node.
     */
    public long sealedEnd() {
        sealedEnd = Math.max(sealedEnd, startOfSegment(Math.min(store.committedEnd(), store.retainedFrom())));
        return sealedEnd;
    }

    /** Whether {@link #seal} would advance {@link #sealedEnd}. */
    public boolean canSeal() {
        return store.isLeading() && sealedEnd() == startOfSegment(store.committedEnd());
    }

    private long startOfSegment(long position) {
        return position - position % store.log().files().fileBytes();
    }

    /** Returns a job that ends the current segment early. */
    public CleanerJob seal() {
        return CleanerJob.awaiting(store::seal);
    }

    /**
     * Returns a job that replaces adjacent segments below {@link #sealedEnd} with one packed segment. That segment
     * contains their live entries, passed through the filter.
     */
    public CleanerJob rewrite(List<LogSegment> inputs, EntryFilter filter) {
        return new SegmentRewrite(
                store,
                policy,
                filter,
                inputs.stream().map(LogSegment::scan).toList(),
                store.log().packed().draft(inputs));
    }

    /** Like {@link #rewrite} for one segment. If the segment has a keyed file, only that file is rewritten. */
    public CleanerJob rewriteKeyed(LogSegment input, EntryFilter filter) {
        if (input instanceof PackedSegment packed && packed.keyed() != null) {
            return new SegmentRewrite(
                    store,
                    policy,
                    filter,
                    List.of(packed.keyed().scan()),
                    store.log().packed().draftKeyedPart(packed));
        }
        return rewrite(List.of(input), filter);
    }

    /** Returns a job that rewrites these queues, so that their slots match the batches that compaction has changed. */
    public CleanerJob refreshQueues(Collection<QueueId> queues) {
        return new QueueRewrite(store, new ArrayDeque<>(queues));
    }

    /** Returns a job that copies all queues into new files without their dead slots, and deletes the old files. */
    CleanerJob collectQueues() {
        ConsumeQueues queues = store.queues();
        var all = new ArrayDeque<QueueId>();
        return CleanerJob.sequence(
                CleanerJob.awaiting(() -> store.onWriter(() -> all.addAll(queues.beginMove()))),
                new QueueRewrite(store, all),
                CleanerJob.awaiting(() -> store.onWriter(queues::endMove)),
                CleanerJob.awaiting(store::checkpoint),
                CleanerJob.awaiting(queues::awaitCurrentReaders),
                CleanerJob.of(queues::dropAbandonedFiles));
    }
}
