package io.tarry.store;

import io.tarry.store.log.FrameBuilder;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** Has a frame written, even if it has no entries. */
final class EmptyFrame implements Command {
    private final CompletableFuture<EmptyFrame> outcome = new CompletableFuture<>();

    CompletableFuture<EmptyFrame> outcome() {
        return outcome;
    }

    @Override
    public int maxBytes() {
        return 0;
    }

    @Override
    public void decide(FrameBuilder frame) {
        frame.requireFlush();
    }

    @Override
    public void committed() {
        outcome.complete(this);
    }

    @Override
    public void refused(Refusal refusal) {
        outcome.completeExceptionally(new IOException("the log refused a frame (" + refusal + ")"));
    }

    @Override
    public void overdue() {
        outcome.completeExceptionally(new IOException("a frame was not confirmed in time"));
    }
}
