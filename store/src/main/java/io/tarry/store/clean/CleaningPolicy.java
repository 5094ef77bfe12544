package io.tarry.store.clean;

import io.tarry.store.log.format.Entry;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Tells the cleaner which entries are still needed, and supplies the retention and compaction jobs. All methods are
 * called on the cleaner thread.
 */
public interface CleaningPolicy {
    /**
     * Whether a committed entry is still needed, assuming that a snapshot already contains the entry's effect on the
     * state. The answer may change only from true to false, and only as the result of a committed entry.
     *
     * <p>The body's checksum may not have been verified, so read only fields at fixed positions in it.
     */
    boolean isLive(Entry entry);

    /** Whether compaction may later change or drop the entry. */
    boolean isKeyed(Entry entry);

    /**
     * Returns the job that applies retention, so that expired entries become dead. It is the first part of each
     * periodic check.
     */
    CleanerJob expire();

    /** Returns the policy's next job, such as a compaction, or null if it has no work until the next check. */
    @Nullable
    CleanerJob nextJob(RewriteJobs rewriteJobs);

    /** Completes when nothing has to read the entries that are dead by now any more, so that they may be dropped. */
    default CompletableFuture<?> whenDeadEntriesAreUnused() {
        return CompletableFuture.completedFuture(null);
    }
}
