package io.tarry.coordinator.share.state;

import io.tarry.store.memory.StateBudget;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.errors.ApiException;

/** Counts the heap of share partitions, of their unfinished records and of share sessions. Thread-safe. */
public final class ShareMemory {
    // The approximate heap that a share partition and a range take, including the committed copy and a snapshot.
    private static final int PARTITION_BYTES = 1536;
    static final int RANGE_BYTES = 288;
    public static final int SESSION_PARTITION_BYTES = 192;

    private final StateBudget budget;
    private final AtomicLong usedBytes = new AtomicLong();

    public ShareMemory(StateBudget budget) {
        this.budget = budget;
        budget.register(StateBudget.Kind.SHARE_GROUPS, usedBytes::get);
    }

    public static long partitionBytes(String groupId) {
        return PARTITION_BYTES + StateBudget.textCost(groupId, 2);
    }

    public void add(long bytes) {
        usedBytes.addAndGet(bytes);
    }

    boolean hasRoomForRange() {
        return budget.hasRoom(StateBudget.Kind.SHARE_GROUPS, RANGE_BYTES);
    }

    /** Throws an {@link ApiException} unless there is room for new share partitions. */
    public void requireForPartitions(long bytes) {
        budget.require(StateBudget.Kind.SHARE_GROUPS, bytes);
    }

    /**
     * Throws an {@link ApiException} unless there is room for a session's partitions. Sessions may use the budget's
     * reserve, because a group needs them to finish the records that fill the budget.
     */
    public void requireForSession(long bytes) {
        budget.requireWithReserve(StateBudget.Kind.SHARE_GROUPS, bytes);
    }
}
