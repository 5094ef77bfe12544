package io.tarry.store.write;

import io.tarry.store.log.format.LogMark;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** What a store needs of the cluster that it is a member of. No method may block. */
public interface Quorum {
    /** The leader's log has a new frame, on which a majority should agree. Frames are proposed one by one, in order. */
    void propose(LogMark frame);

    /** The position from which on some member may still need the log's frames. Any thread may call this. */
    long retainedFrom();

    /**
     * Asks the other members for the bodies of committed entries. Completes with the answer of each that has given one,
     * by position and unchecked, and fails if there are other members and none has answered. Any thread may call this.
     */
    CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions);
}
