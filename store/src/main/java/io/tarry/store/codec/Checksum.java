package io.tarry.store.codec;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Computes and verifies CRC-32C, the checksum that the store's files use. */
public final class Checksum {
    private Checksum() {}

    /** Returns the checksum of a range. It does not move the buffer's position, so threads may share the buffer. */
    public static int of(ByteBuffer buffer, int at, int bytes) {
        var crc = new CRC32C();
        crc.update(buffer.slice(at, bytes));
        return (int) crc.getValue();
    }

    /** Appends the checksum of the encoder's content, and returns the content followed by the checksum. */
    public static ByteBuffer seal(Encoder content) {
        return content.putInt(of(content.backing(), 0, content.size())).toBuffer();
    }

    /**
     * Verifies the output of {@link #seal}. Returns the content without the checksum, or null if it is torn or damaged.
     */
    public static @Nullable ByteBuffer unseal(ByteBuffer sealed) {
        int bytes = sealed.limit() - Integer.BYTES;
        return bytes > 0 && sealed.getInt(bytes) == of(sealed, 0, bytes) ? sealed.slice(0, bytes) : null;
    }
}
