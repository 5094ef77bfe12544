package io.tarry.embedded;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * What a test can do with a running {@link EmbeddedTarry}. A Spring test injects this type, because the annotation that starts the broker has the
 * name of that class. Do not implement it, since it may gain methods. Thread-safe.
 */
public interface EmbeddedTarryBroker {
    /** Returns the value for a client's {@code bootstrap.servers}. */
    String bootstrapServers();

    /**
     * Advances the clock that delayed records use, and returns once the records that became due can be read. Sessions, transactions and retention
     * stay on the real clock.
     *
     * @return the new time of the advanced clock
     */
    Instant advance(Duration step);

    /** Returns the clock that delayed records use, in UTC. It runs like the real clock, and follows {@link #advance} and {@link #reset}. */
    Clock clock();

    /** Returns a topic's pending records, soonest first. A topic that does not exist has none. */
    List<PendingRecord> pending(String topic);

    /**
     * Cleans the broker for the next test. It cancels all pending records, sets the clock back to the real time, and deletes the records of every
     * topic whose {@code cleanup.policy} includes {@code delete}. Topics, settings, groups and the history of ids stay, and offsets go on from
     * where they were.
     */
    void reset();
}
