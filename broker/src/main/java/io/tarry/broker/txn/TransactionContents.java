package io.tarry.broker.txn;

import io.tarry.store.log.format.QueueId;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What an open transaction includes. Owned by the writer thread. */
final class TransactionContents {
    /** A pseudo-partition that represents the offsets of all groups in the set of partitions. */
    static final QueueId OFFSETS = new QueueId(-1, 0);

    private final Set<QueueId> partitions = new LinkedHashSet<>();
    private final List<StagedTimers> staged = new ArrayList<>(0);
    private long timerBytes;
    private long idBytes;

    Set<QueueId> partitions() {
        return partitions;
    }

    /** The staged timers, in append order. */
    List<StagedTimers> staged() {
        return staged;
    }

    void add(StagedTimers records) {
        staged.add(records);
        timerBytes += records.timerBytes();
    }

    /** The bytes that the staged timers will take in the frame that commits them. */
    long timerBytes() {
        return timerBytes;
    }

    /**
     * The bytes that the transaction's cancels and timer ids will take in the scheduler's cancel backlog. Those staged
     * in an earlier leader term are not counted.
     */
    long idBytes() {
        return idBytes;
    }

    void addIdBytes(long bytes) {
        idBytes += bytes;
    }

    int size() {
        return partitions.size() + staged.size();
    }
}
