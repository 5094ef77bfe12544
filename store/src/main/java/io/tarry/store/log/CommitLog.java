package io.tarry.store.log;

import static java.util.Objects.requireNonNull;

import io.tarry.store.env.Clock;
import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappedFileQueue;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.log.format.StoredEntry;
import io.tarry.store.log.packed.PackedSegment;
import io.tarry.store.log.packed.PackedSegments;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongConsumer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The single log that all partitions share. One thread appends, through a {@link LogAppender}. Any thread may read or
 * flush.
 */
public final class CommitLog implements AutoCloseable {
    private final Disk disk;
    private final MappedFileQueue files;
    private final FrameSink sink;
    private final PackedSegments packed;
    private final Object flushLock = new Object();
    private volatile long end;
    private volatile long flushedEnd;
    private volatile LongConsumer damageListener = position -> {};
    private @Nullable SyncFailedException flushFailure;

    public CommitLog(Disk disk, Path folder, int segmentBytes, AppendMode mode) {
        this.disk = disk;
        files = new MappedFileQueue(disk, folder, segmentBytes, /* writtenInPlace= */ mode == AppendMode.MMAP);
        sink = mode == AppendMode.MMAP ? new MappedSink(files) : new BufferedSink(disk, files);
        packed = new PackedSegments(disk, folder, files);
    }

    /**
     * Maps the log's files without changing them.
     *
     * @throws DamagedFileException if there is a gap between the files, or they end before {@code requiredEnd}
     */
    public void load(long requiredEnd) throws IOException {
        packed.load();
        files.load(Math.max(requiredEnd, packed.endPosition()), this::skipPacked);
    }

    private long skipPacked(long position) {
        long next = position;
        for (PackedSegment logSegment; (logSegment = packed.at(next)) != null; ) {
            next = logSegment.endPosition();
        }
        return next;
    }

    public PackedSegments packed() {
        return packed;
    }

    /** Returns all segments, packed and ordinary, in log order. */
    public List<LogSegment> allSegments() {
        var all = new ArrayList<LogSegment>(packed.all());
        files.all().forEach(file -> all.add(new FrameSegment(files, file)));
        all.sort(Comparator.comparingLong(LogSegment::startPosition));
        return all;
    }

    /**
     * Returns the segment that contains a position below the log's end. Cleaning may replace the segment at any time,
     * so only the cleaner thread can rely on it staying valid.
     */
    public LogSegment segmentAt(long position) {
        MappedFile file = files.find(position);
        return file == null ? requireNonNull(packed.at(position), "The log is closed") : new FrameSegment(files, file);
    }

    public MappedFileQueue files() {
        return files;
    }

    /** The most bytes of entries that one frame can hold. */
    public int maxEntryBytes() {
        return files.fileBytes() - Frame.HEADER_BYTES - Frame.PADDING_BYTES;
    }

    /**
     * Returns a reader at the start of a segment. It needs no {@link LogMark}, because it takes the frame index from
     * the first frame, whose checksum covers that index.
     */
    public LogReader readFromSegment(long startPosition) {
        return LogReader.atSegment(files, startPosition);
    }

    public LogReader readFrom(LogMark mark) {
        return new LogReader(files, mark);
    }

    /**
     * Truncates the log at the mark, and returns an appender that starts a new term there.
     *
     * @param durableEnd how much of the log is known to be on disk. After a kill, the rest may be only in the page
     *     cache.
     */
    public LogAppender appendAfter(LogMark mark, long durableEnd, Clock clock) throws IOException {
        packed.deleteLeftovers();
        files.truncate(mark.position());
        files.markDirty(durableEnd, mark.position());
        end = mark.position();
        flushedEnd = durableEnd;
        return new LogAppender(files.fileBytes(), sink, clock, mark);
    }

    /**
     * Returns a writer for frames that this node's appender did not build, such as a leader's. The caller closes it.
     */
    public FrameCopier copier() {
        return new FrameCopier(files, new BufferedSink(disk, files));
    }

    /** Durably truncates the log at a position. No thread may be reading the frames after it. */
    public void cutAfter(long position) throws IOException {
        synchronized (flushLock) {
            end = position;
            flushedEnd = Math.min(flushedEnd, position);
            files.truncate(position);
        }
    }

