package io.tarry.store;

import io.tarry.store.log.LogMark;

/** What a store needs of the cluster that it is a member of. Neither method may block. */
public interface Quorum {
    /** The leader's log has a new frame, on which a majority should agree. Frames are proposed one by one, in order. */
    void propose(LogMark frame);

    /** The position from which on some member may still need the log's frames. Any thread may call this. */
    long keptFrom();
}
