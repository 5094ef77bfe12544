package io.tarry.store.key;

import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Arrays;
import net.jpountz.xxhash.XXHash64;
import net.jpountz.xxhash.XXHashFactory;

/** The hashes of the record keys of one batch, seeded with the topic's number. */
public final class KeyHashes {
    private static final XXHash64 XXHASH = XXHashFactory.safeInstance().hash64();
    private static final long[] NONE = {};
    private static final int FIRST_CAPACITY = 16;

    private final int topic;
    private long[] hashes = NONE;
    private int count;

    public KeyHashes(int topic) {
        this.topic = topic;
    }

    public static long of(int topic, ByteBuffer buffer, int at, int bytes) {
        return XXHASH.hash(buffer, at, bytes, topic);
    }

    /** Adds the key of the cursor's record, if it has one. */
    public void add(RecordCursor record) {
        if (record.keyBytes() >= 0) {
            if (count == hashes.length) {
                hashes = Arrays.copyOf(hashes, Math.max(2 * count, FIRST_CAPACITY));
            }
            hashes[count++] = of(topic, record.buffer(), record.keyAt(), record.keyBytes());
        }
    }

    int count() {
        return count;
    }

    long get(int index) {
        return hashes[index];
    }
}