    /** Sets {@link #end}, which tells other threads that the frames up to this position are completely written. */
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
                files.sync(flushedEnd, target);
            } catch (SyncFailedException e) {
                flushFailure = e;
                throw e;
            }
            flushedEnd = target;
        }
    }

    /**
     * Returns the body of a committed entry, or null if cleaning has dropped the entry. The buffer is valid until the
     * lease is closed, and reading it may wait for the disk.
     *
     * @param bytes the size of the body when it was appended. After compaction, the result may have another size.
     */
    public @Nullable ByteBuffer read(long position, int bytes, MappingLease lease) throws DamagedFileException {
        MappedFile segment = files.find(position);
        if (segment != null && lease.retain(segment)) {
            return segment.buffer().slice(segment.indexOf(position), bytes);
        }
        StoredEntry entry = findPacked(position, lease);
        return entry == null ? null : entry.buffer();
    }

    /**
     * Reads an entry into memory without the kernel's read-ahead. Call it before an isolated read.
     *
     * @param bytes the size of the entry's body, or 0 if that is not known
     */
    public void load(long position, int bytes) throws DamagedFileException {
        try (var lease = new MappingLease()) {
            MappedFile segment = files.find(position);
            if (segment == null || !lease.retain(segment)) {
                retainPacked(position, lease).load(position);
                return;
            }
            long entryPosition = position - Frame.ENTRY_HEADER_BYTES;
            segment.load(entryPosition, Frame.entryBytes(bytes));
            if (bytes == 0) {
                segment.load(
                        entryPosition, segment.buffer().getInt(segment.indexOf(entryPosition) + Frame.ENTRY_LENGTH_AT));
            }
        }
    }

    /**
     * Like {@link #load(long, int)}, but does not wait. It does nothing for a packed segment, where a partition's
     * entries are adjacent and read-ahead works well.
     */
    public void beginLoading(long position, int bytes) {
        MappedFile segment = files.find(position);
        try (var lease = new MappingLease()) {
            if (segment != null && lease.retain(segment)) {
                segment.beginLoading(position, bytes);
            }
        }
    }

    /** Whether a position's page is in memory. It is always true for a position in a packed segment. */
    public boolean isInMemory(long position) {
        MappedFile segment = files.find(position);
        try (var lease = new MappingLease()) {
            return segment == null || !lease.retain(segment) || segment.isInMemory(position);
        }
    }

    /** Whether the entry at this position is still in the log, that is, cleaning has not dropped it. */
    public boolean has(long position) throws DamagedFileException {
        for (PackedSegment logSegment; (logSegment = packed.at(position)) != null; ) {
            try (var lease = new MappingLease()) {
                if (logSegment.retain(lease)) {
                    return logSegment.plain().has(position)
                            || (logSegment.keyed() != null && logSegment.keyed().has(position));
                }
            }
        }
        return true;
    }

    /**
     * Like {@link #read(long, int, MappingLease)}, but takes the size from the entry's header. The caller must verify
     * the body.
     */
    public @Nullable ByteBuffer read(long position, MappingLease lease) throws DamagedFileException {
        MappedFile segment = files.find(position);
        if (segment == null || !lease.retain(segment)) {
            return read(position, 0, lease);
        }
        int at = segment.indexOf(position);
        int bytes = segment.buffer().getInt(at - Frame.ENTRY_HEADER_BYTES + Frame.ENTRY_LENGTH_AT)
                - Frame.ENTRY_HEADER_BYTES;
        if (bytes < 0 || bytes > segment.buffer().capacity() - at) {
            throw damageAt(position);
        }
        return segment.buffer().slice(at, bytes);
    }

    /**
     * Copies up to {@code maxBytes} from the start of a possibly damaged entry's body, without verifying them. The
     * result is empty if the body cannot be located.
     */
    public ByteBuffer salvage(long position, int maxBytes) {
        try (var lease = new MappingLease()) {
            MappedFile segment = files.find(position);
            ByteBuffer rest = segment != null && lease.retain(segment)
                    ? segment.buffer().slice(segment.indexOf(position), (int) (segment.endPosition() - position))
                    : retainPacked(position, lease).salvage(position);
            return ByteBuffer.wrap(Utils.toArray(rest.slice(0, Math.min(rest.limit(), maxBytes))));
        }
    }

    /**
     * Returns the topic and partition in an entry's header, or null if cleaning has dropped the entry. The header's
     * checksum may not have been verified.
     */
    public @Nullable QueueId queueAt(long position, MappingLease lease) throws DamagedFileException {
        MappedFile segment = files.find(position);
        if (segment != null && lease.retain(segment)) {
            int entryAt = segment.indexOf(position) - Frame.ENTRY_HEADER_BYTES;
            return new QueueId(
                    segment.buffer().getInt(entryAt + Frame.ENTRY_TOPIC_AT),
                    segment.buffer().getInt(entryAt + Frame.ENTRY_PARTITION_AT));
        }
        StoredEntry entry = findPacked(position, lease);
        return entry == null ? null : new QueueId(entry.topic(), entry.partition());
    }

    private @Nullable StoredEntry findPacked(long position, MappingLease lease) throws DamagedFileException {
        return retainPacked(position, lease).find(position);
    }

    private PackedSegment retainPacked(long position, MappingLease lease) {
        PackedSegment logSegment;
        do { // The retry will succeed, because a packed file is unmapped only after its replacement has been published.
            logSegment = requireNonNull(packed.at(position), "The log is closed");
        } while (!logSegment.retain(lease));
        return logSegment;
    }

    /** Returns an exception that tells an operator which file is damaged at this position. */
    public DamagedFileException damageAt(long position) {
        damageListener.accept(position);
        LogSegment logSegment = segmentAt(position);
        return logSegment instanceof FrameSegment segment
                ? segment.damageAt(position)
                : new DamagedFileException(logSegment.path(), "has a damaged entry from log position " + position);
    }

    /** Has a listener told of each position that {@link #damageAt} is called with, on the thread that found the damage. */
    public void onDamage(LongConsumer listener) {
        damageListener = listener;
    }

    @Override
    public void close() {
        Utils.closeQuietly(sink, "the open segment");
        files.close();
        packed.close();
    }
}
