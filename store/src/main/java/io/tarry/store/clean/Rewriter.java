package io.tarry.store.clean;

import io.tarry.store.log.PackedStretch;
import io.tarry.store.log.Stretch;
import io.tarry.store.queue.ConsumeQueues;
import io.tarry.store.queue.QueueId;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.List;

/** Makes the jobs that change the log's files. Owned by the cleaner's thread; each job must be started at once. */
public final class Rewriter {
    private final CleanableStore store;
    private final CleaningPolicy policy;
    private long sealedEnd;

    Rewriter(CleanableStore store, CleaningPolicy policy) {
        this.store = store;
        this.policy = policy;
    }

    /** Everything below this position is committed, in sealed segments and not owed to another node, and so can be rewritten. */
    public long sealedEnd() {
        sealedEnd = Math.max(sealedEnd, startOfSegment(Math.min(store.committedEnd(), store.keptFrom())));
        return sealedEnd;
    }

    /** Whether {@link #seal} would move the {@link #sealedEnd}. */
    public boolean canSeal() {
        return store.isLeading() && sealedEnd() == startOfSegment(store.committedEnd());
    }

    private long startOfSegment(long position) {
        return position - position % store.log().segments().fileBytes();
    }

    /** Ends the current segment early. */
    public Job seal() {
        return Job.awaiting(store::seal);
    }

    /** Replaces neighbouring stretches below {@link #sealedEnd} with one that has their live entries, filtered. */
    public Job rewrite(List<Stretch> inputs, EntryFilter filter) {
        return new Rewrite(
                store,
                policy,
                filter,
                inputs.stream().map(Stretch::scan).toList(),
                store.log().packed().draft(inputs));
    }

    /** The same for one stretch, leaving all but its keyed file alone if it has one. */
    public Job rewriteKeyed(Stretch input, EntryFilter filter) {
        if (input instanceof PackedStretch packed && packed.keyed() != null) {
            return new Rewrite(
                    store,
                    policy,
                    filter,
                    List.of(packed.keyed().scan()),
                    store.log().packed().draftKeyedPart(packed));
        }
        return rewrite(List.of(input), filter);
    }

    /** Brings queues up to date with what compaction has changed. */
    public Job refreshQueues(Collection<QueueId> queues) {
        return new QueueRewrite(store, new ArrayDeque<>(queues));
    }

    /** Copies all queues into new files, and deletes the old ones. */
    Job collectQueues() {
        ConsumeQueues queues = store.queues();
        var all = new ArrayDeque<QueueId>();
        return Job.sequence(
                Job.awaiting(() -> store.onWriter(() -> all.addAll(queues.beginMove()))),
                new QueueRewrite(store, all),
                Job.awaiting(() -> store.onWriter(queues::endMove)),
                Job.awaiting(store::checkpoint),
                Job.awaiting(queues::earlierReaders),
                Job.of(queues::dropAbandonedFiles));
    }
}
