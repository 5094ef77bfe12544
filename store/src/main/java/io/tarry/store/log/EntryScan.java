package io.tarry.store.log;

import io.tarry.store.file.DamagedFileException;
import org.jspecify.annotations.Nullable;

/** Reads a stretch of the log in order, and checks every byte. Nothing may remove the stretch meanwhile. */
public interface EntryScan {
    /** Returns null at the end. */
    @Nullable
    StoredEntry next() throws DamagedFileException;

    /** The end of the stretch, once {@link #next} has returned null. */
    LogMark end();
}
