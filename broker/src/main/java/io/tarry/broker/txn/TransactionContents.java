package io.tarry.broker.txn;

import io.tarry.store.log.format.QueueId;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** What an open transaction includes. Owned by the writer thread. */
final class TransactionContents {
    /** Stands for the offsets of all groups, among the partitions. */
    static final QueueId OFFSETS = new QueueId(-1, 0);

    private final Set<QueueId> partitions = new LinkedHashSet<>();
    private final List<StagedTimers> staged = new ArrayList<>(0);
    private long timerBytes;
    private long idBytes;

    Set<QueueId> partitions() {
        return partitions;
    }

    /** In the order of their arrival. */
    List<StagedTimers> staged() {
        return staged;
    }

    void add(StagedTimers records) {
        staged.add(records);
        timerBytes += records.timerBytes();
    }

    /** What the staged records take in the frame that commits them. */
    long timerBytes() {
        return timerBytes;
    }

    /** What its cancels and timer ids will take in the scheduler's backlog. It leaves out those of an earlier term. */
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
