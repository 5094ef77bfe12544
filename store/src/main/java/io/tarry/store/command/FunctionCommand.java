package io.tarry.store.command;

import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.FrameBuilder;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.IntSupplier;
import org.apache.kafka.common.errors.ApiException;

/**
 * A {@link WriteCommand} that is defined by a function, for writes that are too simple to need a class of their own.
 */
public final class FunctionCommand<T> implements WriteCommand {
    private final boolean quick;
    private final WritePriority priority;
    private final IntSupplier maxBytes;
    private final Function<FrameBuilder, T> decide;
    private final CompletableFuture<T> outcome;
    private Runnable answer = () -> {};

    /**
     * Creates a command without submitting it, for a caller that must attach a callback to the outcome first. All other
     * callers should use the static methods.
     */
    public FunctionCommand(
            WritePriority priority,
            IntSupplier maxBytes,
            CompletableFuture<T> outcome,
            Function<FrameBuilder, T> decide) {
        this(/* quick= */ false, priority, maxBytes, outcome, decide);
    }

    private FunctionCommand(
            boolean quick,
            WritePriority priority,
            IntSupplier maxBytes,
            CompletableFuture<T> outcome,
            Function<FrameBuilder, T> decide) {
        this.outcome = outcome;
        this.quick = quick;
        this.priority = priority;
        this.maxBytes = maxBytes;
        this.decide = decide;
    }

    /**
     * Runs the function on the writer thread. The future completes with the function's result when its entries have
     * committed.
     *
     * <p>The function may throw an {@link ApiException} before it adds an entry. That failure is also reported only
     * when all earlier entries have committed, because it may be based on them.
     */
    public static <T> CompletableFuture<T> submit(WriteQueue writes, int maxBytes, Function<FrameBuilder, T> decide) {
        return submit(writes, WritePriority.ESSENTIAL, () -> maxBytes, decide);
    }

    /** Submits a write whose maximum size can be computed only on the writer thread. */
    public static <T> CompletableFuture<T> submit(
            WriteQueue writes, WritePriority priority, IntSupplier maxBytes, Function<FrameBuilder, T> decide) {
        var command = new FunctionCommand<>(priority, maxBytes, new CompletableFuture<T>(), decide);
        writes.submit(command);
        return command.outcome;
    }

    /**
     * Submits a {@linkplain WriteCommand#isQuick quick} write, meaning one whose cost is proportional to its size. If
     * the write is small, the calling thread may perform it instead of the writer thread.
     */
    public static <T> CompletableFuture<T> submitQuick(
            WriteQueue writes, WritePriority priority, IntSupplier maxBytes, Function<FrameBuilder, T> decide) {
        var command = new FunctionCommand<>(/* quick= */ true, priority, maxBytes, new CompletableFuture<T>(), decide);
        writes.submit(command);
        return command.outcome;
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
    public WritePriority priority() {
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
    public void refused(WriteRefusal refusal) {
        outcome.completeExceptionally(WriteErrors.refused(refusal));
    }

    @Override
    public void overdue() {
        outcome.completeExceptionally(WriteErrors.overdue());
    }
}
