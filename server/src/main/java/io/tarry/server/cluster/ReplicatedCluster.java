package io.tarry.server.cluster;

import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.broker.cluster.ShardCall;
import io.tarry.replication.ClusterNode;
import io.tarry.store.folder.StoreOpenException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/** Adapts a {@link ClusterNode} to the broker's {@link Cluster} interface. */
public final class ReplicatedCluster implements Cluster {
    private final ClusterNode node;
    private final ClusterDirectory directory;
    private final CompletableFuture<Boolean> caughtUp = new CompletableFuture<>();

    public ReplicatedCluster(ClusterNode node, ClusterDirectory directory) {
        this.directory = directory;
        this.node = node;
    }

    public ClusterNode node() {
        return node;
    }

    /** Completes when the node has caught up with the cluster, and so may serve clients. */
    public CompletableFuture<?> caughtUp() {
        return caughtUp;
    }

    @Override
    public void start() {
        try {
            var unused = node.start().thenRun(() -> caughtUp.complete(true));
        } catch (IOException e) {
            throw new StoreOpenException(String.valueOf(e.getMessage()), e);
        }
    }

    @Override
    public boolean isReplicated() {
        return true;
    }

    @Override
    public boolean isIsolated() {
        return directory.isSharded() ? directory.isIsolated() : node.isIsolated();
    }

    @Override
    public int configuredNodeCount() {
        return directory.config().voters().size();
    }

    @Override
    public List<ClusterMember> members() {
        return node.status().stream().map(ClusterState::toMember).toList();
    }

    @Override
    public CompletableFuture<ByteBuffer> forward(ByteBuffer request, long timeoutMs) {
        return directory.isSharded()
                ? directory.call(0, ShardCall.FORWARD_KAFKA, request, timeoutMs)
                : node.forwarder().forward(request, timeoutMs);
    }

    @Override
    public CompletableFuture<ByteBuffer> forwardHttp(ByteBuffer request, long timeoutMs) {
        return node.forwarder().forwardHttp(request, timeoutMs);
    }

    @Override
    public CompletableFuture<?> remove(int nodeId) {
        return node.remove(nodeId).exceptionally(failure -> {
            throw Errors.INVALID_REQUEST.exception(
                    Errors.maybeUnwrapException(failure).getMessage());
        });
    }
}
