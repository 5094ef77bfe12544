package io.tarry.store.record;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.xerial.snappy.Snappy;

/**
 * Reads Snappy data in either form that Kafka clients send: one raw block (librdkafka), or a 16-byte header followed by
 * blocks that each have a 32-bit length (Java). The library's own stream is not used, because it allocates by those
 * lengths without checking them.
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

    /** Rejects framed data with a version below 1, because Java consumers cannot read it. */
    void checkHeader() throws IOException {
        if (isHeaderAt(0) && view.getInt(FRAMED_VERSION_AT) < 1) {
            throw new IOException("its header has the version " + view.getInt(FRAMED_VERSION_AT));
        }
    }

    /** Checks that each block is valid and has the size that it declares, without decompressing it. */
    void verify() throws IOException {
        if (sum((at, bytes, before) -> Snappy.isValidCompressedBuffer(data, at, bytes) ? 0 : 1) > 0) {
            throw new IOException("a block is damaged");
        }
    }

    /**
     * Decompresses all blocks. The native code does not check bounds, so the target must have room for
     * {@link #declaredBytes}.
     */
    int inflateInto(byte[] target) throws IOException {
        return (int) sum((at, bytes, before) -> Snappy.uncompress(data, at, bytes, target, (int) before));
    }

    private long sum(BlockFunction function) throws IOException {
        if (!isHeaderAt(0)) {
            return function.apply(0, view.limit(), 0);
        }
        long total = 0;
        for (int at = 0; at < view.limit(); ) {
            if (isHeaderAt(at)) { // Several streams may be concatenated.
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
