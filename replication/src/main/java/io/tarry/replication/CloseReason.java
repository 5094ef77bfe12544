package io.tarry.replication;

import io.tarry.replication.net.Voter;
import java.util.Optional;

/**
 * Why a {@link ClusterNode} has to be closed.
 *
 * @param source for {@link Kind#BEHIND}, the node to copy the log from
 */
public record CloseReason(Kind kind, Optional<Voter> source) {
    /** After the first two, the node starts again. */
    public enum Kind {
        /** It has led, and no longer does. */
        DEPOSED,
        /** The leader no longer has the frames that it needs. */
        BEHIND,
        /** It is no longer a member. */
        REMOVED
    }

    static CloseReason of(Kind reason) {
        return new CloseReason(reason, Optional.empty());
    }
}
