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
 * Passes each committed entry to the indexes, then to the state machines, and finally, on a leader, to the listeners.
 * The same code runs in recovery and on the writer thread.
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

    /**
     * Dispatches the reader's current frame during recovery. If an index falls behind, its background work runs on this
     * thread.
     */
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
     * Whether dispatch must wait for an index to catch up before this entry. This is checked within a frame because one
     * frame can have millions of entries, which would overfill the index's task queue.
     */
    public boolean mustPauseBefore(Entry entry) {
        return entry.ordinal() > 0 && entry.ordinal() % ENTRIES_BETWEEN_CHECKS == 0 && isBehind();
    }

    /**
     * Dispatches one entry. The call can be retried after a {@link NoRoomException}: only the first index, the
     * ConsumeQueues, throws that, so nothing has changed yet.
     */
    public void dispatchEntry(Entry entry) throws IOException {
        // Update the indexes first. As soon as a state machine shows a new offset, readers may look it up in an index.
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

    /** Does the indexes' background work on this thread. The indexes' own threads must not be running. */
    public void catchUp() throws IOException {
        for (LogIndex index : indexes) {
            index.catchUp();
        }
    }

    /**
     * Captures all state machines and indexes for a checkpoint. The mark must be the end of the last dispatched frame.
     */
    public CheckpointCapture capture(LogMark mark) {
        SectionFileWriter snapshot = snapshot(mark);
        var captures = new LinkedHashMap<String, CompletableFuture<LogIndex.Capture>>();
        for (LogIndex index : indexes) {
            captures.put(index.name(), index.capture());
        }
        return new CheckpointCapture(snapshot, captures, new CompletableFuture<>());
    }

    /** Like {@link #capture}, but for the state machines only. */
    public SectionFileWriter snapshot(LogMark mark) {
        var snapshot = new SectionFileWriter(mark);
        for (StateMachine machine : machines) {
            if (machine.hasSection()) {
                snapshot.add(machine.name(), machine::save);
            }
        }
        return snapshot;
    }

    public void leadershipBegan() {
        Arrays.stream(machines).forEach(StateMachine::leadershipBegan);
        leading = true;
        Arrays.stream(listeners).forEach(LeaderListener::leadershipBegan);
    }
}
