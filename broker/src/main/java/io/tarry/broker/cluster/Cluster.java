package io.tarry.broker.cluster;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * The nodes that replicate one shard's log. One of them is the leader of all its partitions.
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
     * Forwards a client's request from this node to the leader of shard 0, and completes with the response. The future fails
     * if there is no leader.
     */
    CompletableFuture<ByteBuffer> forward(ByteBuffer request, long timeoutMs);

    /** Forwards an HTTP request to the leader of a cluster with one shard. The caller must have checked the feature level. */
    CompletableFuture<ByteBuffer> forwardHttp(ByteBuffer request, long timeoutMs);

    /** Removes a node from a cluster with one shard, and completes when the removal has taken effect. */
    CompletableFuture<?> remove(int nodeId);

    /**
     * Whether this node has lost contact with the cluster, so that the other nodes may be making progress without it.
     */
    default boolean isIsolated() {
        return false;
    }

    /** How many nodes the settings of this node name. */
    default int configuredNodeCount() {
        return 1;
    }

    default Optional<ClusterMember> leader() {
        return members().stream().filter(ClusterMember::leads).findAny();
    }
}
