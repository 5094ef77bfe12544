package io.tarry.store.clean;

import io.tarry.store.log.format.Entry;
import org.jspecify.annotations.Nullable;

/** What the cleaner needs to know about entries. All methods are called on the cleaner's thread. */
public interface CleaningPolicy {
    /**
     * Whether a committed entry is still needed, given that a snapshot has the state that it made. The answer may
     * change only from true to false, and only through a committed entry. The body may be unchecked, so it must be read
     * only at fixed places.
     */
    boolean isLive(Entry entry);

    /** Whether compaction may later change or drop the entry. */
    boolean isKeyed(Entry entry);

    /** Begins a check: has entries die whose time is up. */
    CleanerJob expire();

    /** Returns the policy's own next piece of work, or null if it has none until the next check. */
    @Nullable
    CleanerJob nextJob(RewriteJobs rewriteJobs);
}
