package io.tarry.store.hash;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappedFile;
import io.tarry.store.sorted.RunFile;
import io.tarry.store.sorted.RunSet;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * One sorted run of a {@link HashIndex}. Its immutable file contains the words of a {@link BloomFilter}, followed by
 * {@link HashPair}s that are sorted by hash and then by value.
 */
final class HashRun {
    private static final int GUESSES = 3;

    private final RunFile file;
    private final MappedFile mapped;
    private final ByteBuffer pairs;
    private final int count;
    private final int pairBytes;
    private final int filterWords;
    private final ByteBuffer filter;

    HashRun(Disk disk, RunFile file, int filterWords, int count, int pairBytes) throws IOException {
        this.pairBytes = pairBytes;
        this.file = file;
        this.count = count;
        this.filterWords = filterWords;
        this.mapped = MappedFile.open(disk, file.path());
        int bytes = mapped.buffer().limit();
        int filterBytes = filterWords * Long.BYTES;
        if (bytes != filterBytes + count * pairBytes) {
            mapped.release();
            throw new DamagedFileException(
                    file.path(), "has %d bytes instead of %d".formatted(bytes, filterBytes + count * pairBytes));
        }
        this.filter = mapped.buffer().slice(0, filterBytes);
        this.pairs = mapped.buffer().slice(filterBytes, bytes - filterBytes);
    }

    /** Checks the Bloom filter, with one read. Returns false for nearly every hash that the run does not contain. */
    boolean mayHave(long hash) {
        return BloomFilter.mayHave(filter.getLong(BloomFilter.wordOf(hash, filterWords) * Long.BYTES), hash);
    }

    RunFile file() {
        return file;
    }

    int count() {
        return count;
    }

    long hash(int index) throws DamagedFileException {
        if (!HashPair.isIntact(pairs, index * pairBytes, pairBytes)) {
            throw new DamagedFileException(
                    file.path(),
                    "is damaged at byte " + (filter.limit() + index * pairBytes)
                            + " (it is a cache: deleting it while the broker is stopped has it rebuilt)");
        }
        return HashPair.hash(pairs, index * pairBytes);
    }

    /** Returns a pair's value without checking its parity, so call {@link #hash} for the pair first. */
    long value(int index) {
        return HashPair.value(pairs, index * pairBytes);
    }

    /** Copies a pair's payload into an array. As with {@link #value}, call {@link #hash} first. */
    void readPayload(int index, long[] payload) {
        HashPair.readPayload(pairs, index * pairBytes, payload);
    }

    /**
     * Returns the index of the first pair that sorts at or after this hash and value, or {@link #count} if there is
     * none. Hashes are uniformly distributed, so the search starts from an interpolated guess.
     */
    int seek(long hash, long value) throws DamagedFileException {
        int guess = 0;
        for (int i = 0; i < GUESSES; i++) {
            double share = (double) (hash - HashPair.hash(pairs, guess * pairBytes)) / (1L << HashPair.HASH_BITS);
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

    void unmap() {
        mapped.release();
    }

    /** Returns the format of a run in the manifest: the number of words in its filter, and its number of pairs. */
    static RunSet.Format<HashRun> format(Disk disk, int pairBytes) {
        return new RunSet.Format<>() {
            @Override
            public RunFile fileOf(HashRun run) {
                return run.file;
            }

            @Override
            public void save(HashRun run, Encoder manifest) {
                manifest.putInt(run.filterWords).putInt(run.count);
            }

            @Override
            public HashRun open(RunFile file, Decoder manifest) throws IOException {
                return new HashRun(disk, file, manifest.getInt(), manifest.getInt(), pairBytes);
            }
        };
    }
}
