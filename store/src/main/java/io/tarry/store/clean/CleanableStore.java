package io.tarry.store.clean;

import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.folder.DiskSpace;
import io.tarry.store.monitor.StoreMetrics;
import io.tarry.store.queue.StoreReader;
import java.util.concurrent.CompletableFuture;

/** What cleaning needs from the store whose files it rewrites. Thread-safe. */
public interface CleanableStore extends StoreReader, WriteQueue, LeaderState {
    DiskSpace space();

    /** Has the free space measured again soon. */
    void refreshFreeSpace();

    SegmentSamples segmentSamples();

    /** The position at which the last committed frame ends. */
    long committedEnd();

    /** The log must stay as it was written from this position on, because another node has yet to get it. */
    long retainedFrom();

    /** Ends the current segment, and completes when a frame in the next one has committed. */
    CompletableFuture<?> seal();

    StoreMetrics metrics();
}
