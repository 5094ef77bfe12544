package io.tarry.store.replica;

import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappingLease;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.SectionFileWriter;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.FrameSegment;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.LogSegment;
import io.tarry.store.repair.SegmentCheck;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * The files that another node or a backup needs in order to start from this log at a committed frame: the folder's identity, a
 * snapshot as of that frame, and the segments. The segments stay readable until this object is closed, even if cleaning
 * deletes them. One thread at a time may use it.
 */
public final class LogCopy implements AutoCloseable {
    /**
     * One file of the copy.
     *
     * @param name the file's path within the data folder
     * @param fileBytes the file's full size. The content may be shorter, if the end of the file is unused.
     * @param maxContentBytes at least the size of the content
     * @param content gives the whole content at once
     * @param reader gives the content a piece at a time
     */
    public record Part(
            String name, long fileBytes, long maxContentBytes, Content content, Supplier<PartReader> reader) {}

    /** Reads the bytes of a part, after verifying them. */
    public interface Content {
        ByteBuffer get() throws DamagedFileException;
    }

    private static final Pattern LOG_FILE = Pattern.compile(DataFolder.COMMIT_LOG + "/[0-9][0-9a-z.-]*");

    private final MappingLease lease = new MappingLease();
    private final List<Part> parts = new ArrayList<>();
    private final LogMark end;

    /** A packed segment can have two files, and is verified only once. */
    private final Set<Long> verifiedStarts = new HashSet<>();

    public LogCopy(Disk disk, DataFolder folder, CommitLog log, SectionFileWriter snapshot) throws IOException {
        end = snapshot.mark();
        add(DataFolder.IDENTITY_FILE, disk.readAll(folder.root().resolve(DataFolder.IDENTITY_FILE)));
        ByteBuffer state = snapshot.sealIntoOne();
        DataFolder.SNAPSHOTS.forEach(name -> add(name, state));
        long position = 0;
        for (LogSegment logSegment : log.allSegments()) {
            if (position < end.position()) {
                if (logSegment.startPosition() != position || !retain(log, logSegment)) {
                    lease.close();
                    throw new IOException("Cleaning has just changed the log.");
                }
                position = logSegment.endPosition();
            }
        }
    }

    private void add(String name, ByteBuffer content) {
        parts.add(new Part(
                name,
                content.limit(),
                content.limit(),
                () -> content,
                () -> new PartReader(content, null, end.position())));
    }

    private boolean retain(CommitLog log, LogSegment logSegment) {
        for (MappedFile file : logSegment.files()) {
            if (!lease.retain(file)) {
                return false;
            }
            parts.add(new Part(
                    DataFolder.COMMIT_LOG + "/" + file.path().getFileName(),
                    file.buffer().capacity(),
                    Math.min(
                            file.buffer().capacity(),
                            logSegment instanceof FrameSegment
                                    ? end.position() - file.startPosition()
                                    : Long.MAX_VALUE),
                    () -> verified(log, logSegment, file),
                    () -> new PartReader(file.buffer(), logSegment, end.position())));
        }
        return true;
    }

    /** Damage must not spread to the receiver, which would take its own disk to be at fault. */
    private ByteBuffer verified(CommitLog log, LogSegment logSegment, MappedFile file) throws DamagedFileException {
        try {
            if (!verifiedStarts.contains(logSegment.startPosition())) {
                new SegmentCheck(logSegment, end.position()).advance(Long.MAX_VALUE);
                verifiedStarts.add(logSegment.startPosition());
            }
        } catch (DamagedFileException e) {
            var unused = log.damageAt(logSegment.startPosition()); // This starts the repair.
            throw e;
        }
        return logSegment instanceof FrameSegment segment ? segment.framesBefore(end.position()) : file.buffer();
    }

    /** Returns whether a file of this name can be part of a copy. No such name leads out of the data folder. */
    public static boolean isPartName(String name) {
        return name.equals(DataFolder.IDENTITY_FILE)
                || DataFolder.SNAPSHOTS.contains(name)
                || LOG_FILE.matcher(name).matches();
    }

    /** The end of the last frame in the copy. */
    public LogMark end() {
        return end;
    }

    public List<Part> parts() {
        return parts;
    }

    @Override
    public void close() {
        lease.close();
    }
}
