package io.tarry.scheduler.entry;

import io.tarry.scheduler.index.Timer;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.CommitLog;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;

/**
 * The placeholder for a record that fell due and could not be read. It is a {@link TimerEntry} that is addressed to the
 * schedule topic itself and is never due. So it is kept, counted and replicated like any timer, until an operator
 * cancels it.
 *
 * <p>Its record has no headers. The value is the start of the damaged entry's id and content, and the key is:
 *
 * <pre>
 * 0       4       12         20
 * | topic | dueMs | position |
 * </pre>
 *
 * @param topic the number of the damaged record's topic
 * @param position where the damaged entry is in the log
 * @param remains the first bytes of its id, key, value and headers, of which any may be wrong
 */
public record SetAsideEntry(int topic, long dueMs, long position, ByteBuffer remains) {
    public static final long NEVER_MS = Long.MAX_VALUE;

    /** This much of a damaged record is kept, which is enough for an operator to recognise it. */
    private static final int MAX_REMAINS_BYTES = 1024;

    public static SetAsideEntry of(TimerEntry entry) {
        RecordCursor record = entry.record();
        var key = new Decoder(record.buffer().slice(record.keyAt(), record.keyBytes()));
        return new SetAsideEntry(
                key.getInt(),
                key.getLong(),
                key.getLong(),
                record.buffer().slice(record.valueEnd() - record.valueBytes(), record.valueBytes()));
    }

    /**
     * Builds the placeholder for a damaged timer, from what the due index knows of it and what is left of its entry.
     */
    public static SetAsideEntry salvage(CommitLog log, Timer timer) {
        ByteBuffer start =
                log.salvage(timer.position(), Math.min(timer.bytes(), TimerEntry.FIXED_BYTES + MAX_REMAINS_BYTES));
        return new SetAsideEntry(
                timer.topic(),
                timer.dueMs(),
                timer.position(),
                start.position(Math.min(TimerEntry.FIXED_BYTES, start.limit())).slice());
    }

    /** Returns the placeholder as a record in Kafka's encoding. */
    public RecordCursor toRecord() {
        ByteBuffer key =
                new Encoder().putInt(topic).putLong(dueMs).putLong(position).toBuffer();
        return RecordCursor.onContent(new Encoder()
                .putVarlong(key.limit())
                .putRaw(key, 0, key.limit())
                .putVarlong(remains.limit())
                .putRaw(remains, 0, remains.limit())
                .putVarlong(0)
                .toBuffer());
    }
}
