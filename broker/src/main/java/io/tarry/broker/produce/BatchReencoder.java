package io.tarry.broker.produce;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.store.record.Batch;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.record.TimestampType;

/** Re-encodes the records of a valid batch, with offset deltas from 0 and in the codec that the topic stores. */
record BatchReencoder(BatchValidator validator, ByteBuffer records) {
    /** {@code release} returns the new batch's memory to its budget. */
    ValidatedBatch reencode(Runnable release) {
        ByteBuffer batch = encodeWithinLimit();
        return new ValidatedBatch(
                List.of(batch), null, ProducerBatch.of(batch, 0), null, validator.logAppendTimeMs(), release);
    }

    /**
     * Encodes all records with their content unchanged. As in Kafka, the re-encoded batch must also fit the topic's
     * {@code max.message.bytes}.
     */
    ByteBuffer encodeWithinLimit() {
        var builder = new BatchBuilder(records.limit());
        for (var record = new RecordCursor(records); record.next(); ) {
            builder.add(timestampOf(record), records, record.contentAt(), record.recordEnd() - record.contentAt());
        }
        builder.copyProducerFrom(validator.batch());
        ByteBuffer batch = encode(builder);
        if (batch.limit() > validator.policy().maxBatchBytes()) {
            throw new RecordTooLargeException(
                    "In the topic's compression.type, the batch is larger than its max.message.bytes of "
                            + validator.policy().maxBatchBytes() + ". Send less at once, or raise that setting.");
        }
        return batch;
    }

    ByteBuffer encode(BatchBuilder builder) {
        return stamped(builder.build(validator.policy().compressionFor(validator.codec()), TimestampType.CREATE_TIME));
    }

    /** Gives a new batch the topic's timestamp type. */
    ByteBuffer stamped(ByteBuffer batch) {
        validator.stamp(batch, Batch.maxTimestamp(batch, 0));
        return batch;
    }

    long timestampOf(RecordCursor record) {
        return Batch.baseTimestamp(validator.batch(), 0) + record.timestampDelta();
    }
}
