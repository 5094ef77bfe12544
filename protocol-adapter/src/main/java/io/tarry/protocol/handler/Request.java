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
     * The decoded request. The {@code records} of a Produce are writable slices of the read buffer. Any thread may use
     * them until the handler's future completes, but not afterwards. Everything else is safe to keep.
     */
    Q body();

    short version();

    /** The client id, or empty if the client sent none. It is untrusted text, and may contain line breaks. */
    String clientId();

    /** From this connection's ApiVersions request, such as {@code librdkafka}; empty if it gave none. */
    String clientSoftwareName();

    /** The principal that has logged in on the connection, or {@code User:ANONYMOUS} if no login is required. */
    KafkaPrincipal principal();

    InetSocketAddress remoteAddress();

    /** The name of the listener that the client connected to. */
    String listenerName();

    /** The host by which clients of this connection's listener reach the server. */
    String advertisedHost();

    int advertisedPort();

    /** The connection's thread, for time-outs and other work that does not block. */
    ScheduledExecutorService eventLoop();

    /** Whether the handler was called on the worker thread, where slow work is allowed. */
    boolean onWorker();

    /**
     * Asks for the handler to be called again with this request, on the worker thread. The handler must have had no
     * side effects yet, and must return this method's result from {@code handle}. Later requests of the connection do
     * not start until the second call has returned.
     *
     * @throws IllegalStateException if already on the worker thread
     */
    <T> CompletableFuture<T> retryOnWorker();

    /** Whether the handler that has just returned called {@link #retryOnWorker}. */
    boolean isRetryingOnWorker();

    /**
     * Sends nothing for this request, as for {@code acks=0}. Call it on any thread before the future completes; the
     * future's value is then ignored.
     */
    void skipResponse();

    /**
     * Sends the earlier responses and then closes the connection, as for a failed {@code acks=0}. Call it on any thread
     * before the future completes; the future's value is then ignored. It takes precedence over
     * {@link #skipResponse()}.
     */
    void closeConnection();

    /**
     * Starts no later request of the connection for this many milliseconds. Call it on any thread before the future
     * completes.
     */
    void pauseConnection(int ms);

    /** Like {@link #pauseConnection}, but pauses until the event completes. */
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
     * Completes when the connection has closed. All requests of a connection return the same object, so callbacks that
     * are added to it stay in memory until then.
     */
    CompletionStage<?> connectionEnd();

    /** Kafka's standard error response to this request, or null if it has none, as with {@code acks=0}. */
    default @Nullable ApiMessage errorResponse(Throwable cause) {
        return ErrorResponses.of(body(), version(), cause);
    }
}
