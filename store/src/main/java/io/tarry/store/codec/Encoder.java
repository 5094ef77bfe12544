package io.tarry.store.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.internals.ByteUtils;
import org.jspecify.annotations.Nullable;

/** A heap buffer that grows as it is written. {@link Decoder} reads what it writes. */
public final class Encoder {
    /** {@link #putVarlong} needs this much room, whatever the number. */
    public static final int MAX_VARLONG_BYTES = 10;
    /** Above this the buffer grows by half, which wastes less. */
    private static final int DOUBLING_BYTES = 1 << 20;

    private static final int FIRST_PIECE_BYTES = 4096;
    private static final int MAX_PIECE_BYTES = 256 * 1024;

    private ByteBuffer buffer;

    /** Null unless full buffers are put aside instead of being copied into larger ones. */
    private @Nullable List<ByteBuffer> fullPieces;

    private long fullPiecesBytes;

    public Encoder() {
        this(64);
    }

    public Encoder(int expectedBytes) {
        buffer = ByteBuffer.allocate(expectedBytes);
    }

    /**
     * An encoder for content of any size, which it keeps in {@link #pieces} and never copies. {@link #size},
     * {@link #backing} and the like refer only to the last piece.
     */
    public static Encoder inPieces() {
        var encoder = new Encoder(FIRST_PIECE_BYTES);
        encoder.fullPieces = new ArrayList<>();
        return encoder;
    }

    /** All that has been written, in order. */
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
        room(bytes).put(size(), source, at, bytes).position(size() + bytes);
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
