package io.tarry.broker.cluster;

import static java.util.concurrent.CompletableFuture.failedFuture;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/** The {@link ShardDirectory} of a log that is open by itself, on a single node or in a tool. It knows no nodes, and reaches none. */
public final class NoOtherShards implements ShardDirectory {
    private volatile ShardLayout layout = ShardLayout.ONE_SHARD;

    @Override
    public ShardLayout layout() {
        return layout;
    }

    @Override
    public void layoutCommitted(ShardLayout committed) {
        layout = committed;
    }

    @Override
    public Map<Integer, RunningNode> runningNodes() {
        return Map.of();
    }

    @Override
    public List<ClusterMember> replicasOf(int shard) {
        return List.of();
    }

    @Override
    public long logBytesOf(int shard) {
        return 0;
    }

    @Override
    public CompletableFuture<ByteBuffer> call(int shard, ShardCall call, ByteBuffer body, long timeoutMs) {
        return failedFuture(Errors.LEADER_NOT_AVAILABLE.exception("Shard " + shard + " is not open."));
    }
}
