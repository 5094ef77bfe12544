package io.tarry.scheduler;

import io.tarry.store.codec.Encoder;
import io.tarry.store.log.Frame;
import io.tarry.store.log.FrameBuilder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.function.IntToLongFunction;
import org.apache.kafka.common.record.internal.CompressionType;

/** The held records of one batch, encoded as timer entries and waiting for the writer. */
public final class HeldRecords {
    private static final int QUEUE_AT = 0;
    private static final int LENGTH_AT = 1;
    private static final int BODY_AT = 5;

    private final int topic;
    private final int partition;
    private final CompressionType codec;

    /** For each record: its queue, the length of its entry's body, and that body. */
    private final Encoder entries;

    private int count;

    HeldRecords(int topic, int partition, CompressionType codec, int expectedBytes) {
        this.topic = topic;
        this.partition = partition;
        this.codec = codec;
        this.entries = new Encoder(expectedBytes + BODY_AT + TimerEntry.FIXED_BYTES);
    }

    void add(RecordCursor record, long timestamp, long dueMs, int queue) {
        int at = entries.size();
        entries.putByte(queue).putInt(0);
        TimerEntry.write(entries, dueMs, timestamp, topic, partition, codec, record);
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
