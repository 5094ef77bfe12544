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

/** Makes a batch from the encoded content of records, numbering them from 0. */
public final class BatchBuilder {
    /** The most that a record takes beside its content: its length, attributes and two deltas. */
    public static final int MAX_RECORD_OVERHEAD = 21;

    /** A large batch has often come from a small one, so its compressed form gets little room to begin with. */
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

    /** Takes the producer id, epoch, transaction and first sequence number from another batch. */
    public void copyProducerFrom(ByteBuffer batch) {
        producerId = Batch.producerId(batch, 0);
        producerEpoch = Batch.producerEpoch(batch, 0);
        baseSequence = Batch.baseSequence(batch, 0);
        transactional = Batch.isTransactional(batch, 0);
    }

    /** Joins another batch's transaction, if that has one, but takes no sequence numbers. */
    public void copyTransactionFrom(ByteBuffer batch) {
        if (Batch.isTransactional(batch, 0)) {
            copyProducerFrom(batch);
            baseSequence = RecordBatch.NO_SEQUENCE;
        }
    }

    /** Adds a record whose content, as {@link RecordCursor} draws it, is a range of the buffer. */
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

    /** Whether the batch, before compression, stays within the size if it takes one more record. */
    public boolean hasRoom(int contentBytes, int maxBatchBytes) {
        return (long) out.size() + MAX_RECORD_OVERHEAD + contentBytes <= maxBatchBytes;
    }

    private void beginNextRecord(long timestamp, int contentBytes) {
        if (count == 0) {
            baseTimestamp = Math.max(timestamp, RecordBatch.NO_TIMESTAMP); // Kafka's header takes none below that.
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
     * What compaction leaves of a stored batch. The kept records have the same offsets, times and bytes, and the header
     * the same range and producer. Kafka's own filter decodes each record, and throws at some that its brokers accept.
     *
     * @param record before the first of the batch's records
     * @param kept by their index
     * @param deleteHorizonMs when its tombstones may go, if that is to be noted now
     */
    public static ByteBuffer remainsOf(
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

    /** The same, but without the compression if that would make the batch larger. */
    public ByteBuffer buildNoLarger(Compression compression, TimestampType timestampType) {
        ByteBuffer batch = build(compression, timestampType);
        return batch.remaining() <= uncompressedBytes() ? batch : build(Compression.NONE, timestampType);
    }

    /** The records, after room for the header. */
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
