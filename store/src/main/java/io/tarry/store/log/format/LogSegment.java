package io.tarry.store.log.format;

import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import java.nio.file.Path;
import java.util.List;

/**
 * A part of the log between two segment boundaries: either an ordinary segment, or a packed segment that cleaning has
 * made from one or more segments.
 */
public interface LogSegment {
    /** How much of a body {@link #peek} reads, which is enough for the fixed fields of every kind of entry. */
    int PEEK_BYTES = 64;

    long startPosition();

    long endPosition();

    /** The file to name in a message to an operator. */
    Path path();

    List<MappedFile> files();

    /** Returns a scan of the entries. An ordinary segment must be sealed first. */
    EntryScan scan();

    /**
     * Returns the entry of one of this segment's samples, without verifying its checksum. Only the first
     * {@link #PEEK_BYTES} of its body are read from the disk.
     */
    Entry peek(EntrySamples.Sample sample) throws DamagedFileException;
}
