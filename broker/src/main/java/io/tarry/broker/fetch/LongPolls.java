package io.tarry.broker.fetch;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Makes the long polls of one log, and knows those that are waiting, so that closing the log need not wait for them.
 * Thread-safe.
 */
public final class LongPolls {
    private final Executor readers;
    private final Set<LongPoll<?>> waiting = ConcurrentHashMap.newKeySet();
    private volatile boolean closing;

    /** {@code readers} may wait for the disk. */
    public LongPolls(Executor readers) {
        this.readers = readers;
    }

    /** Returns a poll that has yet to be started. */
    public <T> LongPoll<T> newPoll(LongPoll.Source<T> source, int maxWaitMs, ScheduledExecutorService loop) {
        return new LongPoll<>(source, maxWaitMs, loop, this);
    }

    /** Has every poll answer with what it has, now and from now on. */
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
