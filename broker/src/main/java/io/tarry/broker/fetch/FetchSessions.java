package io.tarry.broker.fetch;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.tarry.store.env.Clock;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.FetchMetadata;

/**
 * The cache of fetch sessions (KIP-227), bounded both in sessions and in bytes. A client whose session was evicted gets
 * an error, and opens a new session. Thread-safe.
 */
public final class FetchSessions {
    private static final int BYTES_PER_WEIGHT = 1024;
    private static final Duration MAX_IDLE = Duration.ofMinutes(10);

    private final int maxSessions;
    private final Cache<Integer, FetchSession> byId;

    public FetchSessions(int maxSessions, long maxBytes, Clock clock) {
        long maxWeight = maxBytes / BYTES_PER_WEIGHT;
        this.maxSessions = maxSessions;
        long leastWeight = Math.max(1, maxWeight / Math.max(maxSessions, 1));
        this.byId = Caffeine.newBuilder()
                .maximumWeight(maxWeight)
                .<Integer, FetchSession>weigher((id, session) -> (int)
                        Math.min(Math.max(session.heapBytes() / BYTES_PER_WEIGHT + 1, leastWeight), Integer.MAX_VALUE))
                .expireAfterAccess(MAX_IDLE)
                .ticker(clock::monotonicNs)
                .executor(Runnable::run)
                .evictionListener(
                        (id, session, cause) -> requireNonNull(session).close())
                .build();
    }

    /**
     * Returns the query's session, updated with the query's partitions and reserved for the caller. A query without a
     * session gets a temporary one.
     *
     * @throws ApiException if the session is unknown or the session epoch is wrong
     */
    FetchSession acquire(FetchQuery query) {
        return query.sessionEpoch() == FetchMetadata.INITIAL_EPOCH || query.sessionEpoch() == FetchMetadata.FINAL_EPOCH
                ? open(query)
                : resume(query);
    }

    private FetchSession open(FetchQuery query) {
        if (query.sessionId() != FetchMetadata.INVALID_SESSION_ID) {
            end(query.sessionId());
        }
        boolean kept = query.sessionEpoch() == FetchMetadata.INITIAL_EPOCH
                && maxSessions > 0
                && !query.positions().isEmpty();
        while (true) {
            int id =
                    kept ? ThreadLocalRandom.current().nextInt(1, Integer.MAX_VALUE) : FetchMetadata.INVALID_SESSION_ID;
            var session = new FetchSession(id, query);
            if (!kept || byId.asMap().putIfAbsent(id, session) == null) {
                return session;
            }
        }
    }

    private FetchSession resume(FetchQuery query) {
        FetchSession session = byId.getIfPresent(query.sessionId());
        if (session == null) {
            throw Errors.FETCH_SESSION_ID_NOT_FOUND.exception();
        }
        long bytesBefore = session.heapBytes();
        session.resume(query);
        if (session.size() == 0) {
            end(query.sessionId());
        } else if (session.heapBytes() != bytesBefore) {
            // Makes the cache recompute the session's weight.
            byId.asMap().replace(query.sessionId(), session, session);
        }
        return session;
    }

    /**
     * Drops all references to the partitions of a log that has closed. Sessions outlive the log, and would otherwise
     * keep its state in memory.
     */
    public void forgetPartitions() {
        byId.asMap().values().forEach(FetchSession::forgetPartitions);
    }

    private void end(int id) {
        FetchSession session = byId.asMap().remove(id);
        if (session != null) {
            session.close();
        }
    }
}
