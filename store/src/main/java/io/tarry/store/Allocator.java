package io.tarry.store;

import io.tarry.store.env.Agent;
import io.tarry.store.env.Disk;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.log.CommitLog;
import io.tarry.store.queue.ConsumeQueues;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps disk blocks and warm pages ready ahead of the writer, so that an append takes no page fault and a full disk is
 * found here, by an exception. The lead grows with what has been written, so a quiet broker takes megabytes.
 */
final class Allocator extends Agent {
    private static final Logger LOG = LoggerFactory.getLogger(Allocator.class);

    private static final long MAX_STEP_BYTES = 1 << 20;
    private static final int MAX_LEAD_STEPS = 32;

    /** Left on the disk for snapshots, checkpoints and indexes, without which the broker could not restart. */
    private static final int RESERVED_STEPS = 32;

    private static final long RETRY_NS = TimeUnit.SECONDS.toNanos(1);

    private final Disk disk;
    private final Path folder;
    private final CommitLog log;
    private final ConsumeQueues queues;
    private final Runnable onProgress;
    private final long firstPosition;
    /** How much is allocated at once, and the least lead. It shrinks with the segments, so that a store can be tiny. */
    private final long stepBytes;

    private volatile long awaitedEnd;
    private volatile boolean full;

    Allocator(Disk disk, Path folder, CommitLog log, ConsumeQueues queues, Runnable onProgress) {
        this.disk = disk;
        this.folder = folder;
        this.log = log;
        this.queues = queues;
        this.onProgress = onProgress;
        this.firstPosition = log.end();
        this.stepBytes = Math.min(log.segments().fileBytes(), MAX_STEP_BYTES);
    }

    /** Whether the log is allocated up to the position. If not, the writer is woken when it is, or when it cannot be. */
    boolean hasAllocated(long position) {
        if (position <= log.segments().allocatedEnd()) {
            return true;
        }
        if (!full) {
            awaitedEnd = position;
            wake();
        }
        return false;
    }

    /** Called by the writer after it has appended. */
    void appended() {
        if (!full && (logShortfall() > leadBytes() / 2 || queueShortfall() > stepBytes / 2)) {
            wake();
        }
    }

    boolean isFull() {
        return full;
    }

    @Override
    public long work() throws IOException {
        boolean queuesFirst = queueShortfall() > stepBytes / 2;
        MappedFileQueue files = queuesFirst ? queues.files() : log.segments();
        long bytes = Math.min(queuesFirst ? queueShortfall() : logShortfall(), stepBytes);
        if (bytes <= 0) {
            return IDLE;
        }
        long before = log.segments().allocatedEnd();
        boolean wasFull = full;
        full = !allocate(files, bytes);
        if (full != wasFull || awaitedEnd > before) {
            onProgress.run();
        }
        if (wasFull && !full) {
            LOG.info("There is room in {} again. Writes are accepted.", folder);
        }
        return full ? RETRY_NS : BUSY;
    }

    private boolean allocate(MappedFileQueue files, long bytes) throws IOException {
        String problem;
        try {
            long usableBytes = disk.usableBytes(folder);
            if (usableBytes >= RESERVED_STEPS * stepBytes + bytes) {
                files.allocateTo(files.allocatedEnd() + bytes);
                return true;
            }
            problem = "only " + (usableBytes >> 20) + " MiB are free";
        } catch (SyncFailedException e) {
            throw e;
        } catch (IOException e) {
            problem = String.valueOf(e.getMessage());
        }
        if (!full) {
            LOG.error(
                    "The log in {} cannot grow: {}. Writes are refused until space is freed; reads go on.",
                    folder,
                    problem);
        }
        return false;
    }

    private long leadBytes() {
        return Math.min(Math.max(log.end() - firstPosition, stepBytes), MAX_LEAD_STEPS * stepBytes);
    }

    private long logShortfall() {
        return Math.max(awaitedEnd, log.end() + leadBytes()) - log.segments().allocatedEnd();
    }

    private long queueShortfall() {
        return queues.usedEnd() + stepBytes - queues.files().allocatedEnd();
    }
}
