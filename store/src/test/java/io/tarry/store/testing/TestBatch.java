package io.tarry.store.testing;

import io.tarry.store.codec.Checksum;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.record.internal.Records;
import org.apache.kafka.common.record.internal.SimpleRecord;

/** A batch to send, encoded by Kafka's own client code. Immutable. */
public record TestBatch(List<Message> messages, CompressionType codec, long producerId, short epoch, int sequence) {
    public static TestBatch batch(Message... messages) {
        return batch(List.of(messages));
    }

    public static TestBatch batch(List<Message> messages) {
        return new TestBatch(
                messages,
                CompressionType.NONE,
                RecordBatch.NO_PRODUCER_ID,
                RecordBatch.NO_PRODUCER_EPOCH,
                RecordBatch.NO_SEQUENCE);
    }

    public TestBatch compressed(CompressionType newCodec) {
        return new TestBatch(messages, newCodec, producerId, epoch, sequence);
    }

    /** Returns this batch with the id, epoch and sequence number of an idempotent producer. */
    public TestBatch from(long producer, int producerEpoch, int firstSequence) {
        return new TestBatch(messages, codec, producer, (short) producerEpoch, firstSequence);
    }

    /** Encodes the batch into a new buffer, which it fills exactly. */
    public ByteBuffer encode() {
        return MemoryRecords.withIdempotentRecords(
                        Compression.of(codec).build(),
                        producerId,
                        epoch,
                        sequence,
                        messages.stream().map(Message::toRecord).toArray(SimpleRecord[]::new))
                .buffer()
                .slice();
    }

    /** Encodes the batch as a transactional producer sends it. */
    public ByteBuffer encodeTransactional() {
        SimpleRecord[] records = messages.stream().map(Message::toRecord).toArray(SimpleRecord[]::new);
        return MemoryRecords.withTransactionalRecords(
                        Compression.of(codec).build(), producerId, epoch, sequence, records)
                .buffer()
                .slice();
    }

    /** Makes the length and the CRC right again after a test has tampered with an encoded batch. */
    public static ByteBuffer reseal(ByteBuffer batch) {
        int checkedAt = DefaultRecordBatch.CRC_OFFSET + Integer.BYTES;
        return batch.putInt(Records.SIZE_OFFSET, batch.limit() - Records.LOG_OVERHEAD)
                .putInt(DefaultRecordBatch.CRC_OFFSET, Checksum.of(batch, checkedAt, batch.limit() - checkedAt));
    }
}
