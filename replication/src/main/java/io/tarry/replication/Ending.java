package io.tarry.replication;

import io.tarry.replication.net.Member;
import java.util.Optional;

/**
 * Why a {@link ClusterNode} has to be closed.
 *
 * @param source for {@link Reason#BEHIND}, the node to copy the log from
 */
public record Ending(Reason reason, Optional<Member> source) {
    /** After the first two, the node starts again. */
    public enum Reason {
        /** It has led, and no longer does. */
        DEPOSED,
        /** The leader no longer has the frames that it needs. */
        BEHIND,
        /** It is no longer a member. */
        REMOVED
    }

    static Ending of(Reason reason) {
        return new Ending(reason, Optional.empty());
    }
}
