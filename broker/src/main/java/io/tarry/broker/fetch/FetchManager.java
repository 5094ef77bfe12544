package io.tarry.broker.fetch;

import io.tarry.broker.access.Permissions;
import io.tarry.broker.topic.Topics;
import io.tarry.store.memory.ByteBudget;
import java.util.concurrent.ScheduledExecutorService;

/** Starts the fetches of consumers. Thread-safe. */
public final class FetchManager {
    private final Topics topics;
    private final PartitionReader reader;
    private final LongPolls polls;
    private final FetchSessions sessions;
    private final ByteBudget answerMemory;
    private final int maxBytes;

    /**
     * The sessions and the memory budget for unsent responses belong to the node. {@code maxBytes} limits one response.
     */
    public FetchManager(
            Topics topics,
            PartitionReader reader,
            LongPolls polls,
            FetchSessions sessions,
            ByteBudget answerMemory,
            int maxBytes) {
        this.topics = topics;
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
                topics,
                reader,
                answerMemory,
                Math.min(query.maxBytes(), maxBytes));
        return polls.newPoll(operation, query.maxWaitMs(), loop).startHere();
    }
}
