package io.tarry.store.file;

import java.util.ArrayList;
import java.util.List;

/** Keeps files mapped while slices of them are in use. One thread at a time uses a lease; its last user closes it. */
public final class Lease implements AutoCloseable {
    private final List<MappedFile> files = new ArrayList<>(2);

    /** Returns false if the file is already unmapped. */
    public boolean hold(MappedFile file) {
        if (files.lastIndexOf(file) >= 0) {
            return true;
        }
        return file.retain() && files.add(file);
    }

    @Override
    public void close() {
        files.forEach(MappedFile::release);
        files.clear();
    }
}
