package io.tarry.broker.produce;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.HeldRecords;
import io.tarry.store.Priority;
import io.tarry.store.key.KeyHashes;
import io.tarry.store.log.Frame;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a checked batch puts in the log.
 *
 * @param batches the records to append now. They take several batches only if added headers made one too large.
 * @param held the records to hold and the ids to cancel, if any
 * @param sender the whole sequence range of the batch as it was sent, if its producer is idempotent
 * @param keys the hashes of the batch's keys, if they were worked out as it was checked
 * @param release gives back the memory that this was granted
 */
record Payload(
        List<ByteBuffer> batches,
        @Nullable HeldRecords held,
        @Nullable ProducerBatch sender,
        @Nullable KeyHashes keys,
        long logAppendTimeMs,
        Runnable release) {
    /** Whether every record that was sent is appended now, and so gets an offset. */
    boolean isWhole() {
        return held == null || (!batches.isEmpty() && held.onlyReplaces());
    }

    /** Whether the producer's sequence numbers need an entry of their own, because no one batch has all its records. */
    boolean needsSequenceEntry() {
        return sender != null && !(isWhole() && batches.size() == 1);
    }

    /** A cancel frees space, so it is accepted when records are not. */
    Priority priority() {
        return batches.isEmpty() && held != null && !held.holdsAny() ? Priority.ESSENTIAL : Priority.PRODUCE;
    }

    int maxEntryBytes() {
        int bytes = held == null ? 0 : held.maxEntryBytes();
        for (int i = 0; i < batches.size(); i++) {
            bytes += Frame.entryBytes(batches.get(i).limit());
        }
        return bytes + (needsSequenceEntry() ? Partition.SEQUENCE_ENTRY_BYTES : 0);
    }
}
