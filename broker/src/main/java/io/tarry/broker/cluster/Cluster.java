package io.tarry.broker.cluster;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The nodes that have this broker's log. One of them leads every partition, group and transaction. Thread-safe. */
public interface Cluster {
    /** Starts the broker's store, in the way that suits it. */
    void start();

    /** False for a node on its own. */
    boolean isReplicated();

    /** The members, in order of id. */
    List<ClusterMember> members();

    /** Has the leader, which is another node, answer a client's request. The future fails if there is none. */
    CompletableFuture<ByteBuffer> forward(ByteBuffer request, long timeoutMs);

    /** Completes when the node is no longer a member. */
    CompletableFuture<?> remove(int nodeId);

    /** Whether the others may be going on without this node. */
    default boolean isIsolated() {
        return false;
    }

    default Optional<ClusterMember> leader() {
        return members().stream().filter(ClusterMember::leads).findAny();
    }
}
