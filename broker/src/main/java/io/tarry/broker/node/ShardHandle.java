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
 * Stands between a node's requests and its shard, which is one log with everything that is built on it. The node
 * outlives the shard: it closes the shard when it loses the lead, and opens a new one on the same folder.
 *
 * <p>A request {@linkplain #enter enters} the handle before it uses the shard, and leaves when it has its answer.
 * Closing refuses new requests, and waits for those that are inside, so no file is unmapped under one. Thread-safe.
 *
 * @param <S> the shard, as its users see it
 */
public final class ShardHandle<S> {
    private static final Logger LOG = LoggerFactory.getLogger(ShardHandle.class);

    /** How long closing waits for the requests that are inside. */
    private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(2);

    /**
     * How long after closing begins a request may still wait for the next shard. Copying a whole log can take hours.
     */
    private static final Duration REOPEN_TIMEOUT = Duration.ofSeconds(10);

    // Guarded by this.
    private @Nullable S shard;
    private Set<Visit> inside = new HashSet<>();
    private CompletableFuture<Boolean> allLeft = new CompletableFuture<>();

    private volatile CompletableFuture<Boolean> reopening = CompletableFuture.completedFuture(true);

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
         * Leaves the shard when the work completes. If the shard closes first, the result fails with the given error.
         */
        public <T> CompletableFuture<T> until(Supplier<? extends CompletionStage<? extends T>> work, Errors ifClosed) {
            var result = new CompletableFuture<T>();
            onEviction = () -> result.completeExceptionally(ifClosed.exception());
            try {
                var unused = work.get().whenComplete((answer, failure) -> {
                    close();
                    if (failure == null) {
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

    /** Lets requests into a shard. */
    public void open(S opened) {
        synchronized (this) {
            shard = opened;
        }
        reopening.complete(true);
    }

    /** Returns null while no shard is open. Otherwise the caller must close the visit. */
    public synchronized @Nullable Visit enter() {
        if (shard == null) {
            return null;
        }
        var visit = new Visit(shard);
        inside.add(visit);
        return visit;
    }

    private synchronized void leave(Visit visit) {
        inside.remove(visit);
        if (inside.isEmpty()) {
            allLeft.complete(true);
        }
    }

    /**
     * Returns null if there is nothing to wait for. Otherwise the result completes when a shard is open again, or that
     * takes too long.
     */
    public @Nullable CompletionStage<?> reopening() {
        CompletableFuture<Boolean> awaited = reopening;
        return awaited.isDone() ? null : awaited;
    }

    /**
     * Closes the open shard. It refuses new requests, has the waiting ones answered, gives all a moment to leave, and
     * closes the shard. A request that is still inside after that is waiting for something that the closed shard will
     * never do, and fails.
     *
     * @param endWaits wakes the requests that only wait, such as parked fetches
     */
    public void close(Runnable endWaits, Runnable closeShard) {
        if (reopening.isDone()) {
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
            closeShard.run();
            Set<Visit> evicted = takeVisits();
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
            if (inside.isEmpty()) {
                return;
            }
            allLeft = left;
        }
        left.completeOnTimeout(false, DRAIN_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
    }

    private synchronized Set<Visit> takeVisits() {
        Set<Visit> left = inside;
        inside = new HashSet<>();
        return left;
    }
}
