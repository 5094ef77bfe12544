package io.tarry.broker.clean;

import io.tarry.broker.positions.RelayPositions;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.broker.txn.AbortedRange;
import io.tarry.broker.txn.TransactionCoordinator;
import io.tarry.scheduler.Scheduler;
import io.tarry.store.clean.CleanableStore;
import io.tarry.store.clean.CleanerJob;
import io.tarry.store.clean.CleaningPolicy;
import io.tarry.store.clean.RewriteJobs;
import io.tarry.store.env.Clock;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.record.Batch;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The broker's {@link CleaningPolicy}: tells the cleaner which entries are live, and supplies the retention and
 * compaction jobs.
 */
public record TopicCleaningPolicy(
        CleanableStore store,
        Topics topics,
        RelayPositions relay,
        Scheduler scheduler,
        TransactionCoordinator transactions,
        Compactor compactor,
        KeyIndex keys,
        Clock clock)
        implements CleaningPolicy {
    @Override
    public boolean isLive(Entry entry) {
        return switch (entry.kind()) {
            case BATCH -> isRetained(entry, Batch.lastOffset(entry.buffer(), entry.bodyAt()));
            case ABORTED -> isRetained(entry, AbortedRange.markerOffsetOf(entry));
            case STAGED -> transactions.isStaged(entry);
            case TIMER, CANCEL, HISTORY, OUTCOMES -> scheduler.isLive(entry);
            // These entries only update state machines, whose state is saved in the snapshot.
            case CURSOR,
                    TOPIC_CURSORS,
                    SEQUENCE,
                    PRODUCER_IDS,
                    TOPIC,
                    TOPIC_DELETED,
                    START_OFFSET,
                    BROKER_SETTINGS,
                    GROUP_RECORDS,
                    GROUP_SETTINGS,
                    TRANSACTION,
                    TRANSACTION_JOINED,
                    PENDING_OFFSETS,
                    OFFSETS_MARKER,
                    SHARE_RESET,
                    SHARE_REMOVED,
                    SHARE_PROGRESS,
                    RELAY_TRANSFER,
                    RELAY_INBOX,
                    MEMBERS,
                    FEATURE_LEVEL,
                    SHARD_LAYOUT,
                    METADATA_VERSION,
                    USER,
                    ACL,
                    QUOTA,
                    FILLER -> false;
        };
    }

    private boolean isRetained(Entry entry, long lastOffset) {
        Partition partition = topics.find(entry.topic(), entry.partition());
        return partition != null && lastOffset >= partition.startOffset();
    }

    @Override
    public boolean isKeyed(Entry entry) {
        boolean inPartition = entry.kind() == EntryKind.BATCH || entry.kind() == EntryKind.ABORTED;
        Partition partition = inPartition ? topics.find(entry.topic(), entry.partition()) : null;
        return partition != null && partition.topic().policy().cleanup().compacts();
    }

    /** The history of ids is written from the timers that a cancel has ended, a little after that cancel. */
    @Override
    public CompletableFuture<?> whenDeadEntriesAreUnused() {
        return scheduler.admin().whenHistoryIsRecorded();
    }

    @Override
    public CleanerJob expire() {
        compactor.scheduleCheck();
        keys.sweep();
        scheduler.sweep();
        // Only the leader applies retention. A follower gets the new start offsets through the log.
        return store.isLeading() ? new RetentionJob(store, topics, relay, clock.wallMs()) : CleanerJob.of(() -> {});
    }

    @Override
    public @Nullable CleanerJob nextJob(RewriteJobs rewriteJobs) {
        return compactor.nextJob(rewriteJobs);
    }
}
