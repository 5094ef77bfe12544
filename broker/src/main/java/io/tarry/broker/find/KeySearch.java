package io.tarry.broker.find;

import io.tarry.broker.topic.Partition;
import io.tarry.broker.topic.Topic;
import io.tarry.broker.topic.Topics;
import io.tarry.broker.txn.AbortedTransactions;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.key.KeyIndex;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueuePin;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/**
 * Finds records by key. Reads the candidate batches that the key index returns, and keeps the records whose key really
 * matches and that a {@code read_committed} consumer may see. Thread-safe.
 */
public record KeySearch(
        StoreReader store, Topics topics, KeyIndex index, DecompressorPool decompressors, Executor readers) {
    private static final int PAGE_BATCHES = 4096;
    private static final long PAGE_READ_BYTES = 64 << 20;
    private static final long PAGE_RECORD_BYTES = 4 << 20;

    /**
     * Completes on a reader thread.
     *
     * @throws ApiException if the topic is unknown, or has no index
     */
    public CompletableFuture<KeyPage> find(KeyQuery query) {
        Topic topic = topics.named(query.topic());
        if (topic == null) {
            throw new UnknownTopicOrPartitionException("There is no topic of that name.");
        }
        if (!topic.policy().keysIndexed()) {
            throw new InvalidConfigurationException(
                    "The topic has key.index.enable=false. Set it to true, and records can be found from then on.");
        }
        return CompletableFuture.supplyAsync(() -> firstPosition(topic, query), readers)
                .thenCompose(position -> index.positionsOf(topic.number(), query.key(), position, PAGE_BATCHES))
                .thenApplyAsync(positions -> read(topic, query, positions), readers);
    }

    /**
     * The log position at which to start. Earlier batches are deleted, older than {@code fromMs}, or covered by a
     * previous page.
     */
    private long firstPosition(Topic topic, KeyQuery query) {
        long position = Long.MAX_VALUE;
        try (QueuePin pin = store.queues().pin()) {
            for (Partition partition : topic.partitions()) {
                ConsumeQueue queue = store.queues().find(topic.number(), partition.index());
                if (queue != null) {
                    long endSlot = queue.slotCount();
                    long slot = Math.max(
                            queue.slotOfOffset(partition.startOffset(), endSlot),
                            queue.slotOfTime(query.fromMs(), endSlot));
                    position = slot == endSlot ? position : Math.min(position, queue.position(slot));
                }
            }
        }
        return Math.max(position, query.after().position());
    }

    private KeyPage read(Topic topic, KeyQuery query, List<Long> positions) {
        var page = new PageBuilder(query, new AbortedTransactions(store), decompressors.borrow());
        try (QueuePin pin = store.queues().pin()) {
            for (long position : positions) {
                RecordPoint next = page.isFull() ? new RecordPoint(position, 0) : read(topic, position, page);
                if (next != null) {
                    return new KeyPage(page.records, next);
                }
            }
            boolean last = positions.size() < PAGE_BATCHES;
            return new KeyPage(page.records, last ? null : new RecordPoint(positions.get(PAGE_BATCHES - 1) + 1, 0));
        } catch (DamagedFileException e) {
            throw new CompletionException(e);
        } finally {
            decompressors.giveBack(page.decompressor);
        }
    }

    private @Nullable RecordPoint read(Topic topic, long position, PageBuilder page) throws DamagedFileException {
        try (var lease = new MappingLease()) {
            store.log().load(position, 0);
            QueueId id = store.log().queueAt(position, lease);
            Partition partition = id == null || id.topic() != topic.number() ? null : topic.partition(id.partition());
            ConsumeQueue queue = partition == null ? null : store.queues().find(topic.number(), partition.index());
            if (partition == null || queue == null) {
                return null;
            }
            long endSlot = queue.slotCount();
            long slot = queue.slotOfPosition(position, endSlot);
            ByteBuffer batch = slot < endSlot && queue.position(slot) == position
                    ? QueuedBatches.read(store.log(), queue, slot, lease)
                    : null;
            return batch == null || !isCommitted(partition, batch, page.aborts)
                    ? null
                    : page.add(partition, position, batch);
        }
    }

    /** Transaction markers need no check here, because they are not indexed. */
    private static boolean isCommitted(Partition partition, ByteBuffer batch, AbortedTransactions aborts)
            throws DamagedFileException {
        return !Batch.isTransactional(batch, 0)
                || (Batch.lastOffset(batch, 0) < partition.stableOffset() && !aborts.covers(partition, batch));
    }

    private static final class PageBuilder {
        final KeyQuery query;
        final AbortedTransactions aborts;
        final Decompressor decompressor;
        final List<FoundRecord> records = new ArrayList<>();
        long readBytes;
        long recordBytes;

        PageBuilder(KeyQuery query, AbortedTransactions aborts, Decompressor decompressor) {
            this.aborts = aborts;
            this.query = query;
            this.decompressor = decompressor;
        }

        boolean isFull() {
            return records.size() >= query.limit() || recordBytes >= PAGE_RECORD_BYTES || readBytes >= PAGE_READ_BYTES;
        }

        /**
         * Adds the batch's matching records. Returns where to resume if the page filled up within the batch, and
         * otherwise null.
         */
        @Nullable
        RecordPoint add(Partition partition, long position, ByteBuffer batch) {
            long firstOffset =
                    position == query.after().position() ? query.after().offset() : 0;
            RecordCursor record = QueuedBatches.records(batch, decompressor);
            while (record.next()) {
                long offset = Batch.baseOffset(batch, 0) + record.offsetDelta();
                long timestamp = QueuedBatches.timestamp(batch, record);
                if (offset >= Math.max(firstOffset, partition.startOffset()) && matches(record, timestamp)) {
                    if (isFull()) {
                        return new RecordPoint(position, offset);
                    }
                    records.add(FoundRecord.of(partition.index(), offset, timestamp, record));
                    recordBytes += FoundRecord.weightOf(record);
                }
            }
            readBytes += record.buffer().limit();
            return null;
        }

        private boolean matches(RecordCursor record, long timestamp) {
            return timestamp >= query.fromMs()
                    && timestamp < query.untilMs()
                    && record.keyBytes() == query.key().remaining()
                    && record.buffer().slice(record.keyAt(), record.keyBytes()).equals(query.key());
        }
    }
}
