package io.tarry.store.file;

import io.tarry.store.memory.ByteBudget;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps files mapped while slices of them are in use. Only one thread at a time may use a lease, and its last user
 * closes it.
 */
public final class MappingLease implements AutoCloseable {
    private final List<MappedFile> files = new ArrayList<>(2);
    private @Nullable ByteBudget budget;
    private long budgetBytes;

    /** Keeps the file mapped until this lease is closed. Returns false if the file is already unmapped. */
    public boolean retain(MappedFile file) {
        if (files.lastIndexOf(file) >= 0) {
            return true;
        }
        return file.retain() && files.add(file);
    }

    /** Charges the heap that the slices use to a budget, until this lease is closed. Call it at most once. */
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
