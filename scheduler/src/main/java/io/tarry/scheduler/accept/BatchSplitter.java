package io.tarry.scheduler.accept;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.scheduler.header.DelayedContent;
import io.tarry.store.codec.Encoder;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.apache.kafka.common.InvalidRecordException;

/**
 * Splits a produced batch into the records that are appended to their partition now, and the timers and cancels for the
 * scheduler.
 */
public final class BatchSplitter {
    private final DelayHeaders headers;
    private final long nowMs;
    private final TimerEntry.Address address;
    private final TimerBatch timers;
    private final BatchBuilder immediate = new BatchBuilder(0);
    private final Encoder scratch = new Encoder();

    /** Starts to split one batch. {@code recordBytes} is roughly the batch's size, and only sizes a buffer. */
    public BatchSplitter(DelayHeaders headers, long nowMs, TimerEntry.Address address, int recordBytes) {
        this.headers = headers;
        this.nowMs = nowMs;
        this.address = address;
        this.timers = new TimerBatch(recordBytes);
    }

    /**
     * Adds the record that the cursor is on, or throws {@link InvalidRecordException} if its delay headers are not
     * valid.
     */
    public void add(RecordCursor record, long timestamp) {
        if (!headers.read(record)) {
            immediate.add(timestamp, record.buffer(), record.contentAt(), record.recordEnd() - record.contentAt());
        } else if (headers.cancels()) {
            timers.addCancel(address.topic(), CancelEntry.Reason.CANCEL_ID, requireNonNull(headers.id()));
        } else if (headers.dueMs() > nowMs) {
            timers.addTimer(
                    address,
                    new TimerEntry.Schedule(headers.dueMs(), headers.queue(), headers.id()),
                    record,
                    timestamp);
        } else {
            ByteBuffer id = headers.id();
            if (id != null) {
                timers.addCancel(address.topic(), CancelEntry.Reason.REPLACE_ID, id);
            }
            scratch.truncate(0);
            DelayedContent.writeDelivered(record, headers.dueMs(), timestamp, id, scratch);
            immediate.add(nowMs, scratch.backing(), 0, scratch.size());
        }
    }

    public BatchBuilder immediate() {
        return immediate;
    }

    public TimerBatch timers() {
        return timers;
    }
}
