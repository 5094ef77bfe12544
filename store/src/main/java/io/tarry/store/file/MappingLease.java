package io.tarry.store.file;

import io.tarry.store.memory.ByteBudget;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps files mapped while slices of them are in use. One thread at a time uses a lease; its last user closes it. */
public final class MappingLease implements AutoCloseable {
    private final List<MappedFile> files = new ArrayList<>(2);
    private @Nullable ByteBudget budget;
    private long budgetBytes;

    /** Returns false if the file is already unmapped. */
    public boolean retain(MappedFile file) {
        if (files.lastIndexOf(file) >= 0) {
            return true;
        }
        return file.retain() && files.add(file);
    }

    /** Takes the heap that the slices use from a budget, for as long as the files are held. Call it at most once. */
    public void retain(ByteBudget from, long bytes) {
        from.take(bytes);
        budget = from;
        budgetBytes = bytes;
    }

    @Override
    public void close() {
        files.forEach(MappedFile::release);
        files.clear();
        if (budget != null) {
            budget.giveBack(budgetBytes);
            budget = null;
        }
    }
}
