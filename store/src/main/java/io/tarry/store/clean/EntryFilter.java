package io.tarry.store.clean;

import io.tarry.store.log.format.StoredEntry;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Changes or drops live entries while a segment is rewritten. */
public interface EntryFilter {
    EntryFilter NONE = StoredEntry::buffer;

    /** Returns the body to keep, or null to drop the entry. */
    @Nullable
    ByteBuffer apply(StoredEntry entry) throws IOException;
}
