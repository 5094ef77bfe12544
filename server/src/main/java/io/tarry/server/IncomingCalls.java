package io.tarry.server;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.tarry.broker.cluster.ShardCall;
import io.tarry.broker.node.NodeShards;
import io.tarry.server.cluster.LocalCalls;
import io.tarry.store.command.WriteErrors;
import io.tarry.store.command.WriteRefusal;
import io.tarry.store.env.AgentRunner;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/** Passes the calls of shards, on this node or another, to the shards that this node leads. Thread-safe. */
final class IncomingCalls implements LocalCalls {
    private static final int FORWARDING_THREADS = 2;

    private final NodeShards<Shard> shards;
    private final NodeListeners listeners;

    /** A client's request may take a while to decode and to answer, so it leaves the event loop. */
    private final AgentRunner.Pool forwarding;

    IncomingCalls(NodeShards<Shard> shards, NodeListeners listeners, AgentRunner runner) {
        this.shards = shards;
        this.listeners = listeners;
        this.forwarding = runner.pool("shard-forward", FORWARDING_THREADS);
    }

    @Override
    public CompletableFuture<ByteBuffer> answer(int shard, ShardCall call, ByteBuffer body) {
        var visit = shards.enter(shard);
        if (visit == null) {
            return failedFuture(WriteErrors.refused(WriteRefusal.NOT_LEADER));
        }
        return visit.until(
                () -> switch (call) {
                    case FORWARD_KAFKA ->
                        completedFuture(body).thenComposeAsync(listeners::answerForwardedKafka, forwarding);
                    case FORWARD_HTTP ->
                        completedFuture(body)
                                .thenComposeAsync(request -> listeners.answerHttpOn(shard, request), forwarding);
                    default -> visit.shard().broker().sharding().calls().answer(call, body);
                },
                Errors.NOT_LEADER_OR_FOLLOWER);
    }

    void stop() {
        forwarding.stop();
    }
}
