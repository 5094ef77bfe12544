package io.tarry.store.hash;

import io.tarry.store.codec.Encoder;
import java.io.IOException;
import java.util.Arrays;

/**
 * The newest pairs of a {@link HashIndex}, on the heap. It is a hash table whose chains go from newest to oldest, as in
 * RocketMQ's IndexFile.
 */
final class HashMemtable {
    /** The largest capacity, chosen so that a hash and a pair's index fit in one long for sorting. */
    static final int MAX_PAIRS = 1 << (Long.SIZE - HashPair.HASH_BITS);

    private static final int NONE = -1;
    private static final int DIGITS = 1 << Byte.SIZE;

    private final long[] hashes;
    private final long[] values;
    private final int[] earlier;
    private final int[] newest;
    private int size;

    /** The capacity must be a power of two. */
    HashMemtable(int capacity) {
        hashes = new long[capacity];
        values = new long[capacity];
        earlier = new int[capacity];
        newest = new int[capacity];
        Arrays.fill(newest, NONE);
    }

    boolean isFull() {
        return size == hashes.length;
    }

    static long heapBytes(int capacity) {
        return (long) capacity * 2 * (Long.BYTES + Integer.BYTES);
    }

    void add(long hash, long value) {
        int chain = (int) hash & (newest.length - 1);
        hashes[size] = hash;
        values[size] = value;
        earlier[size] = newest[chain];
        newest[chain] = size++;
    }

    /** Visits the hash's values, newest first, until the visitor returns false. Returns false if it did. */
    boolean visitBackwards(long hash, HashIndex.Visitor visitor) throws IOException {
        for (int pair = newest[(int) hash & (newest.length - 1)]; pair != NONE; pair = earlier[pair]) {
            if (hashes[pair] == hash && !visitor.visit(values[pair])) {
                return false;
            }
        }
        return true;
    }

    void writeSorted(HashRunWriter out) throws IOException {
        var order = new long[size];
        Arrays.setAll(order, pair -> hashes[pair] * MAX_PAIRS + pair);
        for (long each : sortedByHash(order)) {
            int pair = (int) each & (MAX_PAIRS - 1);
            out.add(hashes[pair], values[pair]);
        }
    }

    /** Sorts with a stable radix sort, which on random hashes takes a fifth of the time of a comparison sort. */
    private static long[] sortedByHash(long[] keys) {
        long[] from = keys;
        long[] to = new long[keys.length];
        for (int shift = Long.SIZE - HashPair.HASH_BITS; shift < Long.SIZE; shift += Byte.SIZE) {
            var next = new int[DIGITS + 1];
            for (long key : from) {
                next[digit(key, shift) + 1]++;
            }
            for (int digit = 0; digit < DIGITS; digit++) {
                next[digit + 1] += next[digit];
            }
            for (long key : from) {
                to[next[digit(key, shift)]++] = key;
            }
            long[] sorted = to;
            to = from;
            from = sorted;
        }
        return from;
    }

    private static int digit(long key, int shift) {
        return (int) (key >>> shift) & (DIGITS - 1);
    }

    void save(Encoder out) {
        for (int pair = 0; pair < size; pair++) {
            out.putLong(hashes[pair]).putLong(values[pair]);
        }
    }
}
