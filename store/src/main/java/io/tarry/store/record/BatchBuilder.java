package io.tarry.store.record;

import io.tarry.store.codec.Encoder;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.OptionalLong;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.utils.internals.ByteBufferOutputStream;
import org.apache.kafka.common.utils.internals.ByteUtils;

/** Builds a batch from the encoded content of records, with offsets that count from 0. */
public final class BatchBuilder {
    /**
     * The most bytes that a record takes besides its content: its length, attributes, timestamp delta and offset delta.
     */
    public static final int MAX_RECORD_OVERHEAD = 21;

    /**
     * The largest initial buffer for compressed output. A large batch was often decompressed from a small one, so it is
     * likely to compress well again.
     */
    private static final int MAX_COMPRESSED_GUESS_BYTES = 1 << 20;

    private final Encoder out;
    private int count;
    private long baseTimestamp;
    private long maxTimestamp = RecordBatch.NO_TIMESTAMP;
    private long producerId = RecordBatch.NO_PRODUCER_ID;
    private short producerEpoch = RecordBatch.NO_PRODUCER_EPOCH;
    private int baseSequence = RecordBatch.NO_SEQUENCE;
    private boolean transactional;

    public BatchBuilder(int expectedContentBytes) {
        out = new Encoder(Batch.HEADER_BYTES + MAX_RECORD_OVERHEAD + expectedContentBytes + Encoder.MAX_VARLONG_BYTES);
        out.truncate(Batch.HEADER_BYTES);
    }

    /** Copies the producer id, producer epoch, transactional flag and base sequence from another batch. */
    public void copyProducerFrom(ByteBuffer batch) {
        producerId = Batch.producerId(batch, 0);
        producerEpoch = Batch.producerEpoch(batch, 0);
        baseSequence = Batch.baseSequence(batch, 0);
        transactional = Batch.isTransactional(batch, 0);
    }

    /**
     * If the other batch is transactional, makes this batch part of the same transaction, but with no sequence numbers.
     */
    public void copyTransactionFrom(ByteBuffer batch) {
        if (Batch.isTransactional(batch, 0)) {
            copyProducerFrom(batch);
            baseSequence = RecordBatch.NO_SEQUENCE;
        }
    }

    /** Adds a record whose content is a range of the buffer. See {@link RecordCursor} for the layout of the content. */
    public void add(long timestamp, ByteBuffer source, int contentAt, int contentBytes) {
        beginNextRecord(timestamp, contentBytes);
        out.putRaw(source, contentAt, contentBytes);
    }

    /** Adds the cursor's record, with more headers after its own. */
    public void addWithHeaders(long timestamp, RecordCursor record, int moreCount, Encoder moreHeaders) {
        beginNextRecord(timestamp, contentBytes(record, moreCount, moreHeaders.size()));
        out.putRaw(record.buffer(), record.contentAt(), record.valueEnd() - record.contentAt())
                .putVarlong(record.headerCount() + moreCount)
                .putRaw(record.buffer(), record.headersAt(), record.recordEnd() - record.headersAt())
                .putRaw(moreHeaders.backing(), 0, moreHeaders.size());
    }

    /** The size of the content that {@link #addWithHeaders} would add. */
    public static int contentBytes(RecordCursor record, int moreCount, int moreBytes) {
        return record.valueEnd()
                - record.contentAt()
                + ByteUtils.sizeOfVarint(record.headerCount() + moreCount)
                + record.recordEnd()
                - record.headersAt()
                + moreBytes;
    }

    /**
     * Whether the uncompressed batch would stay within {@code maxBatchBytes} with one more record of this content size.
     */
    public boolean hasRoom(int contentBytes, int maxBatchBytes) {
        return (long) out.size() + MAX_RECORD_OVERHEAD + contentBytes <= maxBatchBytes;
    }

    private void beginNextRecord(long timestamp, int contentBytes) {
        if (count == 0) {
            // Kafka's header rejects a base timestamp below -1.
            baseTimestamp = Math.max(timestamp, RecordBatch.NO_TIMESTAMP);
        }
        beginRecord(count, timestamp, contentBytes);
    }

