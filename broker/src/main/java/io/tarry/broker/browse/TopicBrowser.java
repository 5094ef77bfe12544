package io.tarry.broker.browse;

import io.tarry.broker.browse.BrowsedPage.TransactionState;
import io.tarry.broker.fetch.OffsetLookup;
import io.tarry.broker.find.FoundRecord;
import io.tarry.broker.find.RecordPoint;
import io.tarry.broker.topic.Partition;
import io.tarry.broker.txn.AbortedTransactions;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.queue.ConsumeQueue;
import io.tarry.store.queue.QueuePin;
import io.tarry.store.queue.QueuedBatches;
import io.tarry.store.queue.StoreReader;
import io.tarry.store.record.Batch;
import io.tarry.store.record.Decompressor;
import io.tarry.store.record.DecompressorPool;
import io.tarry.store.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Pages through the records of several partitions together, in the order in which they were appended, and in either direction. Each read may wait
 * for the disk. Thread-safe.
 */
public record TopicBrowser(StoreReader store, OffsetLookup offsets, DecompressorPool decompressors) {
    private static final int MAX_PAGE_BATCHES = 4096;
    private static final long MAX_PAGE_BYTES = 4 << 20;

    /** Returns the point before the first record of a partition that has this offset or a higher one. */
    public RecordPoint pointAtOffset(Partition partition, long offset) {
        try (QueuePin pin = store.queues().pin()) {
            ConsumeQueue queue = queueOf(partition);
            if (queue == null) {
                return RecordPoint.END;
            }
            long endSlot = queue.slotCount();
            long slot = queue.slotOfOffset(offset, endSlot);
            return slot == endSlot ? RecordPoint.END : new RecordPoint(queue.position(slot), offset);
        }
    }

    /** Returns the point before the first record that has this timestamp or a later one. */
    public RecordPoint pointAtTime(List<Partition> partitions, long timestamp) {
        return partitions.stream()
                .map(partition -> {
                    long offset = offsets.firstAtOrAfter(partition, timestamp).offset();
                    return offset < 0 ? RecordPoint.END : pointAtOffset(partition, offset);
                })
                .min(Comparator.comparingLong(RecordPoint::position))
                .orElse(RecordPoint.END);
    }

    /** Reads the records that follow a point, or those that precede it. */
    public BrowsedPage read(List<Partition> partitions, RecordPoint from, boolean forwards, int limit)
            throws DamagedFileException {
        var page = new PageBuilder(from, forwards, limit, decompressors.borrow());
        try (QueuePin pin = store.queues().pin()) {
            var all = new ArrayList<SlotWalk>();
            for (Partition partition : partitions) {
                ConsumeQueue queue = queueOf(partition);
                if (queue != null) {
                    all.add(new SlotWalk(partition, queue, from, forwards));
                }
            }
            Comparator<SlotWalk> byPosition = Comparator.comparingLong(SlotWalk::position);
            var walks = new PriorityQueue<>(forwards ? byPosition : byPosition.reversed());
            all.stream().filter(SlotWalk::hasSlot).forEach(walks::add);
            var aborted = new AbortedTransactions(store);
            for (int batches = 0; !walks.isEmpty() && page.hasRoom() && batches < MAX_PAGE_BATCHES; batches++) {
                SlotWalk walk = walks.remove();
                addBatch(walk, page, aborted);
                walk.advance();
                if (walk.hasSlot()) {
                    walks.add(walk);
                }
            }
            RecordPoint first = forwards ? from : page.reached;
            RecordPoint last = forwards ? page.reached : from;
            return new BrowsedPage(
                    List.copyOf(page.items),
                    all.stream().anyMatch(walk -> walk.hasOffsetsBefore(first)) ? first : null,
                    all.stream().anyMatch(walk -> walk.hasOffsetsAfter(last)) ? last : null);
        } finally {
            decompressors.giveBack(page.decompressor);
        }
    }

    private void addBatch(SlotWalk walk, PageBuilder page, AbortedTransactions aborted) throws DamagedFileException {
        walk.queue.check(walk.slot());
        page.reached = new RecordPoint(walk.position(), page.forwards ? walk.queue.lastOffset(walk.slot()) + 1 : 0);
        try (var lease = new MappingLease()) {
            ByteBuffer batch = QueuedBatches.readAlone(store.log(), walk.queue, walk.slot(), lease);
            if (batch != null && !Batch.isControl(batch, 0)) {
                page.add(walk, batch, transactionOf(walk.partition, batch, aborted));
            }
        }
    }

    private static TransactionState transactionOf(Partition partition, ByteBuffer batch, AbortedTransactions aborted)
            throws DamagedFileException {
        if (!Batch.isTransactional(batch, 0)) {
            return TransactionState.NONE;
        }
        if (Batch.lastOffset(batch, 0) >= partition.stableOffset()) {
            return TransactionState.UNSTABLE;
        }
        return aborted.covers(partition, batch) ? TransactionState.ABORTED : TransactionState.COMMITTED;
    }

    private @Nullable ConsumeQueue queueOf(Partition partition) {
        return store.queues().find(partition.topic().number(), partition.index());
    }

    private static final class PageBuilder {
        final ArrayDeque<BrowsedPage.Item> items = new ArrayDeque<>();
        final RecordPoint from;
        final boolean forwards;
        final int limit;
        final Decompressor decompressor;

        /** Every record between {@link #from} and this point is in the page. */
        RecordPoint reached;

        long bytes;
        boolean hasLeftOut;

        PageBuilder(RecordPoint from, boolean forwards, int limit, Decompressor decompressor) {
            this.from = from;
            this.forwards = forwards;
            this.limit = limit;
            this.decompressor = decompressor;
            reached = from;
        }

        boolean hasRoom() {
            return !hasLeftOut && items.size() < limit && bytes < MAX_PAGE_BYTES;
        }

        /** A batch can only be read forwards. So to go backwards, this keeps the last of its records that fit. */
        void add(SlotWalk walk, ByteBuffer batch, TransactionState transaction) {
            long position = walk.position();
            var taken = new ArrayDeque<BrowsedPage.Item>();
            for (RecordCursor record = QueuedBatches.records(batch, decompressor); record.next(); ) {
                long offset = Batch.baseOffset(batch, 0) + record.offsetDelta();
                if (offset < walk.partition.startOffset() || from.precedes(position, offset) != forwards) {
                    continue;
                }
                var found =
                        FoundRecord.of(walk.partition.index(), offset, QueuedBatches.timestamp(batch, record), record);
                taken.add(new BrowsedPage.Item(found, transaction));
                bytes += found.weight();
                while (items.size() + taken.size() > (bytes > MAX_PAGE_BYTES ? 1 : limit) && !taken.isEmpty()) {
                    FoundRecord leftOut = (forwards ? taken.removeLast() : taken.removeFirst()).record();
                    bytes -= leftOut.weight();
                    reached = new RecordPoint(position, forwards ? leftOut.offset() : leftOut.offset() + 1);
                    hasLeftOut = true;
                }
                if (forwards && hasLeftOut) {
                    break;
                }
            }
            if (forwards) {
                items.addAll(taken);
            } else {
                taken.descendingIterator().forEachRemaining(items::addFirst);
            }
        }
    }
}
