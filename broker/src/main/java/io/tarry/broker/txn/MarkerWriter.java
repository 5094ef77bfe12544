package io.tarry.broker.txn;

import io.tarry.broker.config.TopicSettings;
import io.tarry.broker.producer.ProducerIds;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topics;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.record.Batch;
import java.nio.ByteBuffer;
import java.util.Collection;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.EndTransactionMarker;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Ends transactions by writing their markers, and bumps producer epochs. Owned by the writer thread. */
record MarkerWriter(TransactionLog log, Topics topics, TopicSettings settings, ProducerIds producerIds) {
    /** The coordinator epoch in every marker. It is constant because there is only ever one coordinator. */
    private static final int COORDINATOR_EPOCH = 0;

    private static final int MARKER_BYTES = Batch.HEADER_BYTES + 17;
    private static final int PARTITION_BYTES = Frame.entryBytes(MARKER_BYTES) + AbortedRange.ENTRY_BYTES;

    /** The most that ending a transaction adds to a frame, apart from its timers. */
    static long maxBytes(String id, long partitions) {
        // A participant may end one transaction and record the next in the same frame.
        return 2L * TransactionMetadata.maxEntryBytes(id) + 2L * ProducerIds.ENTRY_BYTES + partitions * PARTITION_BYTES;
    }

    /** Like {@link #maxBytes(String, long)}, for the transaction that this id has open. */
    int maxBytes(String id) {
        TransactionMetadata transaction = log.appended().find(id);
        TransactionContents contents = transaction == null
                ? null
                : log.appended().contentsOf(transaction.producer().id());
        return (int) maxBytes(id, contents == null ? 0 : contents.partitions().size());
    }

    /**
     * Ends a transaction on the coordinator, and returns the new state, which the caller must put in the same frame. A transaction that spans
     * shards is only decided, and {@link OutcomeSender} does the rest.
     *
     * @param newEpoch whether to bump the epoch, which fences all requests that were sent with the current one
     */
    TransactionMetadata end(FrameBuilder frame, TransactionMetadata transaction, boolean commit, boolean newEpoch) {
        TransactionContents contents =
                log.appended().contentsOf(transaction.producer().id());
        if (contents == null || !contents.spansShards()) {
            return endHere(frame, transaction, commit, newEpoch);
        }
        if (!awaitsCancels(contents, commit)) {
            writeMarkers(frame, transaction, commit, newEpoch);
        }
        return transaction.decided(commit, newEpoch, frame.appendTimeMs());
    }

    /** Whether no marker may be written until other shards have applied the transaction's cancels and replacements. */
    static boolean awaitsCancels(TransactionContents contents, boolean commit) {
        return commit && !contents.otherShardsWithIds().isEmpty();
    }

    /** Like {@link #end}, but for this shard's part of the transaction alone. */
    TransactionMetadata endHere(FrameBuilder frame, TransactionMetadata transaction, boolean commit, boolean newEpoch) {
        writeMarkers(frame, transaction, commit, newEpoch);
        return ended(frame, transaction, commit, newEpoch);
    }

    /** Returns the state of a transaction whose markers have all been written. */
    TransactionMetadata ended(FrameBuilder frame, TransactionMetadata transaction, boolean commit, boolean newEpoch) {
        ProducerIdentity producer = transaction.producer();
        TransactionMetadata ended = transaction.ended(
                commit ? TransactionMetadata.State.COMMITTED : TransactionMetadata.State.ABORTED, frame.appendTimeMs());
        return newEpoch ? ended.ownedBy(successor(frame, producer), producer) : ended;
    }

    /** Appends a marker to each of the transaction's partitions on this shard. */
    void writeMarkers(FrameBuilder frame, TransactionMetadata transaction, boolean commit, boolean newEpoch) {
        ProducerIdentity producer = transaction.producer();
        TransactionContents contents = log.appended().contentsOf(producer.id());
        if (contents != null) {
            writeMarkers(frame, contents.partitions(), newEpoch ? producer.nextEpoch() : producer, commit);
        }
    }

    ProducerIdentity successor(FrameBuilder frame, ProducerIdentity producer) {
        ProducerIdentity next = producer.nextEpoch();
        return next.isUsable() ? next : new ProducerIdentity(producerIds.take(frame), (short) 0);
    }

    void writeMarkers(FrameBuilder frame, Collection<QueueId> partitions, ProducerIdentity producer, boolean commit) {
        var type = new EndTransactionMarker(
                commit ? ControlRecordType.COMMIT : ControlRecordType.ABORT, COORDINATOR_EPOCH);
        ByteBuffer marker = MemoryRecords.withEndTransactionMarker(
                        frame.appendTimeMs(), producer.id(), producer.epoch(), type)
                .buffer();
        for (QueueId id : partitions) {
            Partition partition = topics.find(id.topic(), id.partition());
            if (id.equals(TransactionContents.OFFSETS)) {
                new OffsetsMarker(producer.id(), commit).appendTo(frame);
            } else if (partition != null && partition.acceptsWrites()) {
                if (!commit) {
                    AbortedRange.append(frame, partition, producer.id());
                }
                partition.append(frame, marker);
            }
        }
        if (settings.flushesEveryWrite()) {
            frame.requireFlush();
        }
    }
}
