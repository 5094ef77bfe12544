package io.tarry.server.ops;

import java.time.Duration;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.protocol.Errors;

/** Waits for the broker's futures. Use it only on a thread that may block. */
public final class Futures {
    /** Longer than the store's own write timeout, so that the caller gets the store's more informative error. */
    private static final Duration TIMEOUT = Duration.ofSeconds(20);

    private Futures() {}

    public static <T> T await(Future<T> future) {
        return await(future, TIMEOUT);
    }

    /** Returns the future's result. Throws the future's failure, or Kafka's timeout exception if it takes too long. */
    public static <T> T await(Future<T> future, Duration timeout) {
        try {
            return future.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : new CompletionException(e.getCause());
        } catch (java.util.concurrent.TimeoutException e) {
            throw Errors.REQUEST_TIMED_OUT.exception("The broker did not answer within " + timeout.toSeconds()
                    + " s, and may still act on the request. Look at its log.");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CompletionException(e);
        }
    }
}
