package io.tarry.store.clean;

import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.log.packed.PackedSegment;
import io.tarry.store.queue.ConsumeQueues;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.List;

/** Makes the jobs that change the log's files. Owned by the cleaner's thread; each job must be started at once. */
public final class RewriteJobs {
    private final CleanableStore store;
    private final CleaningPolicy policy;
    private long sealedEnd;

    RewriteJobs(CleanableStore store, CleaningPolicy policy) {
        this.store = store;
        this.policy = policy;
    }

    /**
     * Everything below this position is committed, in sealed segments and not owed to another node, and so can be
     * rewritten.
     */
    public long sealedEnd() {
        sealedEnd = Math.max(sealedEnd, startOfSegment(Math.min(store.committedEnd(), store.retainedFrom())));
        return sealedEnd;
    }

    /** Whether {@link #seal} would move the {@link #sealedEnd}. */
    public boolean canSeal() {
        return store.isLeading() && sealedEnd() == startOfSegment(store.committedEnd());
    }

    private long startOfSegment(long position) {
        return position - position % store.log().files().fileBytes();
    }

    /** Ends the current segment early. */
    public CleanerJob seal() {
        return CleanerJob.awaiting(store::seal);
    }

    /** Replaces neighbouring stretches below {@link #sealedEnd} with one that has their live entries, filtered. */
    public CleanerJob rewrite(List<LogSegment> inputs, EntryFilter filter) {
        return new SegmentRewrite(
                store,
                policy,
                filter,
                inputs.stream().map(LogSegment::scan).toList(),
                store.log().packed().draft(inputs));
    }

    /** The same for one stretch, leaving all but its keyed file alone if it has one. */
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

    /** Brings queues up to date with what compaction has changed. */
    public CleanerJob refreshQueues(Collection<QueueId> queues) {
        return new QueueRewrite(store, new ArrayDeque<>(queues));
    }

    /** Copies all queues into new files, and deletes the old ones. */
    CleanerJob collectQueues() {
        ConsumeQueues queues = store.queues();
        var all = new ArrayDeque<QueueId>();
        return CleanerJob.sequence(
                CleanerJob.awaiting(() -> store.onWriter(() -> all.addAll(queues.beginMove()))),
                new QueueRewrite(store, all),
                CleanerJob.awaiting(() -> store.onWriter(queues::endMove)),
                CleanerJob.awaiting(store::checkpoint),
                CleanerJob.awaiting(queues::earlierReaders),
                CleanerJob.of(queues::dropAbandonedFiles));
    }
}
