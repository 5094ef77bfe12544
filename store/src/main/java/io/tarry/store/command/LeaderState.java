package io.tarry.store.command;

/**
 * Tells whether this node is the leader of a log. A store becomes leader at most once: to lead again, it must be closed
 * and reopened. Thread-safe.
 */
public interface LeaderState {
    /** Whether this node decides writes. A standalone node is always the leader. */
    boolean isLeading();

    /** Whether the store has stepped down as leader, and so is about to be closed. */
    boolean hasResigned();

    /** Runs an action once the store has become leader. The action must not block. */
    void whenLeading(Runnable action);

    /**
     * The leader epoch, which all partitions share. It rises at each start or election, so that consumers can detect
     * that the log was truncated.
     */
    int leaderEpoch();

    /** Returns the level that says which features the leader may use. */
    FeatureLevel featureLevel();
}
