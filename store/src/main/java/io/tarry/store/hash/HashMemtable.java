package io.tarry.store.hash;

import io.tarry.store.codec.Encoder;
import io.tarry.store.sorted.RadixSort;
import java.io.IOException;
import java.util.Arrays;

/**
 * The newest pairs of a {@link HashIndex}, on the heap. It is a hash table whose chains go from newest to oldest, as in
 * RocketMQ's IndexFile.
 */
final class HashMemtable {
    static final int MAX_PAIRS = 64 * 1024;

    private static final int NONE = -1;

    private final long[] hashes;
    private final long[] values;
    private final int payloadWords;
    private final long[] payloads;
    private final int[] earlier;
    private final int[] newest;
    private int size;

    /** The capacity must be a power of two. */
    HashMemtable(int capacity, int payloadWords) {
        this.payloadWords = payloadWords;
        payloads = new long[capacity * payloadWords];
        hashes = new long[capacity];
        values = new long[capacity];
        earlier = new int[capacity];
        newest = new int[capacity];
        Arrays.fill(newest, NONE);
    }

    boolean isFull() {
        return size == hashes.length;
    }

    static long heapBytes(int capacity, int payloadWords) {
        return (long) capacity * (HashPair.bytes(payloadWords) + 2 * Integer.BYTES);
    }

    void add(long hash, long value, long[] payload) {
        int chain = (int) hash & (newest.length - 1);
        hashes[size] = hash;
        values[size] = value;
        System.arraycopy(payload, 0, payloads, size * payloadWords, payloadWords);
        earlier[size] = newest[chain];
        newest[chain] = size++;
    }

    /** Visits the hash's values, newest first, until the visitor returns false. Returns false if it did. Each value's payload is first copied into the array. */
    boolean visitBackwards(long hash, long[] payload, HashIndex.Visitor visitor) throws IOException {
        for (int pair = newest[(int) hash & (newest.length - 1)]; pair != NONE; pair = earlier[pair]) {
            if (hashes[pair] == hash) {
                readPayload(pair, payload);
                if (!visitor.visit(values[pair])) {
                    return false;
                }
            }
        }
        return true;
    }

    private void readPayload(int pair, long[] payload) {
        System.arraycopy(payloads, pair * payloadWords, payload, 0, payload.length);
    }

    void writeSorted(HashRunWriter out) throws IOException {
        var payload = new long[payloadWords];
        for (int pair : RadixSort.orderOf(Arrays.copyOf(hashes, size))) {
            readPayload(pair, payload);
            out.add(hashes[pair], values[pair], payload);
        }
    }

    void save(Encoder out) {
        for (int pair = 0; pair < size; pair++) {
            out.putLong(hashes[pair]).putLong(values[pair]);
            for (int word = 0; word < payloadWords; word++) {
                out.putLong(payloads[pair * payloadWords + word]);
            }
        }
    }
}
