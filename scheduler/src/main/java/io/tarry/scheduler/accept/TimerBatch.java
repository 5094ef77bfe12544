package io.tarry.scheduler.accept;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.Cancellation;
import io.tarry.scheduler.entry.SetAsideEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.entry.TimerHandle;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Frame;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.apache.kafka.common.record.internal.CompressionType;

/**
 * The timers and cancels of one produced batch, in order. They are encoded as entries, and wait here for the writer.
 *
 * <pre>
 * | { isTimer | target | length | body } ...
 * </pre>
 *
 * The target is the {@linkplain Cancellation#key key} of the timer that the entry may cancel or replace.
 */
public final class TimerBatch {
    private static final int IS_TIMER_AT = 0;
    private static final int TARGET_AT = 1;
    private static final int LENGTH_AT = 9;
    private static final int BODY_AT = 13;

    private final Encoder entries;
    private int count;
    private long idBytes;
    private boolean hasTimers;
    private boolean hasCancels;

    public TimerBatch(int expectedBytes) {
        this.entries = new Encoder(expectedBytes + BODY_AT + TimerEntry.FIXED_BYTES);
    }

    /** Reads a batch from the bytes that {@link #toBuffer} returned. */
    public static TimerBatch of(ByteBuffer bytes) {
        var records = new TimerBatch(bytes.remaining());
        records.entries.putRaw(bytes, bytes.position(), bytes.remaining());
        records.forEach((isTimer, target, body) -> records.note(isTimer, idBytesOf(isTimer, target, body)));
        return records;
    }

    /** Returns the {@link #idBytes} of the batch in the bytes that {@link #toBuffer} returned, without copying them. */
    public static long idBytesOf(ByteBuffer bytes) {
        long[] sum = {0};
        forEach(bytes.slice(), (isTimer, target, body) -> sum[0] += idBytesOf(isTimer, target, body));
        return sum[0];
    }

    private static int idBytesOf(boolean isTimer, long target, ByteBuffer body) {
        return target == Cancellation.NO_KEY
                ? 0
                : Cancellation.heapBytes(isTimer ? new TimerEntry(body).id() : new CancelEntry(body).id());
    }

    /** Returns the batch as bytes, in which form a transaction stores it until the commit. */
    public ByteBuffer toBuffer() {
        return entries.toBuffer();
    }

    void addTimer(TimerEntry.Address address, TimerEntry.Schedule schedule, RecordCursor record, long timestamp) {
        ByteBuffer id = schedule.id();
        int at = id == null
                ? begin(/* isTimer= */ true, Cancellation.NO_KEY, 0)
                : begin(/* isTimer= */ true, Cancellation.keyOf(address.topic(), id), Cancellation.heapBytes(id));
        TimerEntry.write(entries, address, schedule, record, timestamp);
        end(at);
    }

    public void addSetAside(SetAsideEntry damaged) {
        addTimer(
                new TimerEntry.Address(ScheduleTopic.NUMBER, 0, CompressionType.NONE),
                new TimerEntry.Schedule(SetAsideEntry.NEVER_MS, 0, null),
                damaged.toRecord(),
                damaged.dueMs());
    }

    public void addCancel(int topic, CancelEntry.Reason reason, ByteBuffer id) {
        hasCancels |= reason != CancelEntry.Reason.REPLACE_ID;
        int at = begin(/* isTimer= */ false, Cancellation.keyOf(topic, id), Cancellation.heapBytes(id));
        CancelEntry.write(entries, topic, reason, id);
        end(at);
    }

    public void addCancel(int topic, CancelEntry.Reason reason, TimerHandle handle) {
        int at = begin(/* isTimer= */ false, Cancellation.keyOf(handle), Cancellation.heapBytes(null));
        CancelEntry.write(entries, topic, reason, CancelEntry.targetOf(handle));
        end(at);
    }

    private int begin(boolean isTimer, long target, int heapBytes) {
        int at = entries.size();
        entries.putByte(isTimer ? 1 : 0).putLong(target).putInt(0);
        note(isTimer, heapBytes);
        return at;
    }

    private void end(int at) {
        entries.backing().putInt(at + LENGTH_AT, entries.size() - at - BODY_AT);
    }

    private void note(boolean isTimer, int heapBytes) {
        idBytes += heapBytes;
        count++;
        hasTimers |= isTimer;
    }

    /** Returns the number of timers and cancels. */
    public int count() {
        return count;
    }

    /** Returns the heap that the batch's cancels and timer ids take in the {@link CancelBacklog}. */
    public long idBytes() {
        return idBytes;
    }

    /**
     * Returns whether every record of the produced batch is still appended at once. That is so when the only entries
     * here are replacements, made for records that have an id and are already due.
     */
    public boolean onlyReplaces() {
        return !hasTimers && !hasCancels;
    }

    /** Returns whether there is any timer, as opposed to only cancels. */
    public boolean hasTimers() {
        return hasTimers;
    }

    /**
     * Returns how many bytes to reserve in a frame. That includes what a record grows by on release, so that every
     * accepted record also fits a frame when it is due.
     */
    public int maxEntryBytes() {
        return entryBytes() + TimerEntry.MAX_RELEASE_GROWTH_BYTES;
    }

    public int entryBytes() {
        return entries.size() + count * (Frame.ENTRY_HEADER_BYTES - BODY_AT);
    }

    interface Visitor {
        void visit(boolean isTimer, long target, ByteBuffer body);
    }

    void forEach(Visitor visitor) {
        forEach(entries.toBuffer(), visitor);
    }

    private static void forEach(ByteBuffer buffer, Visitor visitor) {
        for (int at = 0; at < buffer.limit(); ) {
            int bytes = buffer.getInt(at + LENGTH_AT);
            visitor.visit(
                    buffer.get(at + IS_TIMER_AT) != 0,
                    buffer.getLong(at + TARGET_AT),
                    buffer.slice(at + BODY_AT, bytes));
            at += BODY_AT + bytes;
        }
    }
}
