package io.tarry.protocol.handler;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/**
 * Handles one Kafka API. One instance serves every connection, so it is called on several threads at once.
 *
 * @param <Q> Kafka's generated request class for {@link #key()}, such as {@code ProduceRequestData}
 */
public interface ApiHandler<Q extends ApiMessage> {
    ApiKeys key();

    default short oldestVersion() {
        return key().oldestVersion();
    }

    default short latestVersion() {
        return key().latestVersion(/* enableUnstableLastVersion= */ false);
    }

    default Pipelining pipelining() {
        return switch (key()) {
            case PRODUCE -> Pipelining.OVERLAPPING;
            case FETCH -> Pipelining.OVERTAKABLE;
            default -> Pipelining.ALONE;
        };
    }

    /**
     * Returns null if a request can start now. Otherwise the connection starts no request until the returned stage
     * completes, and then calls this again.
     */
    default @Nullable CompletionStage<?> unavailableUntil() {
        return null;
    }

    /**
     * Starts a request, without blocking. Runs on the connection's event loop, or on the worker thread if the request
     * is too large to decode there or the handler {@linkplain Request#retryOnWorker() asked for that}.
     *
     * <p>The future may complete on any thread, and must complete even if the client has gone. If it fails, or this
     * method throws, the client gets Kafka's standard error response; an exception that is not one of Kafka's
     * {@code ApiException}s is also logged. Cancelling the future closes the connection.
     */
    CompletableFuture<? extends ApiMessage> handle(Request<Q> request);
}