    private void beginRecord(int offsetDelta, long timestamp, int contentBytes) {
        maxTimestamp = Math.max(maxTimestamp, timestamp);
        long timestampDelta = timestamp - baseTimestamp;
        int length = 1 + ByteUtils.sizeOfVarlong(timestampDelta) + ByteUtils.sizeOfVarint(offsetDelta) + contentBytes;
        out.putVarlong(length).putByte(0).putVarlong(timestampDelta).putVarlong(offsetDelta);
        count++;
    }

    /**
     * Returns a copy of a stored batch with only the records that compaction keeps. Those keep their offsets,
     * timestamps and bytes, and the header keeps its offset range and producer. Kafka's own filter is not used, because
     * it decodes each record, and throws on some records that Kafka's brokers accept.
     *
     * @param record a cursor that is before the batch's first record
     * @param kept the indexes of the records to keep
     * @param deleteHorizonMs the time from which the batch's tombstones may be removed, if the copy is to record one
     */
    public static ByteBuffer compactedCopy(
            ByteBuffer batch, RecordCursor record, BitSet kept, OptionalLong deleteHorizonMs) {
        var builder = new BatchBuilder(record.buffer().remaining() + Batch.count(batch, 0) * Encoder.MAX_VARLONG_BYTES);
        builder.baseTimestamp = deleteHorizonMs.orElse(Batch.baseTimestamp(batch, 0));
        for (int index = 0; record.next(); index++) {
            if (kept.get(index)) {
                int contentBytes = record.recordEnd() - record.contentAt();
                builder.beginRecord(
                        record.offsetDelta(), Batch.baseTimestamp(batch, 0) + record.timestampDelta(), contentBytes);
                builder.out.putRaw(record.buffer(), record.contentAt(), contentBytes);
            }
        }
        CompressionType codec = kept.isEmpty() ? CompressionType.NONE : Batch.codec(batch, 0);
        ByteBuffer remains = builder.encode(Compression.of(codec).build()).put(0, batch, 0, Batch.HEADER_BYTES);
        boolean keepsTime = kept.isEmpty() || Batch.hasLogAppendTime(batch, 0);
        Batch.describeRecords(
                remains,
                codec,
                builder.count,
                builder.baseTimestamp,
                keepsTime ? Batch.maxTimestamp(batch, 0) : builder.maxTimestamp,
                deleteHorizonMs.isPresent() || Batch.hasDeleteHorizon(batch, 0));
        return remains;
    }

    public int count() {
        return count;
    }

    /** The size of the batch before compression. */
    public int uncompressedBytes() {
        return out.size();
    }

    /** Encodes the records added so far. */
    public ByteBuffer build(Compression compression, TimestampType timestampType) {
        ByteBuffer batch = encode(compression);
        DefaultRecordBatch.writeHeader(
                batch,
                /* baseOffset= */ 0,
                /* lastOffsetDelta= */ count - 1,
                batch.limit(),
                Batch.MAGIC,
                compression.type(),
                timestampType,
                baseTimestamp,
                maxTimestamp,
                producerId,
                producerEpoch,
                baseSequence,
                transactional,
                /* isControlBatch= */ false,
                /* isDeleteHorizonSet= */ false,
                RecordBatch.NO_PARTITION_LEADER_EPOCH,
                count);
        return batch.rewind();
    }

    /** Like {@link #build}, but leaves the batch uncompressed if compression would make it larger. */
    public ByteBuffer buildNoLarger(Compression compression, TimestampType timestampType) {
        ByteBuffer batch = build(compression, timestampType);
        return batch.remaining() <= uncompressedBytes() ? batch : build(Compression.NONE, timestampType);
    }

    /** Returns a buffer with room for the header, followed by the records in this compression. */
    private ByteBuffer encode(Compression compression) {
        if (compression.type() == CompressionType.NONE) {
            return out.toBuffer();
        }
        var target =
                new ByteBufferOutputStream(Batch.HEADER_BYTES + Math.min(out.size() / 2, MAX_COMPRESSED_GUESS_BYTES));
        target.position(Batch.HEADER_BYTES);
        try (OutputStream stream = compression.wrapForOutput(target, Batch.MAGIC)) {
            stream.write(out.backing().array(), Batch.HEADER_BYTES, out.size() - Batch.HEADER_BYTES);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return target.buffer().flip();
    }
}
