package io.tarry.store.command;

/** Whether this node leads a log. A store leads at most once: after that it is closed and opened again. Thread-safe. */
public interface LeaderState {
    /** Whether writes are decided on this node. A node on its own always leads. */
    boolean isLeading();

    /** Whether the store has given up the lead, and so is about to be closed. */
    boolean hasResigned();

    /** Runs an action once the store has begun to lead. The action must not block. */
    void whenLeading(Runnable action);

    /**
     * The leader epoch of every partition. It rises at each start or election, so that consumers notice a log that lost
     * its tail.
     */
    int leaderEpoch();
}
