package io.tarry.broker.produce;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.accept.BatchSplitter;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.scheduler.entry.TimerEntry;
import io.tarry.scheduler.header.DelayContext;
import io.tarry.store.record.Batch;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;

/**
 * Splits a valid batch that has delay headers into the records to append now, and the timers and cancels for the
 * scheduler.
 */
final class DelayedBatchSplit {
    /** About how much a record grows when it becomes a timer, or gains the delivery headers. */
    private static final int GROWTH_PER_RECORD_BYTES = 64;

    private final BatchValidator validator;
    private final ByteBuffer sent;
    private final ByteBuffer records;
    private final DelayContext context;
    private final BatchReencoder encoder;

    DelayedBatchSplit(BatchValidator validator, ByteBuffer records, DelayContext context) {
        this.validator = validator;
        this.sent = validator.batch();
        this.records = records;
        this.context = context;
        this.encoder = new BatchReencoder(validator, records);
    }

    long expectedBytes() {
        return records.limit() + (long) Batch.count(sent, 0) * GROWTH_PER_RECORD_BYTES;
    }

    /** {@code release} returns the memory of the result to its budget. */
    ValidatedBatch split(Runnable release) {
        if (validator.changesCodec()
                && Batch.HEADER_BYTES + (long) records.limit()
                        > validator.policy().maxBatchBytes()) {
            var unused = encoder.encodeWithinLimit(); // A delay header must not let a batch bypass the size limit.
        }
        Partition partition = validator.partition();
        var splitter = new BatchSplitter(
                context, new TimerEntry.Address(partition.topic().number(), partition.index(), validator.codec()), (int)
                        expectedBytes());
        var errors = new RecordErrors();
        var record = new RecordCursor(records);
        for (int index = 0; record.next(); index++) {
            try {
                splitter.add(record, encoder.timestampOf(record));
            } catch (InvalidRecordException e) {
                errors.invalidRecord(index, String.valueOf(e.getMessage()));
            }
        }
        errors.throwIfAny();
        TimerBatch timers = splitter.timers().count() == 0 ? null : splitter.timers();
        BatchBuilder immediate = splitter.immediate();
        boolean isWhole = immediate.count() == Batch.count(sent, 0);
        if (isWhole) {
            immediate.copyProducerFrom(sent);
        } else {
            // The immediate part has fewer records than the batch's sequence range, so it is stored without sequence
            // numbers.
            immediate.copyTransactionFrom(sent);
        }
        List<ByteBuffer> batches = immediate.count() == 0 ? List.of() : encodeInLimitedBatches(immediate);
        validator.stamp(sent, Batch.maxTimestamp(sent, 0));
        ProducerBatch sender = ProducerBatch.of(isWhole && batches.size() == 1 ? batches.get(0) : sent, 0);
        return new ValidatedBatch(batches, timers, sender, null, validator.logAppendTimeMs(), release);
    }

    /**
     * Encodes the immediate records. A record that is already due gains the delivery headers, and those must not cause
     * its batch to be refused. So a batch that they make too large is split, as it would be on release.
     */
    private List<ByteBuffer> encodeInLimitedBatches(BatchBuilder all) {
        int maxBytes = validator.policy().maxBatchBytes();
        ByteBuffer whole = encoder.encode(all);
        if (whole.limit() <= maxBytes || all.count() == 1) {
            return List.of(whole);
        }
        ByteBuffer plain = all.build(Compression.NONE, TimestampType.CREATE_TIME);
        var batches = new ArrayList<ByteBuffer>();
        var part = new BatchBuilder(0);
        for (var record = new RecordCursor(plain.duplicate().position(Batch.HEADER_BYTES)); record.next(); ) {
            int contentBytes = record.recordEnd() - record.contentAt();
            if (part.count() > 0 && !part.hasRoom(contentBytes, maxBytes)) {
                batches.add(encodePart(part));
                part = new BatchBuilder(0);
            }
            part.add(Batch.baseTimestamp(plain, 0) + record.timestampDelta(), plain, record.contentAt(), contentBytes);
        }
        batches.add(encodePart(part));
        return batches;
    }

    private ByteBuffer encodePart(BatchBuilder part) {
        part.copyTransactionFrom(sent);
        return encoder.stamped(
                part.buildNoLarger(validator.policy().compressionFor(validator.codec()), TimestampType.CREATE_TIME));
    }
}
