package io.tarry.replication;

import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.store.env.AgentRunner;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Carries clients' requests from a follower to the leader, and hands them to the leader's server. Thread-safe. */
public final class RequestForwarder {
    private static final int THREADS = 2;

    /** Answers a request that another node has forwarded. It runs on a thread that may block. */
    public interface Handler extends Function<ByteBuffer, CompletableFuture<ByteBuffer>> {}

    private final Peers peers;
    private final AgentRunner.Pool threads;
    private volatile Map<RpcKind, Handler> handlers = Map.of();

    RequestForwarder(Peers peers, AgentRunner runner) {
        this.peers = peers;
        this.threads = runner.pool("cluster-forward", THREADS);
    }

    /** Starts to answer the Kafka and HTTP requests that other nodes forward to this one. */
    public void answerWith(Handler kafka, Handler http) {
        handlers = Map.of(RpcKind.FORWARD, kafka, RpcKind.FORWARD_HTTP, http);
    }

    /** Sends a Kafka request to the leader, which must be another node. The future fails if there is no leader. */
    public CompletableFuture<ByteBuffer> forward(ByteBuffer request, long timeoutMs) {
        return callLeader(RpcKind.FORWARD, request, timeoutMs);
    }

    /** Like {@link #forward}, for an HTTP request. The caller must have checked the feature level. */
    public CompletableFuture<ByteBuffer> forwardHttp(ByteBuffer request, long timeoutMs) {
        return callLeader(RpcKind.FORWARD_HTTP, request, timeoutMs);
    }

    CompletableFuture<ByteBuffer> callLeader(RpcKind kind, ByteBuffer body, long timeoutMs) {
        return peers.leader()
                .map(Map.Entry::getKey)
                // An HTTP body can have megabytes, behind which the node's reports and votes must not wait.
                .map(leader -> kind == RpcKind.FORWARD_HTTP ? leader.log() : leader.control())
                .map(connection -> connection.call(kind, body, timeoutMs))
                .orElseGet(() -> CompletableFuture.failedFuture(
                        new IOException("The cluster has no leader. Start a majority of its nodes.")));
    }

    CompletableFuture<ByteBuffer> answer(RpcKind kind, ByteBuffer request) {
        Handler handler = handlers.get(kind);
        return handler == null
                ? CompletableFuture.failedFuture(new IOException("it does not serve clients yet"))
                : CompletableFuture.completedFuture(request).thenComposeAsync(handler, threads);
    }

    void stop() {
        threads.stop();
    }
}
