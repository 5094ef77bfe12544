package io.tarry.broker.write;

import io.tarry.store.Command;
import io.tarry.store.Refusal;
import io.tarry.store.Store;
import io.tarry.store.log.FrameBuilder;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.errors.ApiException;

/** A command as a function, for writes that are too rare to need a class of their own. */
public final class Decision<T> implements Command {
    private final int maxBytes;
    private final Function<FrameBuilder, T> decide;
    private final CompletableFuture<T> outcome = new CompletableFuture<>();
    private Runnable answer = () -> {};

    private Decision(int maxBytes, Function<FrameBuilder, T> decide) {
        this.maxBytes = maxBytes;
        this.decide = decide;
    }

    /**
     * Runs the function on the writer thread, and completes with its result when its entries have committed. It may
     * throw an {@link ApiException} before it adds any. That answer waits its turn too, since it may rest on earlier
     * entries that have not committed yet.
     */
    public static <T> CompletableFuture<T> submit(Store store, int maxBytes, Function<FrameBuilder, T> decide) {
        var decision = new Decision<>(maxBytes, decide);
        store.submit(decision);
        return decision.outcome;
    }

    @Override
    public int maxBytes() {
        return maxBytes;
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
