package io.tarry.store.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.common.utils.internals.ByteUtils;
import org.jspecify.annotations.Nullable;

/** A heap buffer that grows as it is written. {@link Decoder} reads what it writes. */
public final class Encoder {
    /** The free room that {@link #putVarlong} requires, even for a small number. */
    public static final int MAX_VARLONG_BYTES = 10;
    /** Up to this size the buffer doubles when it grows. Above it, the buffer grows by half, to waste less memory. */
    private static final int DOUBLING_BYTES = 1 << 20;

    private static final int FIRST_PIECE_BYTES = 4096;
    private static final int MAX_PIECE_BYTES = 256 * 1024;

    private ByteBuffer buffer;

    /** The buffers that are already full, for an encoder from {@link #inPieces}. Null for an ordinary encoder. */
    private @Nullable List<ByteBuffer> fullPieces;

    private long fullPiecesBytes;

    public Encoder() {
        this(64);
    }

    public Encoder(int expectedBytes) {
        buffer = ByteBuffer.allocate(expectedBytes);
    }

    /**
     * Returns an encoder for large content. When its buffer is full, it starts another one instead of copying into a
     * larger one. Read the result with {@link #pieces}: {@link #size}, {@link #backing} and similar methods refer only
     * to the last piece.
     */
    public static Encoder inPieces() {
        var encoder = new Encoder(FIRST_PIECE_BYTES);
        encoder.fullPieces = new ArrayList<>();
        return encoder;
    }

    /** Returns the buffers that hold everything written so far, in order. */
    public List<ByteBuffer> pieces() {
        var all = new ArrayList<ByteBuffer>(fullPieces == null ? List.of() : fullPieces);
        all.add(toBuffer());
        return all;
    }

    /** The size of all {@link #pieces}. */
    public long totalBytes() {
        return fullPiecesBytes + size();
    }

    public int size() {
        return buffer.position();
    }

    /** Returns the bytes written so far, as a view of this encoder's buffer. */
    public ByteBuffer toBuffer() {
        return buffer.slice(0, size());
    }

    /** Returns the underlying buffer, for absolute reads and writes. The next write to this encoder may replace it. */
    public ByteBuffer backing() {
        return buffer;
    }

    /** Sets the size of the content, so that the next write starts after the first {@code bytes} bytes. */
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

    /** Writes a zigzag varint, as in Kafka's record format. */
    public Encoder putVarlong(long value) {
        ByteUtils.writeVarlong(value, room(MAX_VARLONG_BYTES));
        return this;
    }

    /** Writes the bytes with no length prefix. */
    public Encoder putRaw(byte[] bytes) {
        room(bytes.length).put(bytes);
        return this;
    }

    /** Writes a range of the source buffer with no length prefix. */
    public Encoder putRaw(ByteBuffer source, int at, int bytes) {
        room(bytes).put(size(), source, at, bytes).position(size() + bytes);
        return this;
    }

    /** Writes a 32-bit length, and then the buffer's remaining bytes. */
    public Encoder putBytes(ByteBuffer bytes) {
        return putInt(bytes.remaining()).putRaw(bytes, bytes.position(), bytes.remaining());
    }

    public Encoder putString(String text) {
        return putBytes(ByteBuffer.wrap(text.getBytes(UTF_8)));
    }

    /** Writes a 32-bit count, and then each key and its value. */
    public Encoder putStrings(Map<String, String> map) {
        putInt(map.size());
        map.forEach((name, value) -> putString(name).putString(value));
        return this;
    }

    /** Writes a 32-bit count, and then each item. */
    public <T> Encoder putList(Collection<T> items, BiConsumer<Encoder, T> writeItem) {
        putInt(items.size());
        items.forEach(item -> writeItem.accept(this, item));
        return this;
    }

    private ByteBuffer room(int bytes) {
        if (buffer.remaining() < bytes && fullPieces != null) {
            fullPiecesBytes += size();
            fullPieces.add(buffer.flip());
            buffer = ByteBuffer.allocate(Math.max(bytes, (int) Math.min(fullPiecesBytes, MAX_PIECE_BYTES)));
        } else if (buffer.remaining() < bytes) {
            int needed = Math.addExact(size(), bytes);
            buffer = ByteBuffer.allocate(Math.max(needed, size() < DOUBLING_BYTES ? 2 * size() : size() + size() / 2))
                    .put(buffer.flip());
        }
        return buffer;
    }
}
