package io.tarry.store.hash;

import io.tarry.store.codec.Encoder;
import java.nio.ByteBuffer;

/**
 * One pair of a {@link HashRun}. All pairs of an index have a payload of the same number of 64-bit words, which may be 0.
 *
 * <pre>
 * 0      6        8       16
 * | hash | parity | value | payload ...
 * </pre>
 *
 * The parity is the XOR of the other 16-bit words, inverted.
 */
final class HashPair {
    static final int HASH_BITS = 48;

    private static final int VALUE_AT = 8;
    private static final int PAYLOAD_AT = 16;
    private static final int PARITY_BITS = Long.SIZE - HASH_BITS;
    private static final int PARITY_MASK = (1 << PARITY_BITS) - 1;

    private HashPair() {}

    static int bytes(int payloadWords) {
        return PAYLOAD_AT + payloadWords * Long.BYTES;
    }

    /** Returns the top 48 bits of a 64-bit hash, which are the ones that are stored. */
    static long shorten(long hash) {
        return hash >>> PARITY_BITS;
    }

    static void write(Encoder out, long hash, long value, long[] payload) {
        long head = hash << PARITY_BITS;
        long all = head ^ value;
        for (long word : payload) {
            all ^= word;
        }
        out.putLong(head | (fold(all) ^ PARITY_MASK)).putLong(value);
        for (long word : payload) {
            out.putLong(word);
        }
    }

    static long hash(ByteBuffer pairs, int at) {
        return pairs.getLong(at) >>> PARITY_BITS;
    }

    static long value(ByteBuffer pairs, int at) {
        return pairs.getLong(at + VALUE_AT);
    }

    static void readPayload(ByteBuffer pairs, int at, long[] payload) {
        for (int word = 0; word < payload.length; word++) {
            payload[word] = pairs.getLong(at + PAYLOAD_AT + word * Long.BYTES);
        }
    }

    static boolean isIntact(ByteBuffer pairs, int at, int bytes) {
        long all = pairs.getLong(at) ^ value(pairs, at);
        for (int offset = PAYLOAD_AT; offset < bytes; offset += Long.BYTES) {
            all ^= pairs.getLong(at + offset);
        }
        return fold(all) == PARITY_MASK;
    }

    private static int fold(long bits) {
        int half = Long.hashCode(bits);
        return (half ^ (half >>> PARITY_BITS)) & PARITY_MASK;
    }
}
