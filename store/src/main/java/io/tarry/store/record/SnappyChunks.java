package io.tarry.store.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.xerial.snappy.Snappy;

/**
 * Snappy data in either form that Kafka clients send: one raw block (librdkafka), or a 16-byte header and then blocks
 * with a 32-bit length each (Java). The library's stream would allocate by those lengths, unchecked.
 */
final class SnappyChunks {
    private static final long FRAMED_MAGIC = 0x82534e4150505900L; // 0x82, "SNAPPY", 0
    private static final int FRAMED_VERSION_AT = 8;
    private static final int FRAMED_HEADER_BYTES = 16;

    private final byte[] data;
    private final ByteBuffer view;

    SnappyChunks(byte[] data, int bytes) {
        this.data = data;
        this.view = ByteBuffer.wrap(data, 0, bytes);
    }

    /** The uncompressed size that the blocks claim. */
    long declaredBytes() throws IOException {
        return sum((at, bytes, before) -> Integer.toUnsignedLong(Snappy.uncompressedLength(data, at, bytes)));
    }

    /** Java consumers refuse framed data of a version below 1. */
    void checkHeader() throws IOException {
        if (isHeaderAt(0) && view.getInt(FRAMED_VERSION_AT) < 1) {
            throw new IOException("its header has the version " + view.getInt(FRAMED_VERSION_AT));
        }
    }

    /** Checks that the blocks hold what they claim, without inflating them. */
    void verify() throws IOException {
        if (sum((at, bytes, before) -> Snappy.isValidCompressedBuffer(data, at, bytes) ? 0 : 1) > 0) {
            throw new IOException("a block is damaged");
        }
    }

    /** The native code writes as much as a block claims, so the target must have {@link #declaredBytes}. */
    int inflateInto(byte[] target) throws IOException {
        return (int) sum((at, bytes, before) -> Snappy.uncompress(data, at, bytes, target, (int) before));
    }

    private long sum(BlockFunction function) throws IOException {
        if (!isHeaderAt(0)) {
            return function.apply(0, view.limit(), 0);
        }
        long total = 0;
        for (int at = 0; at < view.limit(); ) {
            if (isHeaderAt(at)) { // Streams may be joined end to end.
                at += FRAMED_HEADER_BYTES;
                continue;
            }
            int bytes = view.limit() - at < Integer.BYTES ? -1 : view.getInt(at);
            at += Integer.BYTES;
            if (bytes <= 0 || bytes > view.limit() - at) {
                throw new IOException("a block runs past the end");
            }
            total += function.apply(at, bytes, total);
            at += bytes;
        }
        return total;
    }

    private boolean isHeaderAt(int at) {
        return view.limit() - at >= FRAMED_HEADER_BYTES && view.getLong(at) == FRAMED_MAGIC;
    }

    private interface BlockFunction {
        long apply(int at, int bytes, long sumBefore) throws IOException;
    }
}
