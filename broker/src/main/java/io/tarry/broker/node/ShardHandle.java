package io.tarry.broker.node;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives a node's requests safe access to its shard, which is one log with everything that is built on it. The node
 * outlives the shard: when it loses leadership, it closes the shard and opens a new one on the same folder.
 *
 * <p>A request {@linkplain #enter enters} the handle before it uses the shard, and leaves when it has its response.
 * Closing refuses new requests and waits for the active ones, so that no file is unmapped while a request reads it.
 * Thread-safe.
 *
 * @param <S> the type through which callers use the shard
 */
public final class ShardHandle<S> {
    private static final Logger LOG = LoggerFactory.getLogger(ShardHandle.class);

    /** How long closing waits for active requests. */
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(2);

    /**
     * How long after closing begins a request may still wait for the next shard. The wait is limited because receiving
     * a log copy can take hours.
     */
    private static final Duration REOPEN_TIMEOUT = Duration.ofSeconds(10);

    // Changed only while this is locked.
    private volatile @Nullable S shard;
    private Set<Visit> activeVisits = new HashSet<>();
    private CompletableFuture<Boolean> allLeft = new CompletableFuture<>();

    private volatile CompletableFuture<Boolean> reopening = CompletableFuture.completedFuture(true);
    private volatile boolean reopensSoon = true;

    /** One request's use of a shard. */
    public final class Visit implements AutoCloseable {
        private final S visited;
        private volatile Runnable onEviction = () -> {};

        private Visit(S visited) {
            this.visited = visited;
        }

        public S shard() {
            return visited;
        }

        /**
         * Starts the work, and leaves the shard when the work completes. If the shard starts to close first, the
         * result fails with the given error. The work's own result is then ignored, because it may be an internal
         * error from the threads that are stopping, after which a client would not retry.
         */
        public <T> CompletableFuture<T> until(Supplier<? extends CompletionStage<? extends T>> work, Errors ifClosed) {
            var result = new CompletableFuture<T>();
            onEviction = () -> result.completeExceptionally(ifClosed.exception());
            try {
                var unused = work.get().whenComplete((answer, failure) -> {
                    if (!leave(this)) {
                        result.completeExceptionally(ifClosed.exception());
                    } else if (failure == null) {
                        result.complete(answer);
                    } else {
                        result.completeExceptionally(failure);
                    }
                });
            } catch (RuntimeException | Error e) {
                close();
                throw e;
            }
            return result;
        }

        /** Leaves the shard. */
        @Override
        public void close() {
            leave(this);
        }
    }

    /** Makes a newly opened shard available to requests. */
    public void open(S opened) {
        synchronized (this) {
            shard = opened;
        }
        reopensSoon = true;
        reopening.complete(true);
    }

    /** Returns the open shard without entering it. It may close at any moment, so the caller must not read its files without its guard. */
    public @Nullable S peek() {
        return shard;
    }

    /** Returns null while no shard is open. Otherwise the caller must close the visit. */
    public synchronized @Nullable Visit enter() {
        if (shard == null) {
            return null;
        }
        var visit = new Visit(shard);
        activeVisits.add(visit);
        return visit;
    }

    /** Returns false if closing has given up waiting for the visit. */
    private synchronized boolean leave(Visit visit) {
        boolean wasActive = activeVisits.remove(visit);
        if (activeVisits.isEmpty()) {
            allLeft.complete(true);
        }
        return wasActive;
    }

    /**
     * Returns a stage that completes when a shard is open again, or when the wait for that times out. Returns null if
     * there is nothing to wait for.
     */
    public @Nullable CompletionStage<?> reopening() {
        CompletableFuture<Boolean> awaited = reopening;
        return awaited.isDone() ? null : awaited;
    }

    /** Keeps requests from waiting for the next shard, which is known to be a long way off. Call it before {@link #close}. */
    public void expectNoReopening() {
        reopensSoon = false;
    }

    /**
     * Closes the open shard. This refuses new requests, wakes the waiting ones, and waits briefly for all active
     * requests to leave. A request that is still active after the shard has closed can never complete, so it is failed.
     *
     * @param endWaits wakes the requests that are only waiting, such as parked fetches
     */
    public void close(Runnable endWaits, Runnable closeShard) {
        if (reopening.isDone() && reopensSoon) {
            reopening = new CompletableFuture<Boolean>()
                    .completeOnTimeout(false, REOPEN_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        }
        synchronized (this) {
            shard = null;
        }
        try {
            endWaits.run();
            awaitLeaving();
        } finally {
            Set<Visit> evicted = takeVisits();
            closeShard.run();
            if (!evicted.isEmpty()) {
                LOG.info(
                        "{} requests were still waiting when the log closed. Their clients are told to try again.",
                        evicted.size());
            }
            evicted.forEach(visit -> visit.onEviction.run());
        }
    }

    private void awaitLeaving() {
        var left = new CompletableFuture<Boolean>();
        synchronized (this) {
            if (activeVisits.isEmpty()) {
                return;
            }
            allLeft = left;
        }
        left.completeOnTimeout(false, DRAIN_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private synchronized Set<Visit> takeVisits() {
        Set<Visit> left = activeVisits;
        activeVisits = new HashSet<>();
        return left;
    }
}
