package io.tarry.broker.write;

import io.tarry.store.Command;
import io.tarry.store.Priority;
import io.tarry.store.Refusal;
import io.tarry.store.Store;
import io.tarry.store.log.FrameBuilder;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.apache.kafka.common.errors.ApiException;

/** A command as a function, for writes that are too simple to need a class of their own. */
public final class Decision<T> implements Command {
    private final boolean quick;
    private final Priority priority;
    private final IntSupplier maxBytes;
    private final Function<FrameBuilder, T> decide;
    private final CompletableFuture<T> outcome = new CompletableFuture<>();
    private Runnable answer = () -> {};

    private Decision(boolean quick, Priority priority, IntSupplier maxBytes, Function<FrameBuilder, T> decide) {
        this.quick = quick;
        this.priority = priority;
        this.maxBytes = maxBytes;
        this.decide = decide;
    }

    /**
     * Runs the function on the writer thread, and completes with its result when its entries have committed. It may
     * throw an {@link ApiException} before it adds any. That answer waits its turn too, since it may rest on earlier
     * entries that have not committed yet.
     */
    public static <T> CompletableFuture<T> submit(Store store, int maxBytes, Function<FrameBuilder, T> decide) {
        return submit(store, Priority.ESSENTIAL, () -> maxBytes, decide);
    }

    /** The same, for a write whose size is known only on the writer thread. */
    public static <T> CompletableFuture<T> submit(
            Store store, Priority priority, IntSupplier maxBytes, Function<FrameBuilder, T> decide) {
        var decision = new Decision<>(/* quick= */ false, priority, maxBytes, decide);
        store.submit(decision);
        return decision.outcome;
    }

    /** The same, for a write whose work follows its size. If that is small, the calling thread may do it at once. */
    public static <T> CompletableFuture<T> submitQuick(
            Store store, Priority priority, IntSupplier maxBytes, Function<FrameBuilder, T> decide) {
        var decision = new Decision<>(/* quick= */ true, priority, maxBytes, decide);
        store.enqueue(decision);
        store.submitQueued();
        return decision.outcome;
    }

    @Override
    public boolean isQuick() {
        return quick;
    }

    @Override
    public int maxBytes() {
        return maxBytes.getAsInt();
    }

    @Override
    public Priority priority() {
        return priority;
    }

    @Override
    public void decide(FrameBuilder frame) {
        try {
            T result = decide.apply(frame);
            answer = () -> outcome.complete(result);
        } catch (ApiException e) {
            answer = () -> outcome.completeExceptionally(e);
        }
    }

    @Override
    public void committed() {
        answer.run();
    }

    @Override
    public void refused(Refusal refusal) {
        outcome.completeExceptionally(WriteErrors.refused(refusal));
    }

    @Override
    public void overdue() {
        outcome.completeExceptionally(WriteErrors.overdue());
    }
}
