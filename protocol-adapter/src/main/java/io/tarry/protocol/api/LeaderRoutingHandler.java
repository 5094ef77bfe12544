package io.tarry.protocol.api;

import io.tarry.broker.Sharding;
import io.tarry.broker.cluster.Cluster;
import io.tarry.protocol.handler.ApiHandler;
import io.tarry.protocol.handler.ForwardedRequest;
import io.tarry.protocol.handler.Request;
import io.tarry.protocol.handler.WrappedHandler;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/**
 * Wraps a handler on a cluster node. The leader of shard 0 handles every request itself, and any other node acts as
 * {@link FollowerRoute} says.
 */
record LeaderRoutingHandler<Q extends ApiMessage>(ApiHandler<Q> handler, Cluster cluster, Sharding sharding)
        implements WrappedHandler<Q> {
    /**
     * Short, so that a client that is looking for the leader soon gets a response if the leader has stopped responding.
     */
    private static final long QUERY_TIMEOUT_MS = 1000;

    private static final long CHANGE_TIMEOUT_MS = 20_000;

    @Override
    public CompletableFuture<? extends ApiMessage> handle(Request<Q> request) {
        if (!(request instanceof ForwardedRequest)) {
            disconnectIfIsolated();
        }
        return switch (sharding.isController()
                ? FollowerRoute.HERE
                : FollowerRoute.of(request.body(), sharding.directory().isSharded())) {
            case HERE -> handler.handle(request);
            case FORWARD_QUERY ->
                forward(request, QUERY_TIMEOUT_MS)
                        .exceptionallyComposeAsync(
                                failure -> {
                                    disconnectIfIsolated();
                                    return handler.handle(ForwardedRequest.of(request))
                                            .thenApply(answer -> answer);
                                },
                                request.eventLoop());
            case FORWARD_CHANGE ->
                forward(request, CHANGE_TIMEOUT_MS).exceptionally(failure -> {
                    throw Errors.NOT_CONTROLLER.exception(
                            "The cluster's leader did not answer, and may yet make the change. Try again.");
                });
            case NOT_LEADER -> throw Errors.NOT_LEADER_OR_FOLLOWER.exception();
            case NOT_COORDINATOR -> throw Errors.NOT_COORDINATOR.exception();
            case NOTHING_TO_LIST ->
                CompletableFuture.completedFuture(key().messageType.newResponse());
        };
    }

    /**
     * Closes the client's connection if this node is isolated from the cluster. A client keeps using a node for as long
     * as it responds, even with errors. This node's metadata would also make the client forget the nodes that this node
     * cannot reach.
     */
    private void disconnectIfIsolated() {
        if (cluster.isIsolated()) {
            throw new CancellationException();
        }
    }

    private CompletableFuture<ApiMessage> forward(Request<Q> request, long timeoutMs) {
        // Never forward twice. Two nodes may each believe that the other is the leader.
        if (request instanceof ForwardedRequest) {
            return CompletableFuture.failedFuture(Errors.NOT_CONTROLLER.exception());
        }
        ForwardedRequest<Q> forwarded = ForwardedRequest.of(request);
        return cluster.forward(forwarded.encode(), timeoutMs)
                .thenApplyAsync(forwarded::decodeAnswer, request.eventLoop());
    }
}
