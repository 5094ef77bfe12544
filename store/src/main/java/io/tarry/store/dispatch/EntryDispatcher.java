package io.tarry.store.dispatch;

import io.tarry.store.file.NoRoomException;
import io.tarry.store.folder.SectionFileWriter;
import io.tarry.store.log.LogReader;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.LogMark;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Hands each committed entry to the indexes, then to the state machines, and on a leader then to the listeners. The
 * same code runs in recovery and on the writer thread.
 */
public final class EntryDispatcher {
    private static final int ENTRIES_BETWEEN_CHECKS = 1024;

    private final LogIndex[] indexes;
    private final StateMachine[] machines;

    private final LeaderListener[] listeners;
    private boolean leading;

    public EntryDispatcher(List<LogIndex> indexes, List<StateMachine> machines, List<LeaderListener> listeners) {
        this.listeners = listeners.toArray(LeaderListener[]::new);
        this.indexes = indexes.toArray(LogIndex[]::new);
        this.machines = machines.toArray(StateMachine[]::new);
    }

    /** Dispatches the frame that the reader has just entered, and does the indexes' background work on this thread. */
    public void replay(LogReader frame) throws IOException {
        while (frame.nextEntry()) {
            if (mustPauseBefore(frame)) {
                catchUp();
            }
            dispatchEntry(frame);
        }
        endFrame();
    }

    /**
     * Whether an index must catch up first. One frame can have millions of entries, which would not fit its mailbox.
     */
    public boolean mustPauseBefore(Entry entry) {
        return entry.ordinal() > 0 && entry.ordinal() % ENTRIES_BETWEEN_CHECKS == 0 && isBehind();
    }

    /** After a {@link NoRoomException} nothing has changed, because only the first index throws that. */
    public void dispatchEntry(Entry entry) throws IOException {
        // Indexes first: once a state machine shows a new offset, readers look it up.
        for (LogIndex index : indexes) {
            index.add(entry);
        }
        for (StateMachine machine : machines) {
            machine.apply(entry);
        }
        if (leading) {
            for (LeaderListener listener : listeners) {
                listener.committed(entry);
            }
        }
    }

    public void endFrame() {
        for (LogIndex index : indexes) {
            index.frameEnded();
        }
    }

    public boolean isBehind() {
        for (LogIndex index : indexes) {
            if (index.isBehind()) {
                return true;
            }
        }
        return false;
    }

    /** Does the indexes' background work on this thread. Theirs must not be running. */
    public void catchUp() throws IOException {
        for (LogIndex index : indexes) {
            index.catchUp();
        }
    }

    /** Fixes all state and all indexes as of the mark, up to which they have been dispatched. */
    public CheckpointCapture capture(LogMark mark) {
        SectionFileWriter snapshot = snapshot(mark);
        var captures = new LinkedHashMap<String, CompletableFuture<LogIndex.Capture>>();
        for (LogIndex index : indexes) {
            captures.put(index.name(), index.capture());
        }
        return new CheckpointCapture(snapshot, captures, new CompletableFuture<>());
    }

    /** The same for the state alone. */
    public SectionFileWriter snapshot(LogMark mark) {
        var snapshot = new SectionFileWriter(mark);
        for (StateMachine machine : machines) {
            snapshot.add(machine.name(), machine::save);
        }
        return snapshot;
    }

    public void leadershipBegan() {
        Arrays.stream(machines).forEach(StateMachine::leadershipBegan);
        leading = true;
        Arrays.stream(listeners).forEach(LeaderListener::leadershipBegan);
    }
}
