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

/** Sorts the records of a batch into those to append now, and those for the scheduler. */
public final class BatchSplitter {
    private final DelayHeaders headers;
    private final long nowMs;
    private final TimerEntry.Address address;
    private final TimerBatch timers;
    private final BatchBuilder immediate = new BatchBuilder(0);
    private final Encoder scratch = new Encoder();

    /** {@code recordBytes} is a hint of the batch's size. */
    public BatchSplitter(DelayHeaders headers, long nowMs, TimerEntry.Address address, int recordBytes) {
        this.headers = headers;
        this.nowMs = nowMs;
        this.address = address;
        this.timers = new TimerBatch(recordBytes);
    }

    /** Takes the cursor's record, or throws {@link InvalidRecordException} if its headers are refused. */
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
