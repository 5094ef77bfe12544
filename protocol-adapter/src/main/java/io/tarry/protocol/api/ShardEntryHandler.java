package io.tarry.protocol.api;

import io.tarry.broker.node.NodeShards;
import io.tarry.broker.node.ShardHandle;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.Pipelining;
import io.tarry.protocol.handler.Request;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Passes one API's requests to the open shard that has the newest metadata, and keeps each request registered with the {@link ShardHandle}
 * until it completes.
 *
 * <p>A shard is closed only on a node that is not the leader. So while no shard is open, a request that only the leader
 * can serve is refused at once. Any other request waits for the next shard. If that takes too long, the connection is
 * closed, so that the client tries another node.
 */
record ShardEntryHandler<Q extends ApiMessage>(
        ApiKeys key,
        short oldestVersion,
        short latestVersion,
        Pipelining pipelining,
        NodeShards<? extends ShardApis.Source> shards)
        implements ApiHandler<Q> {
    /**
     * Creates a handler for the same API and versions. It keeps no reference to the given handler, which would keep
     * that handler's shard in memory after it has closed.
     */
    static ApiHandler<?> like(ApiHandler<?> handler, NodeShards<? extends ShardApis.Source> shards) {
        return new ShardEntryHandler<>(
                handler.key(), handler.oldestVersion(), handler.latestVersion(), handler.pipelining(), shards);
    }

    @Override
    public @Nullable CompletionStage<?> unavailableUntil() {
        CompletionStage<?> reopening = shards.reopening();
        return reopening == null || FollowerRoute.refusalOf(key) != null ? null : reopening;
    }

    @Override
    public CompletableFuture<? extends ApiMessage> handle(Request<Q> request) {
        var visit = shards.enterNewest();
        Errors refusal = FollowerRoute.refusalOf(key);
        if (visit == null) {
            throw refusal == null ? new CancellationException() : refusal.exception();
        }
        ApiHandler<Q> handler = visit.shard().apis().handlerOf(key);
        if (key == ApiKeys.PRODUCE && visit.shard().isOneOfSeveral()) {
            // The batches may be waiting for other shards, and are in the connection's buffer until they are written.
            // So the request must
            // not be failed when this shard closes. Each shard answers its own batches, even when it closes.
            try (visit) {
                return handler.handle(request);
            }
        }
        CompletableFuture<ApiMessage> answer =
                visit.until(() -> handler.handle(request), refusal == null ? Errors.NOT_LEADER_OR_FOLLOWER : refusal);
        if (request.isRetryingOnWorker()) {
            // The handler's future will never complete. The retry on the worker thread enters the shard again.
            visit.close();
        }
        return answer;
    }
}
