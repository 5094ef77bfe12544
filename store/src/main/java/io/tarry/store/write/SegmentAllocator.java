package io.tarry.store.write;

import io.tarry.store.env.Agent;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.folder.DiskSpace;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.CommitLog;
import io.tarry.store.queue.ConsumeQueues;
import java.io.IOException;
import java.io.SyncFailedException;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps disk blocks and warm pages ready ahead of the writer, so that an append takes no page fault and a full disk is
 * found here, by an exception. The lead grows with what has been written, so a quiet broker takes megabytes.
 */
public final class SegmentAllocator extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentAllocator.class);
    private static final long MAX_STEP_BYTES = 1 << 20;
    private static final long MAX_LEAD_BYTES = 32 << 20;
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(1);

    private final DiskSpace space;
    private final CommitLog log;
    private final ConsumeQueues queues;
    private final Runnable onProgress;
    /** Where this run began, or the last segment that followed an early seal. */
    private volatile long firstPosition;

    private volatile long awaitedEnd;
    private volatile boolean full;

    public SegmentAllocator(DiskSpace space, CommitLog log, ConsumeQueues queues, Runnable onProgress) {
        this.space = space;
        this.log = log;
        this.queues = queues;
        this.onProgress = onProgress;
        this.firstPosition = log.end();
    }

    DiskSpace space() {
        return space;
    }

    /**
     * Whether the log is allocated up to the position. If not, the writer is woken when it is, or when it cannot be.
     */
    boolean hasAllocated(long position) {
        if (position <= log.files().allocatedEnd()) {
            return true;
        }
        if (!full) {
            awaitedEnd = position;
            wake();
        }
        return false;
    }

    /** Called by the writer after it has appended. */
    public void appended() {
        if (!full && (logShortfall() > leadBytes() / 2 || queueShortfall() > stepBytes() / 2)) {
            wake();
        }
    }

    /** Called by the writer when it will append nothing more to the current segment. */
    public void sealed() {
        firstPosition = log.files().skipRestOfFile(log.end());
        wake();
    }

    /** Called when the log has been cut. */
    public void rewound() {
        firstPosition = log.end();
        awaitedEnd = 0;
    }

    /** Whether not even essential writes can get more room. */
    boolean isFull() {
        return full;
    }

    @Override
    public long work() throws IOException {
        boolean changed = space.refresh();
        boolean queuesFirst = queueShortfall() > stepBytes() / 2;
        long bytes = Math.min(queuesFirst ? queueShortfall() : logShortfall(), stepBytes());
        long before = log.files().allocatedEnd();
        boolean wasFull = full;
        full = bytes > 0 && !allocate(queuesFirst ? queues.files() : log.files(), bytes);
        if (changed || full != wasFull || awaitedEnd > before) {
            onProgress.run();
        }
        if (bytes > 0 && !full) {
            return BUSY;
        }
        return full || !space.admits(WritePriority.PRODUCE) ? RETRY_NS : IDLE;
    }

    private boolean allocate(MappedFileQueue files, long wantedBytes) throws SyncFailedException {
        long bytes = Math.min(wantedBytes, space.freeBytes() - MappedFileQueue.PAGE_BYTES);
        if (bytes <= 0) {
            return false;
        }
        try {
            files.allocateTo(files.allocatedEnd() + bytes);
            return true;
        } catch (SyncFailedException e) {
            throw e;
        } catch (IOException e) {
            if (!full) {
                LOG.error("The log cannot grow: {}. Writes are refused until it can; reads go on.", e.getMessage());
            }
            return false;
        }
    }

    /** How much is allocated at once, and the least lead. It shrinks with the disk and with the segments. */
    private long stepBytes() {
        return Math.min(maxLeadBytes(), MAX_STEP_BYTES);
    }

    private long maxLeadBytes() {
        long shareBytes = space.maxFileBytes() / (space.admits(WritePriority.RELEASE) ? 4 : 64);
        return Math.min(Math.max(shareBytes, MappedFileQueue.PAGE_BYTES), MAX_LEAD_BYTES);
    }

    private long leadBytes() {
        return Math.min(Math.max(log.end() - firstPosition, stepBytes()), maxLeadBytes());
    }

    private long logShortfall() {
        return Math.max(awaitedEnd, Math.max(log.end(), firstPosition) + leadBytes())
                - log.files().allocatedEnd();
    }

    private long queueShortfall() {
        return queues.usedEnd() + stepBytes() - queues.files().allocatedEnd();
    }
}
