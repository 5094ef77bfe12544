package io.tarry.broker.cluster;

import java.util.Map;

/**
 * One node of the cluster, as seen from this node.
 *
 * @param address where the other nodes reach it, or empty for a standalone node
 * @param lagBytes how far its committed log is behind the longest known log, or -1 if it has no log open
 * @param rack empty if it has none
 * @param endpoints where clients reach it, as {@code host:port} by listener name. Empty while it serves no clients, and
 *     for a standalone node.
 */
public record ClusterMember(
        int id, String address, Role role, int leaderEpoch, long lagBytes, String rack, Map<String, String> endpoints) {
    /**
     * About 100 ms of writes to a busy log. A reported lag can itself be that old, so a lower limit would not be
     * meaningful.
     */
    private static final long MAX_IN_SYNC_LAG_BYTES = 64 << 20;

    /** What a member is doing. */
    public enum Role {
        LEADER,
        FOLLOWER,
        /** The member is receiving a log copy, and does not vote. */
        COPYING,
        /** The member is stopped, or this node cannot reach it. */
        UNREACHABLE
    }

    public boolean leads() {
        return role == Role.LEADER;
    }

    public boolean isInSync() {
        return leads() || (role == Role.FOLLOWER && lagBytes <= MAX_IN_SYNC_LAG_BYTES);
    }
}
