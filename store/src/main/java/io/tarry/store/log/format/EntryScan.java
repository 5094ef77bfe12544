package io.tarry.store.log.format;

import io.tarry.store.file.DamagedFileException;
import org.jspecify.annotations.Nullable;

/** Reads the entries of a segment in order, and verifies their checksums. The segment must not be deleted meanwhile. */
public interface EntryScan {
    /**
     * Returns the next entry, or null at the end. In a packed file, the scan can continue after it has thrown for a
     * damaged entry.
     */
    @Nullable
    StoredEntry next() throws DamagedFileException;
}
