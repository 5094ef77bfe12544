package io.tarry.broker.produce;

import static java.util.Objects.requireNonNull;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.BatchSplitter;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.scheduler.header.DelayRules;
import io.tarry.store.record.Batch;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.record.TimestampType;

/** The second pass, over a checked batch that cannot be stored as it was sent. */
final class BatchRewrite {
    /** About what a record gains as a timer, or from the headers of delivery. */
    private static final int GROWTH_PER_RECORD_BYTES = 64;

    private final BatchCheck check;
    private final ByteBuffer sent;
    private final ByteBuffer records;
    private final DelayRules delayRules;

    BatchRewrite(BatchCheck check, ByteBuffer records, DelayRules delayRules) {
        this.check = check;
        this.sent = check.batch();
        this.records = records;
        this.delayRules = delayRules;
    }

    long expectedBytes() {
        return records.limit() + (check.hasDelayHeaders() ? (long) Batch.count(sent, 0) * GROWTH_PER_RECORD_BYTES : 0);
    }

    Payload run(Runnable release) {
        return check.hasDelayHeaders() ? split(release) : renumber(release);
    }

    private Payload renumber(Runnable release) {
        var builder = new BatchBuilder(records.limit());
        for (var record = new RecordCursor(records); record.next(); ) {
            builder.add(timestampOf(record), records, record.contentAt(), record.recordEnd() - record.contentAt());
        }
        Payload payload = whole(builder, release);
        if (requireNonNull(payload.batch()).limit() > check.policy().maxBatchBytes()) {
            throw new RecordTooLargeException(
                    "In the topic's compression.type, the batch is larger than its max.message.bytes of "
                            + check.policy().maxBatchBytes() + ". Send less at once, or raise that setting.");
        }
        return payload;
    }

    private Payload split(Runnable release) {
        Partition partition = check.partition();
        var splitter = new BatchSplitter(
                new DelayHeaders(delayRules, check.policy().defaultDelayMs(), check.nowMs()),
                check.nowMs(),
                new TimerEntry.Address(partition.topic().number(), partition.index(), check.codec()),
                (int) expectedBytes());
        var errors = new RecordErrors();
        var record = new RecordCursor(records);
        for (int index = 0; record.next(); index++) {
            try {
                splitter.add(record, timestampOf(record));
            } catch (InvalidRecordException e) {
                errors.invalidRecord(index, String.valueOf(e.getMessage()));
            }
        }
        errors.throwIfAny();
        if (splitter.immediate().count() == Batch.count(sent, 0)) {
            return whole(splitter.immediate(), release).with(splitter.held());
        }
        // What is left has fewer records than sequence numbers, so it goes without any.
        splitter.immediate().copyTransactionFrom(sent);
        ByteBuffer rest = splitter.immediate().count() == 0 ? null : encode(splitter.immediate());
        check.stamp(sent, Batch.maxTimestamp(sent, 0));
        return new Payload(rest, splitter.held(), ProducerBatch.of(sent, 0), null, check.logAppendTimeMs(), release);
    }

    private Payload whole(BatchBuilder builder, Runnable release) {
        builder.copyProducerFrom(sent);
        ByteBuffer batch = encode(builder);
        return new Payload(batch, null, ProducerBatch.of(batch, 0), null, check.logAppendTimeMs(), release);
    }

    private ByteBuffer encode(BatchBuilder builder) {
        ByteBuffer batch = builder.build(check.policy().compressionFor(check.codec()), TimestampType.CREATE_TIME);
        check.stamp(batch, Batch.maxTimestamp(batch, 0));
        return batch;
    }

    private long timestampOf(RecordCursor record) {
        return Batch.baseTimestamp(sent, 0) + record.timestampDelta();
    }
}
