package io.tarry.store.codec;

import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** CRC-32C, the one checksum of all files. */
public final class Checksum {
    private Checksum() {}

    /** Leaves the buffer's position alone, so the buffer may be shared between threads. */
    public static int of(ByteBuffer buffer, int at, int bytes) {
        var crc = new CRC32C();
        crc.update(buffer.slice(at, bytes));
        return (int) crc.getValue();
    }

    /** Ends the encoder's content with its checksum, and returns both. */
    public static ByteBuffer seal(Encoder content) {
        return content.putInt(of(content.backing(), 0, content.size())).toBuffer();
    }

    /** Returns what was sealed, or null if it is torn or damaged. */
    public static @Nullable ByteBuffer unseal(ByteBuffer sealed) {
        int bytes = sealed.limit() - Integer.BYTES;
        return bytes > 0 && sealed.getInt(bytes) == of(sealed, 0, bytes) ? sealed.slice(0, bytes) : null;
    }
}
