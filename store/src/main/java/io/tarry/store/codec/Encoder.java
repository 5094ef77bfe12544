package io.tarry.store.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.common.utils.internals.ByteUtils;

/** A heap buffer that grows as it is written. {@link Decoder} reads what it writes. */
public final class Encoder {
    private static final int MAX_VARLONG_BYTES = 10;
    /** Above this the buffer grows by half, which wastes less. */
    private static final int DOUBLING_BYTES = 1 << 20;

    private ByteBuffer buffer;

    public Encoder() {
        this(64);
    }

    public Encoder(int expectedBytes) {
        buffer = ByteBuffer.allocate(expectedBytes);
    }

    public int size() {
        return buffer.position();
    }

    /** What has been written. Shares its bytes with this encoder. */
    public ByteBuffer toBuffer() {
        return buffer.slice(0, size());
    }

    /** The bytes so far, for absolute reads and writes until the next write to this encoder. */
    public ByteBuffer backing() {
        return buffer;
    }

    /** Leaves room for bytes that are then set in the {@link #backing} buffer. */
    public Encoder skip(int bytes) {
        room(bytes).position(size() + bytes);
        return this;
    }

    /** Forgets everything after the first bytes. */
    public void truncate(int bytes) {
        buffer.position(bytes);
    }

    public Encoder putByte(int value) {
        room(Byte.BYTES).put((byte) value);
        return this;
    }

    public Encoder putShort(short value) {
        room(Short.BYTES).putShort(value);
        return this;
    }

    public Encoder putInt(int value) {
        room(Integer.BYTES).putInt(value);
        return this;
    }

    public Encoder putLong(long value) {
        room(Long.BYTES).putLong(value);
        return this;
    }

    /** A number in the zigzag form of Kafka's records. */
    public Encoder putVarlong(long value) {
        ByteUtils.writeVarlong(value, room(MAX_VARLONG_BYTES));
        return this;
    }

    /** The bytes alone, with no length. */
    public Encoder putRaw(byte[] bytes) {
        room(bytes.length).put(bytes);
        return this;
    }

    /** The bytes alone, with no length. */
    public Encoder putRaw(ByteBuffer source, int at, int bytes) {
        int end = size() + bytes;
        room(bytes).put(size(), source, at, bytes).position(end);
        return this;
    }

    /** A 32-bit length, then the buffer's remaining bytes. */
    public Encoder putBytes(ByteBuffer bytes) {
        return putInt(bytes.remaining()).putRaw(bytes, bytes.position(), bytes.remaining());
    }

    public Encoder putString(String text) {
        return putBytes(ByteBuffer.wrap(text.getBytes(UTF_8)));
    }

    /** A 32-bit count, then each name and its value. */
    public Encoder putStrings(Map<String, String> map) {
        putInt(map.size());
        map.forEach((name, value) -> putString(name).putString(value));
        return this;
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes) {
            int needed = Math.addExact(size(), bytes);
            buffer = ByteBuffer.allocate(Math.max(needed, size() < DOUBLING_BYTES ? 2 * size() : size() + size() / 2))
                    .put(buffer.flip());
        }
        return buffer;
    }
}
