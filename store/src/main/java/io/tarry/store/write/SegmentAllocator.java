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
 * The agent that preallocates the log and the queues ahead of the writer. An append then takes no page fault, and a
 * full disk shows up here as an exception. The distance ahead (the lead) grows with the amount written, so a quiet
 * broker allocates only a few megabytes.
 */
public final class SegmentAllocator extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(SegmentAllocator.class);
    private static final long MAX_STEP_BYTES = 1 << 20;
    private static final long MAX_LEAD_BYTES = 32 << 20;
    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(1);

    private final DiskSpace space;
    private final CommitLog log;
    private final ConsumeQueues queues;
    private final DiskWatchdog.Activity activity;
    private final Runnable onProgress;
    /**
     * The position from which the amount written is measured: the log's end at start-up or after a truncation, or the
     * start of the segment after the last early seal.
     */
    private volatile long firstPosition;

    private volatile long awaitedEnd;
    private volatile boolean full;
    private long announcedEnd;

    public SegmentAllocator(
            DiskSpace space, CommitLog log, ConsumeQueues queues, DiskWatchdog.Activity activity, Runnable onProgress) {
        this.activity = activity;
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
     * Whether the log is allocated up to the position. If not, the writer is woken when the allocation succeeds or
     * fails.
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

    /** Called when the log has been truncated. */
    public void rewound() {
        firstPosition = log.end();
        awaitedEnd = 0;
    }

    /** Whether the disk is too full to allocate anything, even for essential writes. */
    boolean isFull() {
        return full;
    }

    @Override
    public long work() throws IOException {
        activity.begin();
        try {
            return allocateSome();
        } finally {
            activity.end();
        }
    }

    private long allocateSome() throws IOException {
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
        announceWrites();
        return full || !space.admits(WritePriority.PRODUCE) ? RETRY_NS : IDLE;
    }

    /** Tells the disk what a busy log is about to write. A quiet one gains nothing from that, and would only take more space. */
    private void announceWrites() {
        if (!full && leadBytes() == MAX_LEAD_BYTES && log.files().allocatedEnd() - announcedEnd >= MAX_LEAD_BYTES / 2) {
            log.files().expectWritesFrom(Math.max(announcedEnd, log.end()));
            announcedEnd = log.files().allocatedEnd();
        }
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

    /**
     * How much is allocated in one step, which is also the smallest lead. It is smaller for a small disk or small
     * segments.
     */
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
