package io.tarry.store.clean;

import io.tarry.store.command.LeaderState;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.folder.DiskSpace;
import io.tarry.store.monitor.StoreMetrics;
import io.tarry.store.queue.StoreReader;
import java.util.concurrent.CompletableFuture;

/** The part of the store that the log cleaner uses. Thread-safe. */
public interface CleanableStore extends StoreReader, WriteQueue, LeaderState {
    DiskSpace space();

    /** Asks the allocator thread to measure the free disk space again. It does not wait for the result. */
    void refreshFreeSpace();

    SegmentSamples segmentSamples();

    /** The position at which the last committed frame ends. */
    long committedEnd();

    /** The position from which the log must not be rewritten, because another node still has to replicate it. */
    long retainedFrom();

    /** Ends the current segment early. Completes when a frame in the next segment has committed. */
    CompletableFuture<?> seal();

    StoreMetrics metrics();
}
