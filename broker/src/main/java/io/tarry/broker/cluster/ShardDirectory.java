package io.tarry.broker.cluster;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.ApiException;

/**
 * What a node knows of all the shards of its cluster, and its way to reach them. Apart from the layout, it has something to say only if there are
 * several. Its view of the other nodes may be about a tenth of a second old. Thread-safe.
 */
public interface ShardDirectory {
    /**
     * A node that is running and can be reached.
     *
     * @param endpoints where clients reach it, as {@code host:port} by listener name. Empty while it serves no clients.
     * @param shards the shards that it has open, or is copying
     */
    record RunningNode(int id, String rack, Map<String, String> endpoints, int maxFeatureLevel, Set<Integer> shards) {}

    /** Returns the newest layout that this node has seen. */
    ShardLayout layout();

    /** Notes a layout that one of this node's logs has committed. It may be older than the one that is known. */
    void layoutCommitted(ShardLayout layout);

    /** Returns the running nodes, this one included, by id. */
    Map<Integer, RunningNode> runningNodes();

    /** Returns the members of a shard in order of id. A node that is still catching up is not a member yet. */
    List<ClusterMember> replicasOf(int shard);

    /** Returns roughly how much disk a shard's log takes, or 0 if none of its replicas is running. */
    long logBytesOf(int shard);

    /**
     * Sends a call to a shard's leader, which may be this node. The future fails with an {@link ApiException}: the leader's own, or a retriable
     * one if no answer came. In that case the call may still take effect.
     */
    CompletableFuture<ByteBuffer> call(int shard, ShardCall call, ByteBuffer body, long timeoutMs);

    default CompletableFuture<Decoder> call(int shard, ShardCall call, Encoder body) {
        return call(shard, call, body.toBuffer(), ShardCall.TIMEOUT_MS).thenApply(Decoder::new);
    }

    default boolean isSharded() {
        return layout().isSharded();
    }

    default Optional<ClusterMember> leaderOf(int shard) {
        return replicasOf(shard).stream().filter(ClusterMember::leads).findAny();
    }
}
