package io.tarry.scheduler;

import static java.util.Objects.requireNonNull;

import io.tarry.store.Command;
import io.tarry.store.Priority;
import io.tarry.store.Refusal;
import io.tarry.store.log.FrameBuilder;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.errors.KafkaStorageException;
import org.jspecify.annotations.Nullable;

/** A write for {@link TimerAdmin}. An operator acts once and then relies on it, so it waits for the disk. */
final class OperatorWrite<T> implements Command {
    private final int maxBytes;
    private final Priority priority;
    private final Function<FrameBuilder, T> decide;
    private final CompletableFuture<T> outcome = new CompletableFuture<>();
    private @Nullable T result;

    OperatorWrite(int maxBytes, Priority priority, Function<FrameBuilder, T> decide) {
        this.maxBytes = maxBytes;
        this.priority = priority;
        this.decide = decide;
    }

    CompletableFuture<T> outcome() {
        return outcome;
    }

    @Override
    public int maxBytes() {
        return maxBytes;
    }

    @Override
    public Priority priority() {
        return priority;
    }

    @Override
    public void decide(FrameBuilder frame) {
        result = decide.apply(frame);
        frame.requireFlush();
    }

    @Override
    public void committed() {
        outcome.complete(requireNonNull(result));
    }

    @Override
    public void refused(Refusal refusal) {
        outcome.completeExceptionally(new KafkaStorageException(refusal.message()));
    }

    @Override
    public void overdue() {
        outcome.completeExceptionally(
                new KafkaStorageException("The disk has not confirmed the write in time. It may still take effect."));
    }
}
