package io.tarry.scheduler;

import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.scheduler.header.DelayedContent;
import io.tarry.store.codec.Encoder;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.RecordCursor;
import org.apache.kafka.common.record.internal.CompressionType;

/** Sorts the records of a batch that has delay headers into those to append now and those to hold. */
public final class BatchSplitter {
    private final DelayHeaders headers;
    private final long nowMs;
    private final int topic;
    private final int partition;
    private final CompressionType codec;
    private final HeldRecords held;
    private final BatchBuilder immediate = new BatchBuilder(0);
    private final Encoder scratch = new Encoder();

    /** The held records will go to this partition, in this codec. {@code recordBytes} is a hint of the batch's size. */
    public BatchSplitter(
            DelayRules rules, long nowMs, int topic, int partition, CompressionType codec, int recordBytes) {
        this.headers = new DelayHeaders(rules, nowMs);
        this.nowMs = nowMs;
        this.topic = topic;
        this.partition = partition;
        this.codec = codec;
        this.held = new HeldRecords(recordBytes);
    }

    /** Takes the cursor's record, or throws {@link InvalidRecordException} if its headers are refused. */
    public void add(RecordCursor record, long timestamp) {
        if (!headers.read(record)) {
            immediate.add(timestamp, record.buffer(), record.contentAt(), record.recordEnd() - record.contentAt());
        } else if (headers.dueMs() > nowMs) {
            held.add(
                    headers.queue(),
                    out -> TimerEntry.write(out, headers.dueMs(), timestamp, topic, partition, codec, record));
        } else {
            scratch.truncate(0);
            DelayedContent.writeDelivered(record, headers.dueMs(), timestamp, scratch);
            immediate.add(nowMs, scratch.backing(), 0, scratch.size());
        }
    }

    public BatchBuilder immediate() {
        return immediate;
    }

    public HeldRecords held() {
        return held;
    }
}
