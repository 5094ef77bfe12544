package io.tarry.broker.produce;

import io.tarry.broker.producer.ProducerBatch;
import io.tarry.broker.topic.Partition;
import io.tarry.scheduler.accept.TimerBatch;
import io.tarry.store.folder.WritePriority;
import io.tarry.store.key.KeyHashes;
import io.tarry.store.log.format.Frame;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a validated batch adds to the log.
 *
 * @param batches the records to append now. There are several batches only if added headers made one too large.
 * @param timers the timers to schedule and the ids to cancel, if any
 * @param sender the whole sequence range of the batch as it was sent, if its producer is idempotent
 * @param keys the hashes of the batch's keys, if validation computed them
 * @param release releases the memory that was reserved for rewriting the batch
 */
record ValidatedBatch(
        List<ByteBuffer> batches,
        @Nullable TimerBatch timers,
        @Nullable ProducerBatch sender,
        @Nullable KeyHashes keys,
        long logAppendTimeMs,
        Runnable release) {
    /** Whether every record that was sent is appended now, and so gets an offset. */
    boolean isWhole() {
        return timers == null || (!batches.isEmpty() && timers.onlyReplaces());
    }

    /**
     * Whether the producer's sequence numbers need a separate entry, because no single stored batch has all the records
     * that were sent.
     */
    boolean needsSequenceEntry() {
        return sender != null && !(isWhole() && batches.size() == 1);
    }

    /** A batch of only cancels frees space, so it is accepted even when new records are refused. */
    WritePriority priority() {
        return batches.isEmpty() && timers != null && !timers.hasTimers()
                ? WritePriority.ESSENTIAL
                : WritePriority.PRODUCE;
    }

    int maxEntryBytes() {
        int bytes = timers == null ? 0 : timers.maxEntryBytes();
        for (int i = 0; i < batches.size(); i++) {
            bytes += Frame.entryBytes(batches.get(i).limit());
        }
        return bytes + (needsSequenceEntry() ? Partition.SEQUENCE_ENTRY_BYTES : 0);
    }
}
