package io.tarry.store.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;

/** Reads what an {@link Encoder} wrote. It does not validate its input, so the input must have passed a checksum. */
public final class Decoder {
    private final ByteBuffer buffer;

    public Decoder(ByteBuffer bytes) {
        buffer = bytes.slice();
    }

    public boolean hasMore() {
        return buffer.hasRemaining();
    }

    public byte getByte() {
        return buffer.get();
    }

    public short getShort() {
        return buffer.getShort();
    }

    public int getInt() {
        return buffer.getInt();
    }

    public long getLong() {
        return buffer.getLong();
    }

    /** Reads what {@link Encoder#putBytes} wrote. The result is a view of the underlying bytes, not a copy. */
    public ByteBuffer getBytes() {
        return getRaw(buffer.getInt());
    }

    /** Reads bytes that have no length prefix, as a view of the underlying bytes. */
    public ByteBuffer getRaw(int bytes) {
        ByteBuffer view = buffer.slice(buffer.position(), bytes);
        buffer.position(buffer.position() + bytes);
        return view;
    }

    public String getString() {
        return UTF_8.decode(getBytes()).toString();
    }

    public Map<String, String> getStrings() {
        var map = new TreeMap<String, String>();
        for (int left = getInt(); left > 0; left--) {
            map.put(getString(), getString());
        }
        return map;
    }

    /** Reads what {@link Encoder#putList} wrote. */
    public <T> List<T> getList(Function<Decoder, T> readItem) {
        var items = new ArrayList<T>();
        for (int left = getInt(); left > 0; left--) {
            items.add(readItem.apply(this));
        }
        return Collections.unmodifiableList(items);
    }
}
