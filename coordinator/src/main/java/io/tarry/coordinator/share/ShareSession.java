package io.tarry.coordinator.share;

import io.tarry.coordinator.share.state.ShareMemory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ShareRequestMetadata;

/**
 * One member's share session on the leader: the partitions that it fetches, and those in which it may have acquired
 * records. Thread-safe.
 */
final class ShareSession {
    private final String groupId;
    private final String memberId;
    private final Set<SharePartitionId> fetched = new LinkedHashSet<>();
    private final Set<ShareShard.Led> acquiredFrom = new HashSet<>();
    private final ShareMemory memory;
    private long countedBytes;
    private boolean closed;
    private int nextEpoch;
    private int turn;

    ShareSession(String groupId, String memberId, ShareMemory memory) {
        this.memory = memory;
        this.groupId = groupId;
        this.memberId = memberId;
    }

    String groupId() {
        return groupId;
    }

    String memberId() {
        return memberId;
    }

    /** Restarts the session with no partitions. As in Kafka, the member keeps its acquisition locks. */
    synchronized void restart() {
        fetched.clear();
        recount();
        acquiredFrom.removeIf(led -> led.share().isFenced());
        nextEpoch = ShareRequestMetadata.nextEpoch(ShareRequestMetadata.INITIAL_EPOCH);
    }

    synchronized void advance(int epoch) {
        if (epoch != nextEpoch) {
            throw Errors.INVALID_SHARE_SESSION_EPOCH.exception();
        }
        nextEpoch = ShareRequestMetadata.nextEpoch(epoch);
    }

    /**
     * Updates the session's partitions, and returns them. The order rotates with each fetch, so that a busy partition
     * cannot starve the rest.
     */
    synchronized List<SharePartitionId> update(ShareQuery query) {
        memory.requireForSession(
                query.added().stream().filter(id -> !fetched.contains(id)).count()
                        * ShareMemory.SESSION_PARTITION_BYTES);
        fetched.addAll(query.added());
        query.forgotten().forEach(fetched::remove);
        recount();
        var all = new ArrayList<>(fetched);
        Collections.rotate(all, -turn++);
        return all;
    }

    synchronized void forget(SharePartitionId id) {
        fetched.remove(id);
        recount();
    }

    synchronized void close() {
        closed = true;
        recount();
    }

    private void recount() {
        long bytes = closed ? 0 : (long) fetched.size() * ShareMemory.SESSION_PARTITION_BYTES;
        memory.add(bytes - countedBytes);
        countedBytes = bytes;
    }

    synchronized void acquiredFrom(ShareShard.Led share) {
        if (acquiredFrom.add(share) && acquiredFrom.size() > 2 * fetched.size()) {
            acquiredFrom.removeIf(led -> led.share().isFenced());
        }
    }

    synchronized List<ShareShard.Led> partitionsWithLocks() {
        return List.copyOf(acquiredFrom);
    }
}
