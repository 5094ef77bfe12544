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

    /** The pseudo-topic whose partitions are the other shards that the transaction has been enlisted on. */
    private static final int SHARDS = -2;

    /** The pseudo-topic whose partitions are those shards on which it may cancel or replace a record. */
    private static final int SHARDS_WITH_IDS = -3;

    private final Set<QueueId> partitions = new LinkedHashSet<>();
    private final List<StagedTimers> staged = new ArrayList<>(0);
    private long timerBytes;
    private long idBytes;
    private boolean spansShards;

    Set<QueueId> partitions() {
        return partitions;
    }

    static QueueId shard(int number) {
        return new QueueId(SHARDS, number);
    }

    static QueueId shardWithIds(int number) {
        return new QueueId(SHARDS_WITH_IDS, number);
    }

    static boolean isPseudo(QueueId partition) {
        return partition.topic() < 0;
    }

    void join(QueueId partition) {
        partitions.add(partition);
        spansShards |= partition.topic() == SHARDS;
    }

    boolean spansShards() {
        return spansShards;
    }

    List<Integer> otherShards() {
        return partitionsOf(SHARDS);
    }

    List<Integer> otherShardsWithIds() {
        return partitionsOf(SHARDS_WITH_IDS);
    }

    private List<Integer> partitionsOf(int topic) {
        return partitions.stream()
                .filter(each -> each.topic() == topic)
                .map(QueueId::partition)
                .toList();
    }

    /** Forgets the staged timers, because they have been scheduled or discarded. */
    void clearStaged() {
        staged.clear();
        timerBytes = 0;
        idBytes = 0;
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
