package io.tarry.broker.cluster;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The nodes that replicate this broker's log. A single node is the leader of all partitions, groups and transactions.
 * Thread-safe.
 */
public interface Cluster {
    /** Starts the broker's store, either standalone or as a replica. */
    void start();

    /** False for a standalone node. */
    boolean isReplicated();

    /** The members, in order of id. */
    List<ClusterMember> members();

    /**
     * Forwards a client's request from this follower to the leader, and completes with the response. The future fails
     * if there is no leader.
     */
    CompletableFuture<ByteBuffer> forward(ByteBuffer request, long timeoutMs);

    /** Like {@link #forward}, for an HTTP request. The caller must have checked the feature level. */
    CompletableFuture<ByteBuffer> forwardHttp(ByteBuffer request, long timeoutMs);

    /** Removes a node from the cluster, and completes when the removal has taken effect. */
    CompletableFuture<?> remove(int nodeId);

    /**
     * Whether this node has lost contact with the cluster, so that the other nodes may be making progress without it.
     */
    default boolean isIsolated() {
        return false;
    }

    default Optional<ClusterMember> leader() {
        return members().stream().filter(ClusterMember::leads).findAny();
    }
}
