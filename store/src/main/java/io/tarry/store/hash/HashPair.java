package io.tarry.store.hash;

import io.tarry.store.codec.Encoder;
import java.nio.ByteBuffer;

/**
 * One pair of a {@link HashRun}.
 *
 * <pre>
 * 0      6        8       16
 * | hash | parity | value |
 * </pre>
 *
 * The parity is the XOR of the other 16-bit words, inverted.
 */
final class HashPair {
    static final int BYTES = 16;
    static final int HASH_BITS = 48;
    private static final int PARITY_BITS = Long.SIZE - HASH_BITS;
    private static final int PARITY_MASK = (1 << PARITY_BITS) - 1;

    private HashPair() {}

    /** Returns the top 48 bits of a 64-bit hash, which are the ones that are stored. */
    static long shorten(long hash) {
        return hash >>> PARITY_BITS;
    }

    static void write(Encoder out, long hash, long value) {
        long head = hash << PARITY_BITS;
        out.putLong(head | (fold(head ^ value) ^ PARITY_MASK)).putLong(value);
    }

    static long hash(ByteBuffer pairs, int index) {
        return pairs.getLong(index * BYTES) >>> PARITY_BITS;
    }

    static long value(ByteBuffer pairs, int index) {
        return pairs.getLong(index * BYTES + Long.BYTES);
    }

    static boolean isIntact(ByteBuffer pairs, int index) {
        return fold(pairs.getLong(index * BYTES) ^ value(pairs, index)) == PARITY_MASK;
    }

    private static int fold(long bits) {
        int half = Long.hashCode(bits);
        return (half ^ (half >>> PARITY_BITS)) & PARITY_MASK;
    }
}
