package io.tarry.store.hash;

import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.sorted.RunFile;
import java.io.Closeable;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Writes a {@link HashRun} from pairs that are added in sorted order. Closing it before {@link #finish} deletes the
 * file.
 */
final class HashRunWriter implements Closeable {
    private static final int BUFFER_BYTES = 64 * 1024;

    private final Disk disk;
    private final RunFile target;
    private final DiskFile file;
    private final int filterWords;
    private final int payloadWords;
    private final Region filter;
    private final Region pairs;
    private int finishedWords;
    private long word;
    private int count;
    private long lastHash = -1;
    private long lastValue;
    private boolean kept;

    /** A part of the file that is written sequentially through a buffer. */
    private final class Region {
        final Encoder pending = new Encoder();
        long position;

        Region(long position) {
            this.position = position;
        }

        void writeIfAtLeast(int bytes) throws IOException {
            if (pending.size() >= bytes) {
                file.write(pending.toBuffer(), position);
                position += pending.size();
                pending.truncate(0);
            }
        }
    }

    HashRunWriter(Disk disk, RunFile target, int expectedPairs, int payloadWords) throws IOException {
        this.payloadWords = payloadWords;
        this.filterWords = BloomFilter.wordsFor(expectedPairs);
        this.filter = new Region(0);
        this.pairs = new Region((long) filterWords * Long.BYTES);
        this.disk = disk;
        this.target = target;
        this.file = disk.open(target.path());
    }

    int payloadWords() {
        return payloadWords;
    }

    void add(long hash, long value, long[] payload) throws IOException {
        if (hash != lastHash || value != lastValue) {
            finishWordsBelow(BloomFilter.wordOf(hash, filterWords));
            word |= BloomFilter.bitsOf(hash);
            HashPair.write(pairs.pending, hash, value, payload);
            pairs.writeIfAtLeast(BUFFER_BYTES);
            count++;
            lastHash = hash;
            lastValue = value;
        }
    }

    private void finishWordsBelow(int index) throws IOException {
        for (; finishedWords < index; finishedWords++) {
            filter.pending.putLong(BloomFilter.seal(word));
            filter.writeIfAtLeast(BUFFER_BYTES);
            word = 0;
        }
    }

    /** Completes the file and opens it as a run. Returns null if nothing was added. */
    @Nullable
    HashRun finish() throws IOException {
        if (count == 0) {
            return null;
        }
        finishWordsBelow(filterWords);
        filter.writeIfAtLeast(1);
        pairs.writeIfAtLeast(1);
        var run = new HashRun(disk, target, filterWords, count, HashPair.bytes(payloadWords));
        kept = true;
        return run;
    }

    @Override
    public void close() throws IOException {
        file.close();
        if (!kept) {
            disk.delete(target.path());
        }
    }
}
