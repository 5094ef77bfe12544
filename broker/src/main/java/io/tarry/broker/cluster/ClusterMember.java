package io.tarry.broker.cluster;

import java.util.Map;

/**
 * One node, as this one sees it.
 *
 * @param address where the other nodes reach it, or empty for a node on its own
 * @param lagBytes how far its committed log is behind the longest that is known, or -1 if it has none open
 * @param rack empty if it has none
 * @param endpoints where clients reach it, as {@code host:port} by the name of the listener. Empty while it serves
 *     none, and for a node on its own.
 */
public record ClusterMember(
        int id, String address, Role role, int leaderEpoch, long lagBytes, String rack, Map<String, String> endpoints) {
    /** About a tenth of a second of a busy log, which is also how old the figure may be. */
    private static final long MAX_IN_SYNC_LAG_BYTES = 64 << 20;

    /** What a member is doing. */
    public enum Role {
        LEADER,
        FOLLOWER,
        /** It is copying the log, and does not vote. */
        COPYING,
        /** It is stopped, or cut off from this node. */
        UNREACHABLE
    }

    public boolean leads() {
        return role == Role.LEADER;
    }

    public boolean isInSync() {
        return leads() || (role == Role.FOLLOWER && lagBytes <= MAX_IN_SYNC_LAG_BYTES);
    }
}
