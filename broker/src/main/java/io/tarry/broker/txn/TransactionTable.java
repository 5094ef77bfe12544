package io.tarry.broker.txn;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.QueueId;
import io.tarry.store.memory.StateBudget;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * All transactional ids, and the contents of their open transactions. The writer thread changes it. Any thread may call
 * {@link #find}, {@link #all}, {@link #endingIds} and {@link #isStaged}.
 */
final class TransactionTable {
    /**
     * The approximate heap that one partition or staged batch of an open transaction takes, in the appended table, the
     * committed table and a snapshot together.
     */
    static final int CONTENT_HEAP_BYTES = 320;

    private static final int ID_HEAP_BYTES = 896;

    private final Map<String, TransactionMetadata> byId = new ConcurrentHashMap<>();
    private final Map<Long, TransactionContents> openByProducerId = new HashMap<>();
    private final Set<Long> stagedPositions = ConcurrentHashMap.newKeySet();
    private final Set<String> endingIds = ConcurrentHashMap.newKeySet();
    private int contentsSize;
    private final AtomicLong heapBytes = new AtomicLong();

    @Nullable
    TransactionMetadata find(String id) {
        return byId.get(id);
    }

    Collection<TransactionMetadata> all() {
        return byId.values();
    }

    Set<String> endingIds() {
        return endingIds;
    }

    boolean isStaged(long position) {
        return stagedPositions.contains(position);
    }

    /** Null unless the producer has a transaction that is open or ending. */
    @Nullable
    TransactionContents contentsOf(long producerId) {
        return openByProducerId.get(producerId);
    }

    boolean includes(long producerId, QueueId partition) {
        TransactionContents contents = contentsOf(producerId);
        return contents != null && contents.partitions().contains(partition);
    }

    /** How many partitions and staged batches all open transactions have together. */
    int contentsSize() {
        return contentsSize;
    }

    /**
     * The approximate heap that a transactional id takes, in the appended table, the committed table and a snapshot
     * together.
     */
    static long heapBytes(String id) {
        return ID_HEAP_BYTES + StateBudget.textCost(id, 3);
    }

    /** Any thread may call this. */
    long heapBytes() {
        return heapBytes.get();
    }

    private void countContents(int more) {
        contentsSize += more;
        heapBytes.addAndGet((long) more * CONTENT_HEAP_BYTES);
    }

    /**
     * Replaces the metadata of a transactional id. This is called twice for each transaction: when it begins, and when
     * it ends. One that spans shards is also put when it is decided, and then keeps its partitions.
     */
    void put(TransactionMetadata transaction) {
        TransactionMetadata before = transaction.state() == TransactionMetadata.State.EXPIRED
                ? byId.remove(transaction.id())
                : byId.put(transaction.id(), transaction);
        int addedIds = (transaction.state() == TransactionMetadata.State.EXPIRED ? 0 : 1) - (before == null ? 0 : 1);
        if (addedIds != 0) {
            heapBytes.addAndGet(addedIds * heapBytes(transaction.id()));
        }
        TransactionContents ended = before == null
                ? null
                : openByProducerId.remove(before.producer().id());
        if (ended != null) {
            countContents(-ended.size());
            ended.staged().forEach(staged -> stagedPositions.remove(staged.position()));
        }
        if (transaction.isEnding()) {
            TransactionContents kept = ended == null ? new TransactionContents() : ended;
            kept.clearStaged();
            countContents(kept.size());
            openByProducerId.put(transaction.producer().id(), kept);
            endingIds.add(transaction.id());
            return;
        }
        if (before != null && before.isEnding()) {
            endingIds.remove(transaction.id());
        }
        if (transaction.isOpen()) {
            openByProducerId.put(transaction.producer().id(), new TransactionContents());
        }
    }

    /**
     * Adds a partition to the producer's transaction. Does nothing if none is open, which happens if a repair has
     * removed the entry that began it.
     */
    void join(long producerId, QueueId partition) {
        TransactionContents contents = contentsOf(producerId);
        if (contents != null && !contents.partitions().contains(partition)) {
            contents.join(partition);
            countContents(1);
        }
    }

    /** Adds staged timers to the producer's transaction. Like {@link #join}, does nothing if none is open. */
    void stage(long producerId, StagedTimers staged) {
        TransactionContents contents = contentsOf(producerId);
        if (contents != null) {
            contents.add(staged);
            stagedPositions.add(staged.position());
            countContents(1);
        }
    }

    TransactionTable copy() {
        var copy = new TransactionTable();
        all().forEach(copy::put);
        openByProducerId.forEach((producerId, contents) -> {
            contents.partitions().forEach(partition -> copy.join(producerId, partition));
            contents.staged().forEach(staged -> copy.stage(producerId, staged));
        });
        return copy;
    }

    void save(Encoder out) {
        for (TransactionMetadata transaction : all()) {
            transaction.write(out);
            TransactionContents contents = contentsOf(transaction.producer().id());
            if (contents != null) {
                out.putInt(contents.partitions().size());
                contents.partitions().forEach(each -> each.write(out));
                out.putInt(contents.staged().size());
                contents.staged().forEach(each -> each.write(out));
            }
        }
    }

    void restore(Decoder in) {
        while (in.hasMore()) {
            TransactionMetadata transaction = TransactionMetadata.read(in);
            put(transaction);
            if (transaction.isOpen() || transaction.isEnding()) {
                long producerId = transaction.producer().id();
                for (int left = in.getInt(); left > 0; left--) {
                    join(producerId, QueueId.read(in));
                }
                for (int left = in.getInt(); left > 0; left--) {
                    stage(producerId, StagedTimers.read(in));
                }
            }
        }
    }
}
