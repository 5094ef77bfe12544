package io.tarry.replication.net;

import java.util.Arrays;

/** What, if anything, is wrong with a running node. */
public enum NodeHealth {
    OK,
    /** The disk has room to follow the leader, but so little that this node would refuse producers if it led. */
    DISK_LOW,
    /** The disk has no room for the leader's frames, so the node is falling behind. */
    DISK_FULL,
    /** An operation on the disk has not returned for several election time-outs. */
    DISK_STALLED,
    /** The log has damage that only a copy of the whole log can remove. */
    DAMAGED,
    /** The node's store is not open, or a newer build has reported a state that this one does not know. */
    UNKNOWN;

    static NodeHealth parse(String name) {
        return Arrays.stream(values())
                .filter(each -> each.name().equals(name))
                .findAny()
                .orElse(UNKNOWN);
    }

    /** Returns whether the node has stopped storing the leader's frames. */
    public boolean stopsWrites() {
        return this == DISK_FULL || this == DISK_STALLED;
    }
}
