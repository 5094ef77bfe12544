package io.tarry.broker.fetch;

import io.tarry.broker.access.Permissions;
import io.tarry.store.memory.ByteBudget;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Starts the fetches of consumers, each of which may read from any shard on this node. Thread-safe. */
public final class FetchManager {
    private final PartitionReader reader;
    private final IntFunction<@Nullable PartitionReader> readers;
    private final LongPolls polls;
    private final FetchSessions sessions;
    private final ByteBudget answerMemory;
    private final int maxBytes;

    /**
     * The sessions and the memory budget for unsent responses belong to the node. {@code maxBytes} limits one response.
     *
     * @param readers gives the reader of any shard that is open on this node, this one included
     */
    public FetchManager(
            PartitionReader reader,
            IntFunction<@Nullable PartitionReader> readers,
            LongPolls polls,
            FetchSessions sessions,
            ByteBudget answerMemory,
            int maxBytes) {
        this.readers = readers;
        this.reader = reader;
        this.polls = polls;
        this.sessions = sessions;
        this.answerMemory = answerMemory;
        this.maxBytes = maxBytes;
    }

    /**
     * Starts a fetch, which completes at once if it can. Otherwise the fetch waits, and resumes on {@code loop} when an
     * append wakes it.
     */
    public LongPoll<FetchResult> start(FetchQuery query, Permissions permissions, ScheduledExecutorService loop) {
        var operation = new FetchOperation(
                query,
                permissions,
                sessions.acquire(query),
                reader,
                readers,
                answerMemory,
                Math.min(query.maxBytes(), maxBytes));
        return polls.newPoll(operation, query.maxWaitMs(), loop).startHere();
    }
}
