package io.tarry.replication.raft;

import io.tarry.store.folder.DiskSpace;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Decides whether a follower has the disk and the memory for more of the leader's frames. Thread-safe. */
public final class FrameAdmission {
    private final DiskSpace space;
    private final long maxWaitingBytes;
    private final CompletableFuture<Boolean> firstShortage = new CompletableFuture<>();
    private volatile boolean diskFull;

    /** {@code maxWaitingBytes} bounds the frames that wait in memory for a slow disk. */
    public FrameAdmission(DiskSpace space, long maxWaitingBytes) {
        this.space = space;
        this.maxWaitingBytes = maxWaitingBytes;
    }

    /**
     * Returns why some frames cannot be taken, or null if they can.
     *
     * @param waitingBytes the frames that were taken earlier and have not been flushed yet
     */
    @Nullable
    String reasonToRefuse(long bytes, long waitingBytes) {
        if (waitingBytes > maxWaitingBytes) {
            return "its disk is behind";
        }
        if (bytes + waitingBytes > Math.max(space.freeBytes(), 0)) {
            noteDiskFull();
            return "its disk is full";
        }
        diskFull = false;
        return null;
    }

    /** Returns whether the node's last attempt to catch up has failed for lack of disk space. */
    public boolean isDiskFull() {
        return diskFull;
    }

    /** Notes that the disk has no room for the frames, or for the copy of the log, that the node needs. */
    public void noteDiskFull() {
        diskFull = true;
        firstShortage.complete(true);
    }

    /** Completes when the disk is first found to be full. */
    public CompletableFuture<?> firstShortage() {
        return firstShortage;
    }
}
