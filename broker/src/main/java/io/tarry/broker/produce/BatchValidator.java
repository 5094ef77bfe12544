package io.tarry.broker.produce;

import io.tarry.broker.config.TopicPolicy;
import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.TopicNames;
import io.tarry.scheduler.header.DelayHeaders;
import io.tarry.scheduler.header.HeaderNameScan;
import io.tarry.store.key.KeyHashes;
import io.tarry.store.record.Batch;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.jspecify.annotations.Nullable;

/**
 * Validates one batch as Kafka does, with the same errors in the same order, and determines whether it can be stored as
 * sent.
 */
final class BatchValidator {
    private final Partition partition;
    private final TopicPolicy policy;
    private final ByteBuffer batch;
    private final long nowMs;
    private final HeaderNameScan headerNames = new HeaderNameScan();

    private long maxTimestamp = RecordBatch.NO_TIMESTAMP;
    private boolean hasDelayHeaders;
    private boolean misnumbered;
    private @Nullable KeyHashes keys;

    BatchValidator(Partition partition, ByteBuffer batch, long nowMs) {
        this.partition = partition;
        this.policy = partition.topic().policy();
        this.batch = batch;
        this.nowMs = nowMs;
        this.hasDelayHeaders = policy.delayEnabled() && policy.defaultDelayMs() > 0;
    }

    void validateHeader() {
        TopicNames.checkWritable(partition.topic().name());
        checkFraming();
        if (Batch.baseOffset(batch, 0) != 0) {
            throw new InvalidRecordException(
                    "The batch's base offset is " + Batch.baseOffset(batch, 0) + ", but a producer must send 0.");
        }
        if (batch.limit() > policy.maxBatchBytes()) {
            throw new RecordTooLargeException(
                    "The batch has %d bytes, and the topic's max.message.bytes is %d. Send less at once, or raise that setting."
                            .formatted(batch.limit(), policy.maxBatchBytes()));
        }
        if (!Batch.isIntact(batch)) {
            throw new CorruptRecordException("The batch's CRC does not match its content.");
        }
        int count = Batch.count(batch, 0);
        if (count <= 0 || count != Batch.lastOffsetDelta(batch, 0) + 1L) {
            throw new InvalidRecordException("The batch declares %d records and a last offset delta of %d."
                    .formatted(count, Batch.lastOffsetDelta(batch, 0)));
        }
        if (Batch.isControl(batch, 0)) {
            throw new InvalidRecordException("Clients may not write control batches.");
        }

        if (Batch.isTransactional(batch, 0) && Batch.producerId(batch, 0) < 0) {
            throw new InvalidRecordException(
                    "The batch is marked as transactional, but has no producer id. Initialise the producer's transactions first.");
        }
        if (Batch.producerId(batch, 0) >= 0 && Batch.baseSequence(batch, 0) < 0) {
            throw new InvalidRecordException("The batch has a producer id, but its sequence number is negative.");
        }
    }

    private void checkFraming() {
        if (batch.limit() >= Batch.PREFIX_BYTES && Batch.magic(batch, 0) != Batch.MAGIC) {
            throw new InvalidRecordException("The batch has format " + Batch.magic(batch, 0)
                    + ", and only format 2 is accepted. Use a client for Kafka 0.11 or later.");
        }
        if (batch.limit() < Batch.HEADER_BYTES || Batch.declaredBytes(batch, 0) != batch.limit()) {
            throw new InvalidRecordException("A produce request must hold exactly one whole batch for each partition.");
        }
    }

