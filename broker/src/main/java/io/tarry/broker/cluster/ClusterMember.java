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
 * @param maxFeatureLevel the highest feature level that it allows, or 0 if it is unreachable
 */
public record ClusterMember(
        int id,
        String address,
        Role role,
        int leaderEpoch,
        long lagBytes,
        String rack,
        Map<String, String> endpoints,
        Health health,
        int maxFeatureLevel) {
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

    /** What, if anything, is wrong with a member. */
    public enum Health {
        OK,
        /** It follows the leader, but has too little disk to accept records as the leader. */
        DISK_LOW,
        /** It has no room for the leader's writes, and is falling behind. */
        DISK_FULL,
        DISK_STALLED,
        /** Its log has damage that only a copy of the whole log can remove. */
        DAMAGED,
        /** Its log is not open. */
        UNKNOWN;

        /** Returns whether the member has stopped storing writes. */
        public boolean stopsWrites() {
            return this == DISK_FULL || this == DISK_STALLED;
        }
    }

    public boolean leads() {
        return role == Role.LEADER;
    }

    public boolean isInSync() {
        return leads() || (role == Role.FOLLOWER && lagBytes <= MAX_IN_SYNC_LAG_BYTES && !health.stopsWrites());
    }
}
