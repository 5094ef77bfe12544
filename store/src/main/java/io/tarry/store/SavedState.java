package io.tarry.store;

import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.log.CommitLog;
import java.io.IOException;
import java.nio.file.Path;

/**
 * What a data folder holds beside its log and its indexes.
 *
 * @param snapshot the newer of the copies that can be read
 * @param durableEnd how much of the log is known to be on disk
 */
record SavedState(Sections snapshot, Sections checkpoint, long durableEnd) {
    static SavedState read(Disk disk, DataFolder folder) throws IOException {
        Sections snapshot = Sections.NONE;
        for (Path file : folder.snapshots()) {
            Sections copy = Sections.read(disk, file);
            if (copy.mark().position() > snapshot.mark().position()) {
                snapshot = copy;
            }
        }
        Sections checkpoint = Sections.read(disk, folder.checkpoint());
        long savedEnd = Math.max(snapshot.mark().position(), checkpoint.mark().position());
        return new SavedState(snapshot, checkpoint, Math.max(AbortMarker.read(disk, folder.abortMarker()), savedEnd));
    }

    /** Throws unless the snapshot stands in for all the entries that cleaning has dropped. */
    void checkCovers(CommitLog log, DataFolder folder) throws DamagedFileException {
        if (snapshot.mark().position() < log.packed().endPosition()) {
            throw new DamagedFileException(
                    folder.snapshots().get(0), "and its copy are damaged or out of date, and the log has been cleaned");
        }
    }
}
