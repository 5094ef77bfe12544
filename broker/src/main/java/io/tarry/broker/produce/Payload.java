package io.tarry.broker.produce;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.scheduler.HeldRecords;
import io.tarry.store.key.KeyHashes;
import io.tarry.store.log.Frame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a checked batch puts in the log.
 *
 * @param batch the records to append now, if any
 * @param held the records to hold, if any
 * @param sender the whole sequence range of the batch as it was sent, if its producer is idempotent
 * @param keys the hashes of the batch's keys, if working them out again would mean inflating it
 * @param release gives back the memory that this was granted
 */
record Payload(
        @Nullable ByteBuffer batch,
        @Nullable HeldRecords held,
        @Nullable ProducerBatch sender,
        @Nullable KeyHashes keys,
        long logAppendTimeMs,
        Runnable release) {
    int maxEntryBytes() {
        int bytes = batch == null ? 0 : Frame.entryBytes(batch.limit());
        return held == null ? bytes : bytes + held.maxEntryBytes() + Frame.entryBytes(ProducerBatch.BYTES);
    }
}
