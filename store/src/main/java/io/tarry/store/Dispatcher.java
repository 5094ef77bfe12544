package io.tarry.store;

import io.tarry.store.file.NoRoomException;
import io.tarry.store.log.Entry;
import io.tarry.store.log.LogMark;
import io.tarry.store.log.LogReader;
import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Hands each committed entry to the indexes, then to the state machines, and on a leader then to the listeners. The same code runs
 * in recovery and on the writer thread.
 */
final class Dispatcher {
    private static final int ENTRIES_BETWEEN_CHECKS = 1024;

    private final LogIndex[] indexes;
    private final StateMachine[] machines;

    private final LeaderListener[] listeners;
    private boolean leading;

    Dispatcher(List<LogIndex> indexes, List<StateMachine> machines, List<LeaderListener> listeners) {
        this.listeners = listeners.toArray(LeaderListener[]::new);
        this.indexes = indexes.toArray(LogIndex[]::new);
        this.machines = machines.toArray(StateMachine[]::new);
    }

    /** Dispatches the frame that the reader has just entered, and does the indexes' background work on this thread. */
    void replay(LogReader frame) throws IOException {
        while (frame.nextEntry()) {
            if (mustPauseBefore(frame)) {
                catchUp();
            }
            dispatchEntry(frame);
        }
        endFrame();
    }

    /** Whether an index must catch up first. One frame can have millions of entries, which would not fit its mailbox. */
    boolean mustPauseBefore(Entry entry) {
        return entry.ordinal() > 0 && entry.ordinal() % ENTRIES_BETWEEN_CHECKS == 0 && isBehind();
    }

    /** After a {@link NoRoomException} nothing has changed, because only the first index throws that. */
    void dispatchEntry(Entry entry) throws IOException {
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

    void endFrame() {
        for (LogIndex index : indexes) {
            index.frameEnded();
        }
    }

    boolean isBehind() {
        for (LogIndex index : indexes) {
            if (index.isBehind()) {
                return true;
            }
        }
        return false;
    }

    /** Does the indexes' background work on this thread. Theirs must not be running. */
    void catchUp() throws IOException {
        for (LogIndex index : indexes) {
            index.catchUp();
        }
    }

    /** Fixes all state and all indexes as of the mark, up to which they have been dispatched. */
    CheckpointCapture capture(LogMark mark) {
        SectionsWriter snapshot = snapshot(mark);
        var images = new LinkedHashMap<String, CompletableFuture<LogIndex.Image>>();
        for (LogIndex index : indexes) {
            images.put(index.name(), index.capture());
        }
        return new CheckpointCapture(snapshot, images, new CompletableFuture<>());
    }

    /** The same for the state alone. */
    SectionsWriter snapshot(LogMark mark) {
        var snapshot = new SectionsWriter(mark);
        for (StateMachine machine : machines) {
            snapshot.add(machine.name(), machine::save);
        }
        return snapshot;
    }

    void lead() {
        Arrays.stream(machines).forEach(StateMachine::lead);
        leading = true;
        Arrays.stream(listeners).forEach(LeaderListener::leadershipBegan);
    }
}
