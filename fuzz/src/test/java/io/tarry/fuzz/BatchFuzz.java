package io.tarry.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.tarry.store.memory.HeapLimits;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.record.Batch;
import io.tarry.store.record.BatchBuilder;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.testing.Message;
import io.tarry.store.testing.TestBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.RecordBatch;

/**
 * Fuzzes batch validation. The first input byte is a codec, and the second is a record count. The rest is the body of a
 * batch with a valid header or, if the codec is above 4, a whole batch. Kafka's own reader must be able to read every
 * batch that the broker accepts, also after compaction.
 */
public final class BatchFuzz {
    private static final int LENGTH_AT = 8;
    private static final int ATTRIBUTES_AT = 21;
    private static final int LAST_OFFSET_DELTA_AT = 23;
    private static final int COUNT_AT = 57;

    private static final SharedBroker BROKER = new SharedBroker();
    private static final Decompressor DECOMPRESSOR = new DecompressorPool(HeapLimits.ofThisJvm()).borrow();
    private static final ByteBuffer HEADER =
            TestBatch.batch(Message.message("v")).encode().slice(0, Batch.HEADER_BYTES);

    private BatchFuzz() {}

    /** Loads the classes before the time limit on an input applies. */
    public static void fuzzerInitialize() throws IOException {
        fuzzerTestOneInput(new byte[] {0, 1, 12, 0, 0, 0, 1, 1, 0});
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        if (input.length < 2) {
            return;
        }
        int codec = input[0] & 7;
        ByteBuffer batch = ByteBuffer.allocate((codec > 4 ? 0 : HEADER.limit()) + input.length - 2);
        if (codec <= 4) {
            batch.put(HEADER.duplicate())
                    .putShort(ATTRIBUTES_AT, (short) codec)
                    .putInt(LAST_OFFSET_DELTA_AT, input[1] - 1)
                    .putInt(COUNT_AT, input[1]);
        }
        batch.put(input, 2, input.length - 2).flip();
        if (batch.limit() >= HEADER.limit()) {
            TestBatch.reseal(batch.putInt(LENGTH_AT, batch.limit() - LENGTH_AT - Integer.BYTES));
        }
        if (BROKER.produce(batch.duplicate())) {
            assertThat(MemoryRecords.readableRecords(batch).records()).hasSize(batch.getInt(COUNT_AT));
            checkCompaction(batch);
        }
    }

    private static void checkCompaction(ByteBuffer batch) {
        var allButFirst = new BitSet();
        allButFirst.set(1, batch.getInt(COUNT_AT));
        ByteBuffer remains = BatchBuilder.compactedCopy(
                batch, QueuedBatches.records(batch, DECOMPRESSOR), allButFirst, OptionalLong.of(1));
        MemoryRecords.readableRecords(remains).batches().forEach(RecordBatch::ensureValid);
        assertThat(recordsOf(remains).toList())
                .isEqualTo(recordsOf(batch).skip(1).toList());
    }

    private static Stream<List<Object>> recordsOf(ByteBuffer batch) {
        return StreamSupport.stream(
                        MemoryRecords.readableRecords(batch.duplicate())
                                .records()
                                .spliterator(),
                        false)
                .map(record -> Arrays.asList(
                        record.offset(), record.timestamp(), record.key(), record.value(), List.of(record.headers())));
    }
}
