package io.tarry.store.folder;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides which writes the free disk space allows. The allocator thread refreshes it, and any thread may read it.
 *
 * <p>Some space is always set aside for checkpoints, which restarts and cleaning need. Beyond that, releasing timers
 * needs room for one segment rewrite, and producing needs room for two. On a small disk segments are sealed early, so
 * that a rewrite needs less room.
 *
 * <p>Other programs can fill the disk too, so a reserve file occupies the space for checkpoints. It is deleted when
 * that space is needed.
 */
public final class DiskSpace {
    private static final Logger LOG = LoggerFactory.getLogger(DiskSpace.class);
    private static final int MAX_SPARE_BYTES = 2 << 20;
    /** A segment may take at most 1/FILES_PER_DISK of the log's size plus the free space. */
    private static final int FILES_PER_DISK = 10;

    private static final int FILL_BYTES = 64 * 1024;

    private final Disk disk;
    private final DataFolder folder;
    private final LongSupplier logBytes;
    private final long spareBytes;
    private volatile long checkpointBytes;
    private volatile long maxFileBytes;
    private volatile long freeBytes;
    private volatile WritePriority lowestAdmitted = WritePriority.PRODUCE;
    /** The known size of the reserve file, or -1 if it has not been examined yet. */
    private long reservedBytes = -1;

    private boolean reserveFailed;

    public DiskSpace(Disk disk, DataFolder folder, LongSupplier logBytes) {
        this.disk = disk;
        this.folder = folder;
        this.logBytes = logBytes;
        this.spareBytes = Math.min(folder.segmentBytes() / 8, MAX_SPARE_BYTES);
        this.maxFileBytes = folder.segmentBytes();
    }

    public boolean admits(WritePriority priority) {
        return priority.compareTo(lowestAdmitted) >= 0;
    }

    /** The size at which a segment is sealed. */
    public long maxFileBytes() {
        return maxFileBytes;
    }

    /** The free space as of the last refresh, less the space that is set aside for checkpoints. */
    public long freeBytes() {
        return freeBytes;
    }

    public void checkpointTook(long bytes) {
        checkpointBytes = bytes;
    }

    /**
     * Measures the free space, and fills or deletes the reserve file. Returns whether the set of admitted priorities
     * changed.
     */
    public boolean refresh() throws IOException {
        long floorBytes = spareBytes + checkpointBytes;
        long usableBytes = disk.usableBytes(folder.root());
        if (usableBytes < floorBytes && reservedBytes != 0) {
            disk.delete(folder.reserve());
            reservedBytes = 0;
            usableBytes = disk.usableBytes(folder.root());
        }
        // On a large disk, skip computing the log's size.
        boolean roomy = usableBytes / FILES_PER_DISK >= folder.segmentBytes();
        long shareBytes = (usableBytes + (roomy ? 0 : logBytes.getAsLong())) / FILES_PER_DISK;
        maxFileBytes = Math.min(Math.max(shareBytes, spareBytes), folder.segmentBytes());
        freeBytes = usableBytes - floorBytes;

        WritePriority before = lowestAdmitted;
        if (hasRoom(WritePriority.PRODUCE, 2)) {
            lowestAdmitted = WritePriority.PRODUCE;
            reserve(2 * floorBytes);
        } else {
            lowestAdmitted = hasRoom(WritePriority.RELEASE, 1) ? WritePriority.RELEASE : WritePriority.ESSENTIAL;
        }
        if (lowestAdmitted != before) {
            report(usableBytes);
        }
        return lowestAdmitted != before;
    }

    /**
     * Whether there is room for this many segment rewrites. A priority that is currently refused needs a little more,
     * so that it does not flap.
     */
    private boolean hasRoom(WritePriority priority, int files) {
        return freeBytes >= files * maxFileBytes + (admits(priority) ? 0 : maxFileBytes / 4);
    }

    private void reserve(long bytes) {
        if (reservedBytes >= bytes || freeBytes - bytes < 3 * maxFileBytes) {
            return;
        }
        try (DiskFile file = disk.open(folder.reserve())) {
            for (reservedBytes = file.size(); reservedBytes < bytes; reservedBytes = file.size()) {
                file.write(ByteBuffer.allocate((int) Math.min(spareBytes, FILL_BYTES)), reservedBytes);
            }
        } catch (IOException e) {
            if (!reserveFailed) {
                LOG.warn(
                        "Could not fill {}, which keeps room for cleaning on a full disk: {}",
                        folder.reserve(),
                        e.getMessage());
            }
            reserveFailed = true;
        }
    }

    private void report(long usableBytes) {
        switch (lowestAdmitted) {
            case PRODUCE -> LOG.info("There is room in {} again. Records are accepted.", folder.root());
            case RELEASE, ESSENTIAL ->
                LOG.error(
                        "The disk of {} has only {} MiB free. Producers are refused{} until space is freed: delete"
                                + " records or topics, shorten a retention, or grow the disk. Reading goes on.",
                        folder.root(),
                        usableBytes >> 20,
                        lowestAdmitted == WritePriority.ESSENTIAL ? " and due records wait" : "");
        }
    }
}
