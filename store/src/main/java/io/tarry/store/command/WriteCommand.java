package io.tarry.store.command;

import io.tarry.store.folder.WritePriority;
import io.tarry.store.log.format.Frame;
import io.tarry.store.log.format.FrameBuilder;

/**
 * A request to append to the log. The writer thread takes commands in the order they were submitted. For each one it
 * calls either {@link #refused}, or {@link #decide} and later {@link #committed}. None of these methods may block.
 *
 * <p>While the writer thread is stuck on a stalled disk, the disk watchdog's thread calls {@link #refused} and
 * {@link #overdue} instead.
 */
public interface WriteCommand {
    /**
     * An upper bound on the bytes of entries that {@link #decide} will add, each measured by {@link Frame#entryBytes}.
     * The writer calls this just before {@code decide}, with no other command in between, so the result may depend on
     * appended state.
     */
    int maxBytes();

    /**
     * Whether deciding the command and applying its entries take only microseconds, so that an event loop may do both.
     */
    default boolean isQuick() {
        return false;
    }

    /** Determines how full the disk may be before this command is refused. */
    default WritePriority priority() {
        return WritePriority.ESSENTIAL;
    }

    /**
     * Checks the command and adds its entries, if any, to the frame. The entries commit together or not at all.
     *
     * <p>It must change no state before it has added an entry or called {@link FrameBuilder#beginChanges}. An exception
     * up to that point fails only this command. A later exception stops the broker, because the broker's state would
     * not match its log.
     */
    void decide(FrameBuilder frame);

    /** Called only in a cluster, when the entries are in the leader's log. A failover may still undo them. */
    default void appended() {}

    /** Called when the command's entries and all earlier ones are applied, and as durable as they asked to be. */
    void committed();

    /**
     * Called if the command will never be decided. After the store has stopped, the submitting thread makes this call.
     */
    void refused(WriteRefusal refusal);

    /** Called if the command was decided but has not committed in time. {@link #committed} may still follow. */
    default void overdue() {}
}
