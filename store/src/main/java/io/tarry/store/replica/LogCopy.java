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

/**
 * The files that another node needs in order to start from this log at a committed frame: the folder's identity, a
 * snapshot as of that frame, and the segments. The segments stay readable until this object is closed, even if cleaning
 * deletes them. One thread at a time may use it.
 */
public final class LogCopy implements AutoCloseable {
    /**
     * One file of the copy.
     *
     * @param name the file's path within the data folder
     * @param fileBytes the file's full size. The content may be shorter, if the end of the file is unused.
     */
    public record Part(String name, long fileBytes, Content content) {}

    /** Reads the bytes of a part, after verifying them. */
    public interface Content {
        ByteBuffer get() throws DamagedFileException;
    }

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
        parts.add(new Part(name, content.limit(), () -> content));
    }

    private boolean retain(CommitLog log, LogSegment logSegment) {
        for (MappedFile file : logSegment.files()) {
            if (!lease.retain(file)) {
                return false;
            }
            parts.add(new Part(
                    DataFolder.COMMIT_LOG + "/" + file.path().getFileName(),
                    file.buffer().capacity(),
                    () -> verified(log, logSegment, file)));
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
