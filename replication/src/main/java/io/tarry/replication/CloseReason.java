package io.tarry.replication;

import io.tarry.replication.net.Voter;
import java.util.Optional;

/**
 * Why a {@link ClusterNode} has to be closed.
 *
 * @param source for {@link Kind#BEHIND}, the node to copy the log from
 */
public record CloseReason(Kind kind, Optional<Voter> source) {
    /** The reasons. After the first two, the node opens its store again. */
    public enum Kind {
        /**
         * The node has lost the lead. Its store still holds what it appended and did not commit, so it has to be opened
         * again.
         */
        DEPOSED,
        /** The leader has cleaned away frames that this node needs, so this node has to copy the log. */
        BEHIND,
        /** The node has been removed from the cluster. */
        REMOVED
    }

    static CloseReason of(Kind kind) {
        return new CloseReason(kind, Optional.empty());
    }
}
