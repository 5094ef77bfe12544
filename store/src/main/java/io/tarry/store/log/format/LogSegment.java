package io.tarry.store.log.format;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import java.nio.file.Path;
import java.util.List;

/** The log between two segment boundaries: one segment as it was written, or what cleaning has kept of some. */
public interface LogSegment {
    /** Has the fixed fields of every kind of entry. */
    int PEEK_BYTES = 64;

    long startPosition();

    long endPosition();

    /** The file to name to an operator. */
    Path path();

    List<MappedFile> files();

    /** Reads the entries. A segment must be sealed. */
    EntryScan scan();

    /**
     * Returns one of this stretch's samples, unchecked, with only the first {@link #PEEK_BYTES} of its body read from
     * the disk.
     */
    Entry peek(EntrySamples.Sample sample) throws DamagedFileException;
}
