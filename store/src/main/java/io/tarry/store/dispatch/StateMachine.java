package io.tarry.store.dispatch;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.log.format.Entry;

/**
 * State in memory that changes only by committed entries, through the same code while running and in recovery. Methods
 * are called on the writer thread, or during recovery, and never read a clock.
 */
public interface StateMachine {
    /** Names the machine's section in the snapshot. */
    String name();

    /** Reads what {@link #save} wrote. Called at most once, before any entry. */
    void restore(Decoder snapshot);

    void apply(Entry entry);

    /** Writes the committed state, which stands in for all entries so far. */
    void save(Encoder snapshot);

    /** A term begins: everything in the log is applied, and commands will be decided from this state. */
    default void leadershipBegan() {}
}
