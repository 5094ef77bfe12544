package io.tarry.broker.fetch;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * A fetch, from request to answer. While it is parked nothing runs for it: an append, its deadline or {@link #abandon}
 * wakes it, and whoever unparks it owns it until it parks again.
 */
public final class PendingFetch {
    private final FetchRound round;
    private final int maxWaitMs;
    private final ScheduledExecutorService loop;
    private final Executor readers;
    private final CompletableFuture<FetchResult> result = new CompletableFuture<>();
    private final AtomicBoolean parked = new AtomicBoolean();
    private volatile boolean waitIsOver;
    private volatile boolean abandoned;
    private @Nullable Future<?> deadline;

    PendingFetch(FetchRound round, int maxWaitMs, ScheduledExecutorService loop, Executor readers) {
        this.round = round;
        this.maxWaitMs = maxWaitMs;
        this.loop = loop;
        this.readers = readers;
        this.waitIsOver = maxWaitMs <= 0;
    }

    public CompletableFuture<FetchResult> result() {
        return result;
    }

    /** Ends the wait with an empty answer, because the client has gone. */
    public void abandon() {
        abandoned = true;
        wake();
    }

    void start() {
        round.session().onChange(this::wake);
        guarded(this::attempt);
    }

    private void wake() {
        if (parked.compareAndSet(true, false)) {
            guarded(() -> loop.execute(() -> guarded(this::attempt)));
        }
    }

    private void attempt() {
        if (abandoned) {
            finish();
            result.complete(FetchResult.failed(Errors.NONE));
        } else if (round.look()) {
            readers.execute(() -> guarded(this::answerOrPark));
        } else {
            answerOrPark();
        }
    }

    private void answerOrPark() {
        FetchResult answer = round.answerIfReady(waitIsOver);
        if (answer != null) {
            finish();
            result.complete(answer);
            return;
        }
        if (deadline == null) {
            deadline = loop.schedule(this::endWait, maxWaitMs, TimeUnit.MILLISECONDS);
        }
        round.session().watchActive();
        parked.set(true);
        if (round.session().hasChanges() || waitIsOver || abandoned) {
            wake(); // That came while this was not parked, so nobody else will.
        }
    }

    private void endWait() {
        waitIsOver = true;
        wake();
    }

    private void finish() {
        if (deadline != null) {
            deadline.cancel(false);
        }
        round.session().release();
    }

    /** A failure, such as an executor that has shut down, ends this fetch and must not reach the writer that woke it. */
    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | InternalError e) { // The JVM reports a failed read of a mapping as the latter.
            round.session().close();
            finish();
            result.completeExceptionally(e);
        }
    }
}
