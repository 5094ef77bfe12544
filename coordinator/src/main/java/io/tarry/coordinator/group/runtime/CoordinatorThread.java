package io.tarry.coordinator.group.runtime;

import io.tarry.store.env.AgentRunner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.coordinator.group.GroupCoordinator;
import org.jspecify.annotations.Nullable;

/**
 * Orders access to the {@link EmbeddedCoordinator}. Loading and updating the coordinator both block, so they run in
 * order on a dedicated thread, and a request waits for all updates that were queued before it. So a client never sees a
 * coordinator that is still loading, or that does not yet know a topic which the client has just created. Thread-safe.
 */
public final class CoordinatorThread implements AutoCloseable {
    private final Consumer<Throwable> onFailure;
    private final AgentRunner.Pool thread;
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();
    private final CompletableFuture<EmbeddedCoordinator> built;

    /** Completes when all updates queued so far have been applied. */
    private volatile CompletableFuture<EmbeddedCoordinator> current;

    /** Keeps a request from being queued once closing has begun. Kafka's coordinator would answer it as an internal error. */
    private final ReadWriteLock requests = new ReentrantReadWriteLock();

    private volatile boolean closed;

    public CoordinatorThread(AgentRunner runner, Supplier<EmbeddedCoordinator> build, Consumer<Throwable> onFailure) {
        this.onFailure = onFailure;
        thread = runner.pool("groups", 1);
        built = started.thenApplyAsync(unused -> build.get(), thread).whenComplete(this::stopBrokerOnFailure);
        current = built;
    }

    public void start() {
        started.complete(true);
    }

    /** Queues an update. This never blocks, so the writer thread may call it. */
    public synchronized void update(Consumer<EmbeddedCoordinator> change) {
        current = current.thenApplyAsync(
                        embedded -> {
                            change.accept(embedded);
                            return embedded;
                        },
                        thread)
                .whenComplete(this::stopBrokerOnFailure);
    }

    public <T> CompletableFuture<T> call(Function<GroupCoordinator, CompletableFuture<T>> request) {
        return current.thenCompose(embedded -> {
            requests.readLock().lock();
            try {
                return closed
                        ? CompletableFuture.failedFuture(Errors.NOT_COORDINATOR.exception())
                        : request.apply(embedded.service());
            } finally {
                requests.readLock().unlock();
            }
        });
    }

    private void stopBrokerOnFailure(@Nullable EmbeddedCoordinator unused, @Nullable Throwable failure) {
        if (failure != null && !closed) {
            onFailure.accept(Errors.maybeUnwrapException(failure));
        }
    }

    @Override
    public void close() {
        requests.writeLock().lock();
        try {
            closed = true;
        } finally {
            requests.writeLock().unlock();
        }
        thread.stop();
        if (built.isDone() && !built.isCompletedExceptionally()) {
            built.join().close();
        }
    }
}
