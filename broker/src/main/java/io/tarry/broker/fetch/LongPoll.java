package io.tarry.broker.fetch;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A fetch that may wait for records, from its request to its answer. Fetches of consumers and of share consumers both
 * use it.
 *
 * <p>While a poll is parked, nothing runs for it. A change of a partition, an alarm or {@link #abandon} wakes it, and
 * it then looks again on its event loop. A read that may wait for the disk runs on a reader thread. Only one thread at
 * a time works for a poll.
 *
 * @param <T> the answer
 */
public final class LongPoll<T> {
    /** What a poll looks at. */
    public interface Source<T> {
        /** Called once, before the first look. Any thread may run {@code wake}, at any time. */
        void begin(Runnable wake);

        /**
         * Looks for records without waiting for the disk. Returns whether {@link #answerIfReady} may have to wait for
         * it.
         */
        boolean look();

        /** Returns the answer, or null to go on waiting. It must not return null if the wait is over. */
        @Nullable
        T answerIfReady(boolean waitIsOver);

        /** Has the poll woken by any change since the last look. */
        void watch();

        /** How soon to look again even if nothing changes. */
        default long nextLookNs() {
            return Long.MAX_VALUE;
        }

        /** The answer for a client that has gone. */
        T emptyAnswer();

        /** Called once, before the poll completes or fails. */
        void end(boolean failed);
    }

    private enum State {
        PARKED,
        LOOKING,
        /** A wake-up came during a look, which may have missed its cause. */
        WOKEN
    }

    private final Source<T> source;
    private final int maxWaitMs;
    private final ScheduledExecutorService loop;
    private final LongPolls polls;
    private final CompletableFuture<T> result = new CompletableFuture<>();
    private final AtomicReference<State> state = new AtomicReference<>(State.PARKED);
    private volatile boolean waitIsOver;
    private volatile boolean abandoned;
    private @Nullable Future<?> deadline;
    private @Nullable Future<?> alarm;

    LongPoll(Source<T> source, int maxWaitMs, ScheduledExecutorService loop, LongPolls polls) {
        this.source = source;
        this.maxWaitMs = maxWaitMs;
        this.loop = loop;
        this.polls = polls;
        this.waitIsOver = maxWaitMs <= 0;
    }

    /** Takes the first look on the calling thread, so a fetch that finds records costs no switch of threads. */
    public LongPoll<T> startHere() {
        state.set(State.LOOKING);
        source.begin(this::wake);
        guarded(this::look);
        return this;
    }

    /** Takes the first look on the event loop. This is for a caller that may be the writer thread. */
    public LongPoll<T> startOnLoop() {
        source.begin(this::wake);
        wake();
        return this;
    }

    public CompletableFuture<T> result() {
        return result;
    }

    /** Ends the wait with an empty answer, because the client has gone. */
    public void abandon() {
        abandoned = true;
        wake();
    }

    /** Ends the wait with whatever there is to answer. */
    void endWait() {
        waitIsOver = true;
        wake();
    }

    private void wake() {
        if (state.getAndUpdate(before -> before == State.PARKED ? State.LOOKING : State.WOKEN) == State.PARKED) {
            lookOnLoop();
        }
    }

    private void lookOnLoop() {
        guarded(() -> loop.execute(() -> guarded(this::look)));
    }

    private void look() {
        state.set(State.LOOKING);
        if (abandoned) {
            complete(source.emptyAnswer());
        } else if (source.look()) {
            polls.readers().execute(() -> guarded(this::answerOrPark));
        } else {
            answerOrPark();
        }
    }

    private void answerOrPark() {
        T answer = source.answerIfReady(waitIsOver);
        if (answer != null) {
            complete(answer);
            return;
        }
        setAlarms();
        source.watch();
        if (!state.compareAndSet(State.LOOKING, State.PARKED)) {
            lookOnLoop();
        }
    }

    private void setAlarms() {
        if (deadline == null) {
            deadline = loop.schedule(this::endWait, maxWaitMs, TimeUnit.MILLISECONDS);
            polls.add(this);
        }
        cancel(alarm);
        long nextLookNs = source.nextLookNs();
        alarm = nextLookNs < TimeUnit.MILLISECONDS.toNanos(maxWaitMs)
                ? loop.schedule(this::wake, nextLookNs, TimeUnit.NANOSECONDS)
                : null;
    }

    private void complete(T answer) {
        end(/* failed= */ false);
        result.complete(answer);
    }

    private void end(boolean failed) {
        if (deadline != null) {
            polls.remove(this);
        }
        cancel(deadline);
        cancel(alarm);
        source.end(failed);
    }

    private static void cancel(@Nullable Future<?> timer) {
        if (timer != null) {
            timer.cancel(/* mayInterruptIfRunning= */ false);
        }
    }

    /** A failure, such as an executor that has shut down, ends this poll and must not reach the writer that woke it. */
    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | InternalError e) { // The JVM reports a failed read of a mapping as the latter.
            end(/* failed= */ true);
            result.completeExceptionally(e);
        }
    }
}
