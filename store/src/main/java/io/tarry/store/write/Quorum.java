package io.tarry.store.write;

import io.tarry.store.log.format.LogMark;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The calls that a store makes to its cluster's replication layer. No method may block. */
public interface Quorum {
    /**
     * Asks the cluster to replicate a frame that the leader has just appended. Frames are proposed one by one, in
     * order.
     */
    void propose(LogMark frame);

    /** The lowest position from which some node may still need this log's frames. Any thread may call this. */
    long retainedFrom();

    /**
     * Asks the other nodes for the bodies of committed entries. Completes with one map from position to unverified body
     * for each node that responded. It fails if there are other nodes and none responded. Any thread may call this.
     */
    CompletableFuture<List<Map<Long, ByteBuffer>>> copiesOf(List<Long> positions);
}
