package io.tarry.store.recovery;

import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.SectionFile;
import io.tarry.store.log.CommitLog;
import java.io.IOException;
import java.nio.file.Path;

/**
 * The saved state that recovery starts from: the snapshot, the checkpoint and the flushed position.
 *
 * @param snapshot the newer of the readable copies of the snapshot
 * @param durableEnd how much of the log is known to be on disk
 */
public record CheckpointFiles(SectionFile snapshot, SectionFile checkpoint, long durableEnd) {
    public static CheckpointFiles read(Disk disk, DataFolder folder) throws IOException {
        SectionFile snapshot = SectionFile.NONE;
        for (Path file : folder.snapshots()) {
            SectionFile copy = SectionFile.read(disk, file);
            if (copy.mark().position() > snapshot.mark().position()) {
                snapshot = copy;
            }
        }
        SectionFile checkpoint = SectionFile.read(disk, folder.checkpoint());
        long savedEnd = Math.max(snapshot.mark().position(), checkpoint.mark().position());
        return new CheckpointFiles(
                snapshot, checkpoint, Math.max(UncleanStopFile.read(disk, folder.uncleanStopFile()), savedEnd));
    }

    /**
     * Throws if the snapshot is older than the cleaned part of the log. Replay would then need entries that cleaning
     * has dropped.
     */
    public void checkCovers(CommitLog log, DataFolder folder) throws DamagedFileException {
        if (snapshot.mark().position() < log.packed().endPosition()) {
            throw new DamagedFileException(
                    folder.snapshots().get(0), "and its copy are damaged or out of date, and the log has been cleaned");
        }
    }
}
