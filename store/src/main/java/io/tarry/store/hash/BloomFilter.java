package io.tarry.store.hash;

/**
 * The bit arithmetic of a blocked Bloom filter, in which all the bits of a hash lie in one 64-bit word. Words are in
 * the order of their hashes, so the filter of a sorted run can be written as a stream. The top bit of each word makes
 * its parity odd. A word with even parity is damaged, and matches every hash.
 */
final class BloomFilter {
    private static final int HASHES_PER_WORD = 4;
    private static final int BITS_PER_HASH = 5;
    private static final long MIX = 0x9e3779b97f4a7c15L;

    private BloomFilter() {}

    static int wordsFor(int hashes) {
        return hashes / HASHES_PER_WORD + 1;
    }

    static int wordOf(long hash, int words) {
        return (int) (((hash >>> (HashPair.HASH_BITS - Integer.SIZE)) * words) >>> Integer.SIZE);
    }

    static long bitsOf(long hash) {
        long mixed = hash * MIX;
        long bits = 0;
        for (int i = 1; i <= BITS_PER_HASH; i++) {
            bits |= 1L << (mixed >>> (Long.SIZE - 6 * i));
        }
        return bits & Long.MAX_VALUE;
    }

    static long seal(long word) {
        return Long.bitCount(word) % 2 == 0 ? word | Long.MIN_VALUE : word;
    }

    static boolean mayHave(long word, long hash) {
        long bits = bitsOf(hash);
        return (word & bits) == bits || Long.bitCount(word) % 2 == 0;
    }
}
