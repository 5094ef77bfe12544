package io.tarry.scheduler;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Frame;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;

/**
 * What one batch asks of the scheduler, in order: records to hold and ids to cancel, encoded as entries and waiting for
 * the writer.
 *
 * <pre>
 * | { isTimer | target | length | body } ...
 * </pre>
 *
 * The target is the {@link Withdrawals} key of the timer that the entry may withdraw.
 */
public final class HeldRecords {
    private static final int IS_TIMER_AT = 0;
    private static final int TARGET_AT = 1;
    private static final int LENGTH_AT = 9;
    private static final int BODY_AT = 13;

    private final Encoder entries;
    private int count;
    private boolean holdsAny;
    private boolean cancelsAny;

    HeldRecords(int expectedBytes) {
        this.entries = new Encoder(expectedBytes + BODY_AT + TimerEntry.FIXED_BYTES);
    }

    /** Reads what {@link #toBuffer} gave. */
    public static HeldRecords of(ByteBuffer bytes) {
        var records = new HeldRecords(bytes.remaining());
        records.entries.putRaw(bytes, bytes.position(), bytes.remaining());
        records.forEach((isTimer, target, body) -> records.note(isTimer));
        return records;
    }

    /** The records as bytes, for one who holds them back until a transaction commits. */
    public ByteBuffer toBuffer() {
        return entries.toBuffer();
    }

    void addTimer(TimerEntry.Address address, DelayHeaders headers, RecordCursor record, long timestamp) {
        ByteBuffer id = headers.id();
        int at = begin(/* isTimer= */ true, id == null ? Withdrawals.NONE : Withdrawals.keyOf(address.topic(), id));
        TimerEntry.write(entries, address, headers, record, timestamp);
        end(at);
    }

    void addCancel(int topic, CancelEntry.Reason reason, ByteBuffer id) {
        cancelsAny |= reason != CancelEntry.Reason.REPLACE_ID;
        int at = begin(/* isTimer= */ false, Withdrawals.keyOf(topic, id));
        CancelEntry.write(entries, topic, reason, id);
        end(at);
    }

    void addCancel(TimerEntry timer, CancelEntry.Reason reason) {
        int at = begin(/* isTimer= */ false, Withdrawals.keyOf(timer.arrival()));
        CancelEntry.write(entries, timer.topic(), reason, CancelEntry.targetOf(timer.handle()));
        end(at);
    }

    private int begin(boolean isTimer, long target) {
        int at = entries.size();
        entries.putByte(isTimer ? 1 : 0).putLong(target).putInt(0);
        note(isTimer);
        return at;
    }

    private void end(int at) {
        entries.backing().putInt(at + LENGTH_AT, entries.size() - at - BODY_AT);
    }

    private void note(boolean isTimer) {
        count++;
        holdsAny |= isTimer;
    }

    /** How many entries there are. */
    public int count() {
        return count;
    }

    /** Whether each entry was made for a record that is appended at once, rather than in a record's place. */
    public boolean onlyReplaces() {
        return !holdsAny && !cancelsAny;
    }

    /** False if there are only cancels. */
    public boolean holdsAny() {
        return holdsAny;
    }

    /** What to reserve in a frame. It includes the room that release needs, so that accepted means deliverable. */
    public int maxEntryBytes() {
        return entryBytes() + ReleaseStep.MAX_GROWTH_BYTES;
    }

    int entryBytes() {
        return entries.size() + count * (Frame.ENTRY_HEADER_BYTES - BODY_AT);
    }

    interface Visitor {
        void visit(boolean isTimer, long target, ByteBuffer body);
    }

    void forEach(Visitor visitor) {
        ByteBuffer buffer = entries.backing();
        for (int at = 0; at < entries.size(); ) {
            int bytes = buffer.getInt(at + LENGTH_AT);
            visitor.visit(
                    buffer.get(at + IS_TIMER_AT) != 0,
                    buffer.getLong(at + TARGET_AT),
                    buffer.slice(at + BODY_AT, bytes));
            at += BODY_AT + bytes;
        }
    }
}
