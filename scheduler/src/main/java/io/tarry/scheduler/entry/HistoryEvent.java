package io.tarry.scheduler.entry;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import org.apache.kafka.common.utils.Utils;

/**
 * Something that happened to an id.
 *
 * <pre>
 * 0         8        16      24     25            27
 * | arrival | timeMs | dueMs | type | idBytes (2) | id | partition (4) and offset (8), if it was delivered |
 * </pre>
 *
 * @param arrival orders the events of an id. It is the arrival of the timer or cancel that caused the event, or a number of its own.
 * @param dueMs the due time of the record that the event is about, or {@link #NO_DUE_TIME}
 */
public record HistoryEvent(
        int topic, ByteBuffer id, Type type, long arrival, long timeMs, long dueMs, int partition, long offset) {
    public static final long NO_DUE_TIME = 0;

    /** The size of the largest kind of event, without its id. */
    static final int MAX_FIXED_BYTES = 39;

    static final int ID_AT = 27;
    private static final int TYPE_AT = 24;
    private static final int ID_BYTES_AT = 25;

    private static final List<Type> TYPES = List.of(Type.values());

    /** The ordinals are stored in the log, so the order must not change. */
    public enum Type {
        SCHEDULED,
        /** A new record took the place of a pending one. */
        REPLACED,
        /** A record was not stored, because its {@code x-delay-if} did not hold. */
        IGNORED,
        MOVED,
        CANCELLED,
        /** A cancel found nothing pending. */
        CANCEL_MISSED,
        EXPIRED,
        DELIVERED;

        /** The name that users see. */
        public String text() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /** Makes an event other than a delivery, which has no arrival yet. */
    public static HistoryEvent of(Type type, int topic, ByteBuffer id, long timeMs, long dueMs) {
        return new HistoryEvent(topic, id, type, 0, timeMs, dueMs, 0, 0);
    }

    /** Makes an event about a timer that has an id. The id is copied, so the event stays valid after the log's file is unmapped. */
    public static HistoryEvent of(Type type, TimerEntry timer, long timeMs, long dueMs) {
        return new HistoryEvent(
                timer.topic(),
                ByteBuffer.wrap(Utils.toArray(requireNonNull(timer.id()))),
                type,
                0,
                timeMs,
                dueMs,
                timer.partition(),
                0);
    }

    public HistoryEvent withArrival(long value) {
        return new HistoryEvent(topic, id, type, value, timeMs, dueMs, partition, offset);
    }

    public HistoryEvent withId(ByteBuffer value) {
        return new HistoryEvent(topic, value, type, arrival, timeMs, dueMs, partition, offset);
    }

    /** Returns the event of a delivery whose offset was counted from the start of its batch, now that the batch has an offset. */
    public HistoryEvent withBaseOffset(long baseOffset) {
        return new HistoryEvent(topic, id, type, arrival, timeMs, dueMs, partition, baseOffset + offset);
    }

    @SuppressWarnings("EnumOrdinal")
    public void write(Encoder out) {
        out.putLong(arrival).putLong(timeMs).putLong(dueMs).putByte(type.ordinal());
        out.putShort((short) id.limit()).putRaw(id, 0, id.limit());
        if (type == Type.DELIVERED) {
            out.putInt(partition).putLong(offset);
        }
    }

    /** Reads an event whose id is a view of the decoder's bytes. */
    public static HistoryEvent read(int topic, Decoder in) {
        long arrival = in.getLong();
        long timeMs = in.getLong();
        long dueMs = in.getLong();
        Type type = TYPES.get(in.getByte());
        ByteBuffer id = in.getRaw(in.getShort());
        boolean delivered = type == Type.DELIVERED;
        return new HistoryEvent(
                topic, id, type, arrival, timeMs, dueMs, delivered ? in.getInt() : 0, delivered ? in.getLong() : 0);
    }

    static int idBytesAt(ByteBuffer events, int at) {
        return events.getShort(at + ID_BYTES_AT);
    }

    /** Returns the size of the event that starts at an index. */
    static int bytesAt(ByteBuffer events, int at) {
        return idBytesAt(events, at)
                + (TYPES.get(events.get(at + TYPE_AT)) == Type.DELIVERED ? MAX_FIXED_BYTES : ID_AT);
    }
}
