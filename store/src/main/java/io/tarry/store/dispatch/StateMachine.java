package io.tarry.store.dispatch;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Entry;

/**
 * In-memory state that only committed entries change, through the same code in normal running and in recovery. Its
 * methods are called on the writer thread or during recovery, and must never read a clock.
 */
public interface StateMachine {
    /** The name of the state machine's section in the snapshot. */
    String name();

    /** Reads what {@link #save} wrote. Called at most once, before any entry. */
    void restore(Decoder snapshot);

    void apply(Entry entry);

    /** Writes the committed state. Restoring it must have the same effect as applying all the entries so far. */
    void save(Encoder snapshot);

    /** Returns whether the snapshot gets a section for this machine. An older build refuses a section that it does not know. */
    default boolean hasSection() {
        return true;
    }

    /**
     * Called when this node becomes the leader. Every entry in the log has been applied, and commands will be decided
     * from this state.
     */
    default void leadershipBegan() {}
}
