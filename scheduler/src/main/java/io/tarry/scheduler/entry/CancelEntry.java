package io.tarry.scheduler.entry;

import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import java.nio.ByteBuffer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The body of a {@link EntryKind#CANCEL} entry. It cancels the timer that it names, if that timer is pending at this
 * point of the log.
 *
 * <pre>
 * 0         8       12       13
 * | arrival | topic | reason | the id, the tag, or a handle's queue (4 bytes) and offset (8 bytes) |
 * </pre>
 */
public record CancelEntry(ByteBuffer body) {
    private static final int ARRIVAL_AT = 0;
    private static final int TOPIC_AT = 8;
    private static final int REASON_AT = 12;
    private static final int TARGET_AT = 13;

    /** Why a timer is cancelled. The ordinals are stored in the log, so the order must not change. */
    public enum Reason {
        /** A producer or an operator has cancelled an id. */
        CANCEL_ID,
        /**
         * A record with the same id was already due when it arrived, so it was appended at once and replaces the timer.
         */
        REPLACE_ID,
        /** An operator has cancelled one timer by its handle. */
        CANCEL_HANDLE,
        /** An operator has released one timer early. Its record is in the same frame as this entry. */
        RELEASE_HANDLE,
        /** An operator has moved one timer. Its copy with the new due time follows in the same frame. */
        MOVE_HANDLE,
        /** A producer or an operator has cancelled every timer with a tag. */
        CANCEL_TAG
    }

    public static CancelEntry of(Entry entry) {
        return new CancelEntry(entry.buffer().slice(entry.bodyAt(), entry.bodyBytes()));
    }

    /** Writes an entry without its arrival, which the writer thread fills in with {@link #assignArrival}. */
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

    /** Returns the id that the entry cancels, or null if it names a handle or a tag. This is safe to call on a damaged body. */
    @SuppressWarnings("EnumOrdinal")
    public @Nullable ByteBuffer id() {
        return body.get(REASON_AT) > Reason.REPLACE_ID.ordinal() ? null : target();
    }

    /** Returns the tag that the entry cancels, or null if it names an id or a handle. This is safe to call on a damaged body. */
    @SuppressWarnings("EnumOrdinal")
    public @Nullable ByteBuffer tag() {
        return body.limit() > TARGET_AT && body.get(REASON_AT) == Reason.CANCEL_TAG.ordinal() ? target() : null;
    }

    private ByteBuffer target() {
        return body.slice(TARGET_AT, body.limit() - TARGET_AT);
    }

    public TimerHandle handle() {
        return new TimerHandle(body.getInt(TARGET_AT), body.getLong(TARGET_AT + Integer.BYTES));
    }

    /** Returns the {@linkplain TimerKeys key} of what the entry cancels. */
    public long key() {
        return switch (reason()) {
            case CANCEL_ID, REPLACE_ID -> TimerKeys.ofId(topic(), target());
            case CANCEL_TAG -> TimerKeys.ofTag(topic(), target());
            case CANCEL_HANDLE, RELEASE_HANDLE, MOVE_HANDLE -> TimerKeys.ofHandle(handle());
        };
    }

    /** Returns the size of the id, tag or handle. */
    int nameBytes() {
        return body.limit() - TARGET_AT;
    }

    /** Returns whether the entry names this id. This is safe to call on a damaged body. */
    public boolean namesId(int topic, ByteBuffer id) {
        return body.limit() > TARGET_AT && topic() == topic && id.equals(id());
    }

    /** Returns a copy on the heap, which stays valid after the log's file is unmapped. */
    public CancelEntry copy() {
        return new CancelEntry(ByteBuffer.wrap(Utils.toArray(body)));
    }
}
