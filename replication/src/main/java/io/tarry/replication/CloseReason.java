package io.tarry.replication;

import io.tarry.replication.net.Voter;
import java.util.Optional;

/**
 * Why a {@link ClusterNode} has to be closed.
 *
 * @param source for {@link Kind#BEHIND}, the node to copy the log from
 */
public record CloseReason(Kind kind, Optional<Voter> source) {
    /** The reasons. After all but the last two, the node opens its store again. */
    public enum Kind {
        /** The node has lost the lead, or an append has failed. Opening the store again discards what was not committed. */
        DEPOSED,
        /** The node has given up the lead because its disk hangs. Closing will hang too, until the disk responds. */
        STALLED,
        /** The leader has cleaned away frames that this node needs, so this node has to copy the log. */
        BEHIND,
        /** The log is damaged or has filled its disk, so it should be replaced by a copy of the leader's. */
        NEEDS_COPY,
        /** The log is too damaged to open, so the node can do nothing until it has a copy of the leader's. */
        UNREADABLE,
        /** The shard is now on other nodes, so this node deletes its replica. */
        MOVED,
        /** The node has been removed from the cluster. */
        REMOVED
    }

    public static CloseReason of(Kind kind) {
        return new CloseReason(kind, Optional.empty());
    }
}
