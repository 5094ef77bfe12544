package io.tarry.broker.fetch;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A fetch that may wait for records, from its request until its response. Used for both consumers and share consumers.
 *
 * <p>A parked poll uses no thread. A partition change, a timeout or {@link #abandon} wakes it, and it then checks for
 * records again on its event loop. A read that may wait for the disk runs on a reader thread. Only one thread at a time
 * runs a poll.
 *
 * @param <T> the type of the result
 */
public final class LongPoll<T> {
    /** Supplies the records that a poll waits for. */
    public interface Source<T> {
        /** Called once, before the first {@link #check}. Any thread may run {@code wake}, at any time. */
        void begin(Runnable wake);

        /**
         * Checks for records without waiting for the disk. Returns whether {@link #answerIfReady} may have to wait for
         * the disk.
         */
        boolean check();

        /** Returns the result, or null to keep waiting. Must not return null if the wait is over. */
        @Nullable
        T answerIfReady(boolean waitIsOver);

        /** Arranges for the poll to be woken by any change since the last {@link #check}. */
        void watch();

        /** How soon to check again even if nothing changes. */
        default long nextCheckNs() {
            return Long.MAX_VALUE;
        }

        /** The result to complete with if the client has disconnected. */
        T emptyAnswer();

        /** Called once, before the poll completes or fails. */
        void end(boolean failed);
    }

    private enum State {
        PARKED,
        CHECKING,
        /** A wake-up arrived during a check. The check may have missed the change, so it must be repeated. */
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

    /** Runs the first check on the calling thread, so a fetch that finds records needs no thread switch. */
    public LongPoll<T> startHere() {
        state.set(State.CHECKING);
        source.begin(this::wake);
        guarded(this::check);
        return this;
    }

    /** Runs the first check on the event loop. Use this if the caller may be the writer thread. */
    public LongPoll<T> startOnLoop() {
        source.begin(this::wake);
        wake();
        return this;
    }

    public CompletableFuture<T> result() {
        return result;
    }

    /** Ends the wait with an empty result, because the client has disconnected. */
    public void abandon() {
        abandoned = true;
        wake();
    }

    /** Ends the wait, and responds with whatever is available. */
    void endWait() {
        waitIsOver = true;
        wake();
    }

    private void wake() {
        if (state.getAndUpdate(before -> before == State.PARKED ? State.CHECKING : State.WOKEN) == State.PARKED) {
            checkOnLoop();
        }
    }

    private void checkOnLoop() {
        guarded(() -> loop.execute(() -> guarded(this::check)));
    }

    private void check() {
        state.set(State.CHECKING);
        if (abandoned) {
            complete(source.emptyAnswer());
        } else if (source.check()) {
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
        if (!state.compareAndSet(State.CHECKING, State.PARKED)) {
            checkOnLoop();
        }
    }

    private void setAlarms() {
        if (deadline == null) {
            deadline = loop.schedule(this::endWait, maxWaitMs, TimeUnit.MILLISECONDS);
            polls.add(this);
        }
        cancel(alarm);
        long nextCheckNs = source.nextCheckNs();
        alarm = nextCheckNs < TimeUnit.MILLISECONDS.toNanos(maxWaitMs)
                ? loop.schedule(this::wake, nextCheckNs, TimeUnit.NANOSECONDS)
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

    /**
     * Runs a step, and fails this poll if the step throws, for example because an executor has shut down. The exception
     * must not reach the writer thread, which may be the caller.
     */
    private void guarded(Runnable step) {
        try {
            step.run();
            // The JVM reports a failed read of a mapped file as an InternalError.
        } catch (RuntimeException | InternalError e) {
            end(/* failed= */ true);
            result.completeExceptionally(e);
        }
    }
}
