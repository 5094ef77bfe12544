package io.tarry.broker.fetch;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Creates the long polls of one log, and tracks the waiting ones, so that closing the log can end them early.
 * Thread-safe.
 */
public final class LongPolls {
    private final Executor readers;
    private final Set<LongPoll<?>> waiting = ConcurrentHashMap.newKeySet();
    private volatile boolean closing;

    /** {@code readers} runs the reads that may wait for the disk. */
    public LongPolls(Executor readers) {
        this.readers = readers;
    }

    /** Returns a poll that has yet to be started. */
    public <T> LongPoll<T> newPoll(LongPoll.Source<T> source, int maxWaitMs, ScheduledExecutorService loop) {
        return new LongPoll<>(source, maxWaitMs, loop, this);
    }

    /** Makes every current and future poll respond with what is available, without waiting. */
    public void endAllWaits() {
        closing = true;
        waiting.forEach(LongPoll::endWait);
    }

    Executor readers() {
        return readers;
    }

    void add(LongPoll<?> poll) {
        waiting.add(poll);
        if (closing) {
            poll.endWait();
        }
    }

    void remove(LongPoll<?> poll) {
        waiting.remove(poll);
    }
}
