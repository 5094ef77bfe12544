package io.tarry.broker.cluster;

import io.tarry.store.command.LeaderState;
import io.tarry.store.folder.StoreStatus;
import io.tarry.store.folder.WritePriority;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.errors.InvalidRequestException;

/**
 * The {@link Cluster} of a standalone node, which is always the leader.
 *
 * @param startStore recovers the store and makes it the leader
 */
public record SingleNodeCluster(Runnable startStore, LeaderState leadership, StoreStatus store, int nodeId)
        implements Cluster {
    private static final int STALLED_SECONDS = 5;

    @Override
    public void start() {
        startStore.run();
    }

    @Override
    public boolean isReplicated() {
        return false;
    }

    @Override
    public List<ClusterMember> members() {
        return List.of(new ClusterMember(
                nodeId,
                "",
                ClusterMember.Role.LEADER,
                leadership.leaderEpoch(),
                0,
                "",
                Map.of(),
                health(),
                leadership.featureLevel().current()));
    }

    private ClusterMember.Health health() {
        if (store.diskStalledSeconds() >= STALLED_SECONDS) {
            return ClusterMember.Health.DISK_STALLED;
        }
        return store.space().admits(WritePriority.PRODUCE) ? ClusterMember.Health.OK : ClusterMember.Health.DISK_LOW;
    }

    @Override
    public CompletableFuture<ByteBuffer> forward(ByteBuffer request, long timeoutMs) {
        return CompletableFuture.failedFuture(new IllegalStateException("A node on its own is the leader"));
    }

    @Override
    public CompletableFuture<ByteBuffer> forwardHttp(ByteBuffer request, long timeoutMs) {
        return forward(request, timeoutMs);
    }

    @Override
    public CompletableFuture<?> remove(int id) {
        return CompletableFuture.failedFuture(
                new InvalidRequestException("This node is on its own, so there is no member to remove."));
    }
}
