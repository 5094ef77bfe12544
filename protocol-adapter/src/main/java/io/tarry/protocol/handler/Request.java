package io.tarry.protocol.handler;

import java.net.InetSocketAddress;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.jspecify.annotations.Nullable;

/** One request, as its {@link ApiHandler} sees it. */
public interface Request<Q extends ApiMessage> {
    /**
     * The decoded request. The {@code records} of a Produce are writable slices of the read buffer, which any thread
     * may use until the handler's future completes, and none after. Everything else is safe to keep.
     */
    Q body();

    short version();

    /** Empty if the client sent none. The client chose it, so it may hold line breaks. */
    String clientId();

    /** From this connection's ApiVersions request, such as {@code librdkafka}; empty if it gave none. */
    String clientSoftwareName();

    /** Who has logged in on the connection, or {@code User:ANONYMOUS} where nobody has to. */
    KafkaPrincipal principal();

    InetSocketAddress remoteAddress();

    /** The name of the listener that the client came in by. */
    String listenerName();

    /** The host by which clients of this connection's listener reach the server. */
    String advertisedHost();

    int advertisedPort();

    /** The connection's thread, for time-outs and other work that does not block. */
    ScheduledExecutorService eventLoop();

    /** Whether the handler was called on the worker thread, where it may take its time. */
    boolean onWorker();

    /**
     * Asks to be called again with this request on the worker thread. Later requests of the connection do not start
     * until that call has returned. A handler that has had no effect yet returns the result from {@code handle}.
     *
     * @throws IllegalStateException if already on the worker
     */
    <T> CompletableFuture<T> retryOnWorker();

    /** Whether the handler that has just returned has asked for {@link #retryOnWorker}. */
    boolean isRetryingOnWorker();

    /**
     * Sends nothing for this request, as for {@code acks=0}. Call it on any thread before the future completes; the
     * future's value is then ignored.
     */
    void skipResponse();

    /**
     * Sends the earlier answers and then closes the connection, as for a failed {@code acks=0}. Call it on any thread
     * before the future completes; the future's value is then ignored. It outranks {@link #skipResponse()}.
     */
    void closeConnection();

    /** Starts no later request of the connection for so long. Call it on any thread before the future completes. */
    void pauseConnection(int ms);

    /** The same until something has happened. */
    void pauseConnectionUntil(CompletionStage<?> event);

    /**
     * Runs {@code action} exactly once, when the future has completed and the response has been written or dropped; at
     * once, if that has already happened. May be called on any thread, and more than once.
     */
    void onRelease(Runnable action);

    /**
     * Runs {@code action} on the event loop if the connection ends before the future completes, so that a request that
     * only waits can stop. The action should complete or cancel the future, whose value is then ignored. Call this at
     * most once, before {@code handle} returns.
     */
    void onDisconnect(Runnable action);

    /**
     * Completes when the connection has closed. All its requests return the same object, which keeps what is chained to
     * it.
     */
    CompletionStage<?> connectionEnd();

    /** Kafka's standard answer to this request for {@code cause}, or null if it has none, as with {@code acks=0}. */
    default @Nullable ApiMessage errorResponse(Throwable cause) {
        return ErrorResponses.of(body(), version(), cause);
    }
}
