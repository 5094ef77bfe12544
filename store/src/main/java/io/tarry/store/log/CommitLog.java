package io.tarry.store.log;

import io.tarry.store.env.Clock;
import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.Lease;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The one log of all partitions. One thread appends, through a {@link LogAppender}; any thread may read or flush. */
public final class CommitLog implements AutoCloseable {
    private final MappedFileQueue segments;
    private final Object flushLock = new Object();
    private volatile long end;
    private volatile long flushedEnd;
    private @Nullable SyncFailedException flushFailure;

    public CommitLog(Disk disk, Path folder, int segmentBytes) {
        segments = new MappedFileQueue(disk, folder, segmentBytes);
    }

    public MappedFileQueue segments() {
        return segments;
    }

    /** The most bytes of entries that one frame can hold. */
    public int maxEntryBytes() {
        return segments.fileBytes() - Frame.HEADER_BYTES - Frame.PADDING_BYTES;
    }

    public LogReader readFrom(LogMark mark) {
        return new LogReader(segments, mark);
    }

    /**
     * Drops whatever follows the mark, and opens a new term there.
     *
     * @param durableEnd how much of the log is known to be on disk. After a kill the rest may be in memory only.
     */
    public LogAppender appendAfter(LogMark mark, long durableEnd, Clock clock) throws IOException {
        segments.truncate(mark.position());
        segments.markDirty(durableEnd, mark.position());
        end = mark.position();
        flushedEnd = durableEnd;
        return new LogAppender(segments, clock, mark);
    }

    /** Tells other threads that the log is whole up to here. */
    public void publish(long position) {
        end = position;
    }

    public long end() {
        return end;
    }

    public long flushedEnd() {
        return flushedEnd;
    }

    /** Makes everything published so far durable. After one failure, every later call fails too. */
    public void flush() throws SyncFailedException {
        synchronized (flushLock) {
            if (flushFailure != null) {
                throw flushFailure;
            }
            long target = end;
            try {
                segments.sync(flushedEnd, target);
            } catch (SyncFailedException e) {
                flushFailure = e;
                throw e;
            }
            flushedEnd = target;
        }
    }

    /** The body of a committed entry, valid until the lease is closed. Reading it may wait for the disk. */
    public ByteBuffer read(long position, int bytes, Lease lease) {
        MappedFile segment = segments.fileAt(position);
        if (!lease.hold(segment)) {
            throw new IllegalStateException("The log is closed");
        }
        return segment.buffer().slice(segment.indexOf(position), bytes);
    }

    /** Names a position for an operator. */
    public DamagedFileException damageAt(long position) {
        MappedFile segment = segments.fileAt(position);
        return new DamagedFileException(
                segment.path(),
                "is damaged at byte %d (log position %d)".formatted(segment.indexOf(position), position));
    }

    @Override
    public void close() {
        segments.close();
    }
}
