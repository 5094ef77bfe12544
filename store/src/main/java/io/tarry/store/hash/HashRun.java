package io.tarry.store.hash;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Locale;

/** An immutable file: the words of a {@link Filter}, and then {@link Cell}s, sorted by hash and then by value. */
final class HashRun {
    private static final int GUESSES = 3;

    private final long id;
    private final MappedFile file;
    private final ByteBuffer cells;
    private final int count;
    private final int filterWords;
    private final ByteBuffer filter;
    /** Set by the checkpoint thread. */
    private volatile boolean synced;

    HashRun(Disk disk, Path folder, long id, int filterWords, int count) throws IOException {
        this.id = id;
        this.count = count;
        this.filterWords = filterWords;
        this.file = MappedFile.open(disk, pathOf(folder, id));
        int bytes = file.buffer().limit();
        int filterBytes = filterWords * Long.BYTES;
        if (bytes != filterBytes + count * Cell.BYTES) {
            file.release();
            throw new DamagedFileException(
                    file.path(), "has %d bytes instead of %d".formatted(bytes, filterBytes + count * Cell.BYTES));
        }
        this.filter = file.buffer().slice(0, filterBytes);
        this.cells = file.buffer().slice(filterBytes, bytes - filterBytes);
    }

    int filterWords() {
        return filterWords;
    }

    /** False for nearly every hash that the run does not have, at the cost of one read. */
    boolean mayHave(long hash) {
        return Filter.mayHave(filter.getLong(Filter.wordOf(hash, filterWords) * Long.BYTES), hash);
    }

    static Path pathOf(Path folder, long id) {
        return folder.resolve(String.format(Locale.ROOT, "%020d", id));
    }

    long id() {
        return id;
    }

    Path path() {
        return file.path();
    }

    int count() {
        return count;
    }

    long hash(int index) throws DamagedFileException {
        if (!Cell.isIntact(cells, index)) {
            throw new DamagedFileException(
                    path(),
                    "is damaged at byte " + (filter.limit() + index * Cell.BYTES)
                            + " (it is a cache: deleting it while the broker is stopped has it rebuilt)");
        }
        return Cell.hash(cells, index);
    }

    /** The cell must have passed {@link #hash}. */
    long value(int index) {
        return Cell.value(cells, index);
    }

    /** The first cell that sorts at or after the pair, or {@link #count}. Hashes are even, so a guess is close. */
    int seek(long hash, long value) throws DamagedFileException {
        int guess = 0;
        for (int i = 0; i < GUESSES; i++) {
            double share = (double) (hash - Cell.hash(cells, guess)) / (1L << Cell.HASH_BITS);
            guess = (int) Math.max(Math.min(guess + share * count, count - 1), 0);
        }
        int low = guess - 1;
        int high = guess;
        for (int stride = 1; high < count && isBelow(high, hash, value); stride *= 2) {
            low = high;
            high = Math.min(high + stride, count);
        }
        for (int stride = 1; low >= 0 && !isBelow(low, hash, value); stride *= 2) {
            high = low;
            low = Math.max(low - stride, -1);
        }
        while (high - low > 1) {
            int middle = (low + high) >>> 1;
            if (isBelow(middle, hash, value)) {
                low = middle;
            } else {
                high = middle;
            }
        }
        return high;
    }

    private boolean isBelow(int index, long hash, long value) throws DamagedFileException {
        long found = hash(index);
        return found < hash || (found == hash && value(index) < value);
    }

    void sync(Disk disk) throws IOException {
        if (!synced) {
            try (DiskFile open = disk.open(path())) {
                open.sync();
            }
            synced = true;
        }
    }

    void unmap() {
        file.release();
    }
}
