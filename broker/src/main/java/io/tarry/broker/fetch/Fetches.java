package io.tarry.broker.fetch;

import io.tarry.broker.access.Rights;
import io.tarry.broker.config.BrokerConfig;
import io.tarry.broker.topic.Topics;
import io.tarry.store.Store;
import io.tarry.store.env.Environment;
import io.tarry.store.memory.ByteBudget;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;

/** Starts fetches. Thread-safe. */
public final class Fetches {
    private final Topics topics;
    private final PartitionReader reader;
    private final FetchSessions sessions;
    private final Executor readers;
    private final ByteBudget answerMemory;
    private final int maxBytes;

    public Fetches(
            Store store, Topics topics, OffsetLookup offsets, Executor readers, Environment env, BrokerConfig config) {
        this.topics = topics;
        this.reader = new PartitionReader(store, offsets, env.clock());
        this.sessions = new FetchSessions(config.maxFetchSessions(), env.heap().fetchSessionBytes(), env.clock());
        this.answerMemory = new ByteBudget(env.heap().fetchAnswerBytes());
        this.readers = readers;
        this.maxBytes = config.fetchMaxBytes();
    }

    /** Answers at once if it can. Otherwise the fetch waits, and goes on in {@code loop} when an append wakes it. */
    public PendingFetch start(FetchQuery query, Rights rights, ScheduledExecutorService loop) {
        FetchSession session = sessions.acquire(query);
        var round = new FetchRound(
                query, rights, session, topics, reader, answerMemory, Math.min(query.maxBytes(), maxBytes));
        var fetch = new PendingFetch(round, query.maxWaitMs(), loop, readers);
        fetch.start();
        return fetch;
    }
}
