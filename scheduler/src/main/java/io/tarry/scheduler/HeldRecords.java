package io.tarry.scheduler;

import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Frame;
import io.tarry.store.log.FrameBuilder;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;

/** The held records of one batch, encoded as timer entries and waiting for the writer. */
public final class HeldRecords {
    private static final int QUEUE_AT = 0;
    private static final int LENGTH_AT = 1;
    private static final int BODY_AT = 5;

    /** For each record: its queue, the length of its entry's body, and that body. */
    private final Encoder entries;

    private int count;

    HeldRecords(int expectedBytes) {
        this.entries = new Encoder(expectedBytes + BODY_AT + TimerEntry.FIXED_BYTES);
    }

    /** Reads what {@link #toBuffer} gave. */
    public static HeldRecords of(ByteBuffer bytes) {
        var records = new HeldRecords(bytes.remaining());
        records.entries.putRaw(bytes, bytes.position(), bytes.remaining());
        for (int at = 0;
                at < records.entries.size();
                at += BODY_AT + records.entries.backing().getInt(at + LENGTH_AT)) {
            records.count++;
        }
        return records;
    }

    /** The records as bytes, for one who holds them back until a transaction commits. */
    public ByteBuffer toBuffer() {
        return entries.toBuffer();
    }

    /** Adds an entry for a queue, with the body that the function writes. */
    void add(int queue, Consumer<Encoder> body) {
        int at = entries.size();
        body.accept(entries.putByte(queue).putInt(0));
        entries.backing().putInt(at + LENGTH_AT, entries.size() - at - BODY_AT);
        count++;
    }

    public int count() {
        return count;
    }

    /** What to reserve in a frame. It includes the room that release needs, so that accepted means deliverable. */
    public int maxEntryBytes() {
        return entries.size() + count * (Frame.ENTRY_HEADER_BYTES - BODY_AT) + ReleaseStep.MAX_GROWTH_BYTES;
    }

    /** Adds the entries, each at the offset that the function gives for its queue. */
    void appendTo(FrameBuilder frame, IntToLongFunction takeOffset) {
        ByteBuffer buffer = entries.backing();
        for (int at = 0; at < entries.size(); ) {
            int queue = buffer.get(at + QUEUE_AT);
            int bytes = buffer.getInt(at + LENGTH_AT);
            frame.addTimer(ScheduleTopic.NUMBER, queue, buffer, at + BODY_AT, bytes, takeOffset.applyAsLong(queue));
            at += BODY_AT + bytes;
        }
    }
}
