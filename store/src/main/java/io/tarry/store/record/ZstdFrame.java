package io.tarry.store.record;

import com.github.luben.zstd.Zstd;
import java.nio.ByteBuffer;

/**
 * Reads the header of zstd data (RFC 8878).
 *
 * <pre>
 * 0       4            5
 * | magic | descriptor | window, unless the descriptor says "single segment" | ...
 * </pre>
 */
final class ZstdFrame {
    private static final int MAGIC = 0x28b52ffd;
    private static final int DESCRIPTOR_AT = 4;
    private static final int WINDOW_AT = 5;
    private static final int SINGLE_SEGMENT_FLAG = 0x20;
    private static final int MIN_WINDOW_LOG = 10;

    /** Consumers read zstd as a stream, and the streaming decoder refuses a window above 128 MiB. */
    private static final int MAX_WINDOW_LOG = 27;

    private ZstdFrame() {}

    /**
     * Whether data that was decompressed in one call is certain to decompress the same way as a stream. That is true of
     * a single zstd frame whose window size consumers accept, and whose content fits in that window.
     */
    static boolean isSafeToStream(byte[] data, int bytes, int inflatedBytes) {
        if (bytes <= WINDOW_AT
                || ByteBuffer.wrap(data).getInt() != MAGIC
                || Zstd.findFrameCompressedSize(data, 0, bytes) != bytes) {
            return false;
        }
        int windowLog = MIN_WINDOW_LOG + (Byte.toUnsignedInt(data[WINDOW_AT]) >> 3);
        return (data[DESCRIPTOR_AT] & SINGLE_SEGMENT_FLAG) != 0
                || (windowLog < MAX_WINDOW_LOG && inflatedBytes <= 1 << windowLog);
    }
}