    /**
     * Validates the records. For an ordinary batch this is the only pass over them, and it allocates nothing for a
     * valid record.
     */
    void validateRecords(ByteBuffer records) {
        var errors = new RecordErrors();
        var record = new RecordCursor(records);
        long baseTimestamp = Batch.baseTimestamp(batch, 0);
        boolean compressed = codec() != CompressionType.NONE;
        keys = policy.keysIndexed() ? new KeyHashes(partition.topic().number()) : null;
        int index = 0;
        for (; record.next(); index++) {
            long timestamp = baseTimestamp + record.timestampDelta();
            maxTimestamp = Math.max(maxTimestamp, timestamp);
            misnumbered |= record.offsetDelta() != index;
            if (keys != null) {
                keys.add(record);
            }
            if (record.headerCount() > 0 && policy.delayEnabled()) {
                headerNames.add(record);
                hasDelayHeaders |= headerNames.hasInstruction();
            }
            if (record.headerCount() > RecordCursor.MAX_HEADERS) {
                errors.invalidRecord(
                        index,
                        "The record has %d headers, and the limit is %d."
                                .formatted(record.headerCount(), RecordCursor.MAX_HEADERS));
            } else if (compressed && record.recordEnd() - record.recordAt() > policy.maxRecordBytes()) {
                errors.invalidRecord(
                        index, "The record inflates to more than the topic's max.decompressed.message.bytes.");
            } else if (record.keyBytes() < 0
                    && policy.cleanup().compacts()
                    && !(hasDelayHeaders && DelayHeaders.isCancel(record))) {
                errors.invalidRecord(
                        index, "Topic " + partition.topic().name() + " is compacted, so each record needs a key.");
            } else if (!isAcceptable(timestamp)) {
                errors.invalidTimestamp(index, timestampProblem(timestamp));
            }
        }
        if (index != Batch.count(batch, 0)) {
            throw new InvalidRecordException(
                    "The batch declares %d records, but has %d.".formatted(Batch.count(batch, 0), index));
        }
        errors.throwIfAny();
    }

    private boolean isAcceptable(long timestamp) {
        if (policy.timestampType() == TimestampType.LOG_APPEND_TIME || timestamp == RecordBatch.NO_TIMESTAMP) {
            // As in Kafka, a batch that the producer marked as LogAppendTime is refused only in this branch. It passes
            // if the topic uses CreateTime and its records have timestamps.
            return !Batch.hasLogAppendTime(batch, 0);
        }
        long ageMs = nowMs - timestamp;
        return ageMs <= policy.timestampBeforeMaxMs() && -ageMs <= policy.timestampAfterMaxMs();
    }

    private String timestampProblem(long timestamp) {
        if (Batch.hasLogAppendTime(batch, 0)) {
            return "A producer may not set the timestamp type to LogAppendTime.";
        }
        String limit = timestamp > nowMs
                ? "message.timestamp.after.max.ms allows. To deliver a record later, set the header x-deliver-at"
                : "message.timestamp.before.max.ms allows";
        return "The timestamp %d is further from the broker's time, %d, than the topic's %s."
                .formatted(timestamp, nowMs, limit);
    }

    /** Whether the records must be renumbered or recompressed. */
    boolean needsReencoding() {
        return misnumbered || changesCodec();
    }

    /** Whether the topic stores records in a different codec than the producer used. */
    boolean changesCodec() {
        return policy.compression().isPresent() && !policy.compressesWith(codec());
    }

    /**
     * Returns the producer's batch without re-encoding it. Only the timestamp fields of its header may be updated,
     * since some clients leave the largest timestamp unset.
     */
    ValidatedBatch asSent() {
        stamp(batch, maxTimestamp);
        return new ValidatedBatch(List.of(batch), null, ProducerBatch.of(batch, 0), keys, logAppendTimeMs(), () -> {});
    }

    /** Gives a batch the topic's timestamp type. */
    void stamp(ByteBuffer target, long maxCreateTime) {
        TimestampType type = policy.timestampType();
        Batch.stamp(target, type, type == TimestampType.LOG_APPEND_TIME ? nowMs : maxCreateTime);
    }

    long logAppendTimeMs() {
        return policy.timestampType() == TimestampType.LOG_APPEND_TIME ? nowMs : RecordBatch.NO_TIMESTAMP;
    }

    Partition partition() {
        return partition;
    }

    TopicPolicy policy() {
        return policy;
    }

    ByteBuffer batch() {
        return batch;
    }

    CompressionType codec() {
        return Batch.codec(batch, 0);
    }

    long nowMs() {
        return nowMs;
    }

    HeaderNameScan headerNames() {
        return headerNames;
    }

    boolean hasDelayHeaders() {
        return hasDelayHeaders;
    }
}
