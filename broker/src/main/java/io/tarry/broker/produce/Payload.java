package io.tarry.broker.produce;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.scheduler.HeldRecords;
import io.tarry.store.Priority;
import io.tarry.store.key.KeyHashes;
import io.tarry.store.log.Frame;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * What a checked batch puts in the log.
 *
 * @param batch the records to append now, if any
 * @param held the records to hold and the ids to cancel, if any
 * @param sender the whole sequence range of the batch as it was sent, if its producer is idempotent
 * @param keys the hashes of the batch's keys, if they were worked out as it was checked
 * @param release gives back the memory that this was granted
 */
record Payload(
        @Nullable ByteBuffer batch,
        @Nullable HeldRecords held,
        @Nullable ProducerBatch sender,
        @Nullable KeyHashes keys,
        long logAppendTimeMs,
        Runnable release) {
    /** The same whole batch, which also replaces the pending records with these ids. */
    Payload with(HeldRecords replacements) {
        return replacements.count() == 0
                ? this
                : new Payload(batch, replacements, sender, keys, logAppendTimeMs, release);
    }

    /** Whether every record that was sent is in the batch, and so gets an offset. */
    boolean isWhole() {
        return held == null || (batch != null && held.onlyReplaces());
    }

    /** A cancel frees space, so it is accepted when records are not. */
    Priority priority() {
        return batch == null && held != null && !held.holdsAny() ? Priority.ESSENTIAL : Priority.PRODUCE;
    }

    int maxEntryBytes() {
        int bytes = batch == null ? 0 : Frame.entryBytes(batch.limit());
        return held == null ? bytes : bytes + held.maxEntryBytes() + Frame.entryBytes(ProducerBatch.BYTES);
    }
}
