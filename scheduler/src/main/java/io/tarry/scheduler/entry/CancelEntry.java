package io.tarry.scheduler.entry;

import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import java.nio.ByteBuffer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The body of a {@link EntryKind#CANCEL} entry. It withdraws the timer that it names, if that is pending at this point
 * of the log.
 *
 * <pre>
 * 0         8       12       13
 * | arrival | topic | reason | the id, or a handle's queue (4 bytes) and offset (8 bytes) |
 * </pre>
 */
public record CancelEntry(ByteBuffer body) {
    private static final int ARRIVAL_AT = 0;
    private static final int TOPIC_AT = 8;
    private static final int REASON_AT = 12;
    private static final int TARGET_AT = 13;

    /** Why a timer is withdrawn. The order gives the codes. */
    public enum Reason {
        /** A cancel of an id. */
        CANCEL_ID,
        /** A record with the id that did not have to wait. */
        REPLACE_ID,
        /** An operator's cancel of one timer. */
        CANCEL_HANDLE,
        /** An operator's release of one timer, whose record is in the same frame. */
        RELEASE_HANDLE
    }

    public static CancelEntry of(Entry entry) {
        return new CancelEntry(entry.buffer().slice(entry.bodyAt(), entry.bodyBytes()));
    }

    /** Writes an entry for {@link #assignArrival} to complete. */
    @SuppressWarnings("EnumOrdinal")
    public static void write(Encoder out, int topic, Reason reason, ByteBuffer target) {
        out.putLong(0).putInt(topic).putByte(reason.ordinal()).putRaw(target, target.position(), target.remaining());
    }

    public static ByteBuffer targetOf(TimerHandle handle) {
        return new Encoder().putInt(handle.queue()).putLong(handle.offset()).toBuffer();
    }

    public void assignArrival(long arrival) {
        body.putLong(ARRIVAL_AT, arrival);
    }

    public long arrival() {
        return body.getLong(ARRIVAL_AT);
    }

    public int topic() {
        return body.getInt(TOPIC_AT);
    }

    public Reason reason() {
        return Reason.values()[body.get(REASON_AT)];
    }

    /** Null if it names a handle. */
    public @Nullable ByteBuffer id() {
        return namesHandle() ? null : body.slice(TARGET_AT, body.limit() - TARGET_AT);
    }

    public TimerHandle handle() {
        return new TimerHandle(body.getInt(TARGET_AT), body.getLong(TARGET_AT + Integer.BYTES));
    }

    /** Whether it names a handle, rather than an id. The body need not be intact. */
    @SuppressWarnings("EnumOrdinal")
    public boolean namesHandle() {
        return body.get(REASON_AT) > Reason.REPLACE_ID.ordinal();
    }

    /** Whether it names this id. The body need not be intact. */
    public boolean namesId(int topic, ByteBuffer id) {
        return body.limit() > TARGET_AT && topic() == topic && id.equals(id());
    }

    /** The same entry, on the heap. */
    public CancelEntry copy() {
        return new CancelEntry(ByteBuffer.wrap(Utils.toArray(body)));
    }
}
