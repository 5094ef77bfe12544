package io.tarry.server;

import io.tarry.broker.cluster.Cluster;
import io.tarry.broker.cluster.ClusterMember;
import io.tarry.replication.ClusterNode;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.log.format.Frame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/** Adapts a {@link ClusterNode} to the broker's {@link Cluster} interface. */
final class ReplicatedCluster implements Cluster {
    private final ClusterNode node;
    private final CompletableFuture<Boolean> caughtUp = new CompletableFuture<>();

    ReplicatedCluster(ClusterNode node) {
        this.node = node;
    }

    ClusterNode node() {
        return node;
    }

    /** Completes when the node has caught up with the cluster, and so may serve clients. */
    CompletableFuture<?> caughtUp() {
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
        return node.isIsolated();
    }

    @Override
    public List<ClusterMember> members() {
        return node.status().stream()
                .map(each -> new ClusterMember(
                        each.member().id(),
                        each.member().address(),
                        ClusterMember.Role.valueOf(each.role().name()),
                        Frame.leaderEpoch(each.term()),
                        each.lagBytes(),
                        each.rack(),
                        each.endpoints(),
                        ClusterMember.Health.valueOf(each.health().name()),
                        each.maxFeatureLevel()))
                .toList();
    }

    @Override
    public CompletableFuture<ByteBuffer> forward(ByteBuffer request, long timeoutMs) {
        return node.forwarder().forward(request, timeoutMs);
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
