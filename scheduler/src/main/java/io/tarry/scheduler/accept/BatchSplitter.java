package io.tarry.scheduler.accept;

import static java.util.Objects.requireNonNull;

import io.tarry.scheduler.entry.CancelEntry;
import io.tarry.scheduler.entry.HistoryEvent;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayContext;
import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.scheduler.header.DelayedContent;
import io.tarry.scheduler.header.DeliveryHeaders;
import io.tarry.store.codec.Encoder;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.Map;
import org.apache.kafka.common.InvalidRecordException;

/**
 * Splits a produced batch into the records that are appended to their partition now, and the timers and cancels for the
 * scheduler.
 */
public final class BatchSplitter {
    private final DelayHeaders headers;
    private final DelayContext context;
    private final TimerEntry.Address address;
    private final TimerBatch timers;
    private final BatchBuilder immediate = new BatchBuilder(0);
    private final Encoder scratch = new Encoder();

    /** Starts to split one batch. {@code recordBytes} is roughly the batch's size, and only sizes a buffer. */
    public BatchSplitter(DelayContext context, TimerEntry.Address address, int recordBytes) {
        this.headers = new DelayHeaders(context);
        this.context = context;
        this.address = address;
        this.timers = new TimerBatch(recordBytes);
    }

    /** Adds the record that the cursor is on, or throws {@link InvalidRecordException} if its delay headers are not valid. */
    public void add(RecordCursor record, long timestamp) {
        if (!headers.read(record)) {
            immediate.add(timestamp, record.buffer(), record.contentAt(), record.recordEnd() - record.contentAt());
        } else if (headers.cancels()) {
            CancelEntry.Reason reason =
                    headers.cancelsTag() ? CancelEntry.Reason.CANCEL_TAG : CancelEntry.Reason.CANCEL_ID;
            timers.addCancel(address.topic(), reason, requireNonNull(headers.id()));
        } else if (headers.needsTimer()) {
            var schedule = new TimerEntry.Schedule(
                    headers.dueMs(), headers.queue(), headers.id(), headers.options(), /* isContinuation= */ false);
            timers.addTimer(address, schedule, headers.condition(), record, timestamp);
        } else {
            deliverAtOnce(record, timestamp);
        }
    }

    private void deliverAtOnce(RecordCursor record, long timestamp) {
        ByteBuffer id = headers.id();
        if (id != null) {
            timers.addCancel(address.topic(), CancelEntry.Reason.REPLACE_ID, id);
            if (context.allowsSchedules()) {
                timers.addDelivery(new HistoryEvent(
                        address.topic(),
                        id,
                        HistoryEvent.Type.DELIVERED,
                        0,
                        context.nowMs(),
                        headers.dueMs(),
                        address.partition(),
                        immediate.count()));
            }
        }
        scratch.truncate(0);
        DelayedContent.writeDelivered(
                record,
                new DeliveryHeaders(
                        headers.dueMs(), timestamp, id, headers.options().tags()),
                Map.of(),
                scratch);
        immediate.add(context.nowMs(), scratch.backing(), 0, scratch.size());
    }

    public BatchBuilder immediate() {
        return immediate;
    }

    public TimerBatch timers() {
        return timers;
    }
}
