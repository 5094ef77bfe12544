package io.tarry.store.command;

import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;

/**
 * A request to append. The writer thread calls either {@link #refused}, or {@link #decide} and later
 * {@link #committed}, for commands in the order they were submitted. None of these may block. While the writer hangs on
 * the disk, another thread calls {@link #refused} and {@link #overdue} in its place.
 */
public interface WriteCommand {
    /**
     * The most bytes of entries that {@link #decide} will add, each counted by {@link Frame#entryBytes}. The writer
     * asks just before, with no other command in between, so the answer may rest on appended state.
     */
    int maxBytes();

    /** Whether deciding it and applying its entries take microseconds, so that an event loop may do it. */
    default boolean isQuick() {
        return false;
    }

    /** How full the disk may be. */
    default WritePriority priority() {
        return WritePriority.ESSENTIAL;
    }

    /**
     * Adds its entries, perhaps none. They commit together or not at all.
     *
     * <p>It must change no state before it has added an entry or called {@link FrameBuilder#beginChanges}. An exception
     * up to that point fails only this command. A later one stops the broker, because its state no longer matches its
     * log.
     */
    void decide(FrameBuilder frame);

    /** In a cluster: its entries are in the leader's log, and a failover may yet undo them. */
    default void appended() {}

    /** Its entries and all earlier ones are applied, and as durable as they asked to be. */
    void committed();

    /** It was not decided, and never will be. Once the store has stopped, the submitting thread calls this. */
    void refused(WriteRefusal refusal);

    /** It was decided, but the disk is taking too long. {@link #committed} may still follow. */
    default void overdue() {}
}
