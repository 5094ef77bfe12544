package io.tarry.store.replica;

import io.tarry.store.env.Disk;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappingLease;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.SectionFileWriter;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.FrameSegment;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.LogSegment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;

/**
 * All that a node needs to take up a log at a committed frame: the folder's identity, the state as of that frame, and
 * the log's files. Those stay readable until it is closed, whatever cleaning does. One thread at a time may use it.
 */
public final class LogCopy implements AutoCloseable {
    /**
     * One file.
     *
     * @param name its path within the data folder
     * @param fileBytes its size, of which the content may be only the start
     */
    public record Part(String name, long fileBytes, Supplier<ByteBuffer> content) {}

    private final MappingLease lease = new MappingLease();
    private final List<Part> parts = new ArrayList<>();
    private final LogMark end;

    public LogCopy(Disk disk, DataFolder folder, CommitLog log, SectionFileWriter snapshot) throws IOException {
        end = snapshot.mark();
        add(DataFolder.IDENTITY_FILE, disk.readAll(folder.root().resolve(DataFolder.IDENTITY_FILE)));
        ByteBuffer state = snapshot.sealIntoOne();
        DataFolder.SNAPSHOTS.forEach(name -> add(name, state));
        long position = 0;
        for (LogSegment logSegment : log.allSegments()) {
            if (position < end.position()) {
                if (logSegment.startPosition() != position || !retain(logSegment)) {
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

    private boolean retain(LogSegment logSegment) {
        for (MappedFile file : logSegment.files()) {
            if (!lease.retain(file)) {
                return false;
            }
            parts.add(new Part(
                    DataFolder.COMMIT_LOG + "/" + file.path().getFileName(),
                    file.buffer().capacity(),
                    () -> logSegment instanceof FrameSegment segment
                            ? segment.framesBefore(end.position())
                            : file.buffer()));
        }
        return true;
    }

    /** The end of the last frame. */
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
