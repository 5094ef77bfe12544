package io.tarry.store.log.format;

import io.tarry.store.file.DamagedFileException;
import org.jspecify.annotations.Nullable;

/** Reads a stretch of the log in order, and checks every byte. Nothing may remove the stretch meanwhile. */
public interface EntryScan {
    /** Returns null at the end. A packed file can be read on after a damaged entry. */
    @Nullable
    StoredEntry next() throws DamagedFileException;
}
