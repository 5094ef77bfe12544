package io.tarry.store.log.format;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;

/**
 * The metadata of an entry, including the fields that come from its frame's header. It is stored with an entry that is
 * kept outside its frame, as in a packed file.
 *
 * <pre>
 * 0      1       5           9            17        21     25             33          37
 * | kind | topic | partition | frameIndex | ordinal | term | appendTimeMs | bodyBytes |
 * </pre>
 */
public record EntryHeader(
        EntryKind kind,
        int topic,
        int partition,
        long frameIndex,
        int ordinal,
        long term,
        long appendTimeMs,
        int bodyBytes) {
    public static final int BYTES = 37;
    public static final int BODY_BYTES_AT = 33;

    public static EntryHeader of(Entry entry, int bodyBytes) {
        return new EntryHeader(
                entry.kind(),
                entry.topic(),
                entry.partition(),
                entry.frameIndex(),
                entry.ordinal(),
                entry.term(),
                entry.appendTimeMs(),
                bodyBytes);
    }

    public static EntryHeader read(Decoder in) {
        return new EntryHeader(
                EntryKind.of(in.getByte()),
                in.getInt(),
                in.getInt(),
                in.getLong(),
                in.getInt(),
                in.getInt(),
                in.getLong(),
                in.getInt());
    }

    public Encoder write(Encoder out) {
        return out.putByte(kind.code())
                .putInt(topic)
                .putInt(partition)
                .putLong(frameIndex)
                .putInt(ordinal)
                .putInt(Math.toIntExact(term))
                .putLong(appendTimeMs)
                .putInt(bodyBytes);
    }
}
