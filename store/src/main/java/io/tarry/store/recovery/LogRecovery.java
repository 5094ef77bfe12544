package io.tarry.store.recovery;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Decoder;
import io.tarry.store.dispatch.EntryDispatcher;
import io.tarry.store.dispatch.LogIndex;
import io.tarry.store.dispatch.StateMachine;
import io.tarry.store.env.Disk;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.folder.DataFolder;
import io.tarry.store.folder.SectionFile;
import io.tarry.store.folder.StoreOpenException;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.LogReader;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryScan;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.packed.PackedSegment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.TreeSet;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Replays the log into the state machines and indexes, up to the last complete frame. Each of them starts from its last
 * saved state, so the time that recovery takes depends on the checkpoint interval, not on the size of the log.
 */
public final class LogRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(LogRecovery.class);

    /**
     * The result of recovery.
     *
     * @param end the end of the last complete frame
     * @param dispatchedEnd the end of the last replayed frame. It equals {@code end} on a standalone node. In a
     *     cluster, it is the end of the last frame that is known to have committed.
     * @param durableEnd how much of the log is known to be on disk
     * @param replayedFrom the position at which replay started
     */
    public record Result(LogMark end, LogMark dispatchedEnd, long durableEnd, long replayedFrom) {}

    private final Disk disk;
    private final DataFolder folder;
    private final CommitLog log;

    public LogRecovery(Disk disk, DataFolder folder, CommitLog log) {
        this.disk = disk;
        this.folder = folder;
        this.log = log;
    }

    public Result run(List<LogIndex> indexes, List<StateMachine> machines) throws IOException {
        CheckpointFiles state = CheckpointFiles.read(disk, folder);
        long durableEnd = state.durableEnd();
        log.load(durableEnd);
        state.checkCovers(log, folder);
        SectionFile snapshot = state.snapshot();
        SectionFile checkpoint =
                state.checkpoint().mark().position() < log.packed().endPosition()
                        ? SectionFile.NONE
                        : state.checkpoint();

        var unclaimed = new TreeSet<>(snapshot.byName().keySet());
        machines.forEach(machine -> unclaimed.remove(machine.name()));
        unclaimed.removeIf(name -> !requireNonNull(snapshot.byName().get(name)).hasRemaining());
        if (!unclaimed.isEmpty()) { // Refuse to start, because the next snapshot would silently lose these sections.
            throw new StoreOpenException(folder.root() + " holds state that this Tarry does not know: " + unclaimed
                    + ". Upgrade Tarry to open it.");
        }
        for (StateMachine machine : machines) {
            ByteBuffer saved = snapshot.byName().get(machine.name());
            if (saved != null) {
                machine.restore(new Decoder(saved));
            }
        }
        var resumeAt = new HashMap<LogIndex, LogMark>();
        for (LogIndex index : indexes) {
            resumeAt.put(index, load(index, checkpoint));
        }

        // Replay in stages. Each index, and the set of state machines, joins the replay when the reader reaches the
        // position of its saved state.
        var stages = new TreeSet<>(Comparator.comparingLong(LogMark::position));
        stages.addAll(resumeAt.values());
        stages.add(snapshot.mark());
        LogReader reader = log.readFrom(stages.first());
        for (LogMark stage : stages) {
            var dispatcher = new EntryDispatcher(
                    indexes.stream()
                            .filter(index -> requireNonNull(resumeAt.get(index)).position() <= stage.position())
                            .toList(),
                    snapshot.mark().position() <= stage.position() ? machines : List.of(),
                    List.of());
            LogMark next = stages.higher(stage);
            if (next != null || !folder.isClustered()) {
                reader = replay(reader, dispatcher, next == null ? Long.MAX_VALUE : next.position());
            }
        }
        LogMark dispatchedEnd = reader.mark();
        // In a cluster, only the leader knows which frames after the snapshot have committed. Find the end of the log
        // without dispatching them.
        while (reader.nextValidFrame()) {
            LOG.trace("Frame {} waits to be committed.", reader.frameIndex());
        }
        if (reader.position() < durableEnd) {
            throw log.damageAt(reader.afterPadding());
        }
        if (disk.exists(folder.uncleanStopFile())) {
            LOG.info(
                    "Recovered from an unclean stop by replaying {} bytes of the log.",
                    dispatchedEnd.position() - stages.first().position());
        }
        return new Result(
                reader.mark(), dispatchedEnd, durableEnd, stages.first().position());
    }

    /**
     * Replays up to {@code endPosition}, or to the last complete frame if the log ends earlier. Returns a reader at
     * that point.
     */
    private LogReader replay(LogReader from, EntryDispatcher dispatcher, long endPosition) throws IOException {
        LogReader reader = from;
        while (reader.position() < endPosition) {
            PackedSegment packed = log.packed().at(reader.afterPadding());
            if (packed != null) {
                replay(packed.scan(), dispatcher);
                reader = log.readFromSegment(packed.endPosition());
            } else if (reader.nextValidFrame()) {
                dispatcher.replay(reader);
                catchUpIfBehind(dispatcher);
            } else {
                break;
            }
        }
        return reader;
    }

    /**
     * Replays a packed segment. Only an index that is being rebuilt needs this, because the snapshot is newer than
     * every packed segment.
     */
    private static void replay(EntryScan packed, EntryDispatcher dispatcher) throws IOException {
        for (Entry entry; (entry = packed.next()) != null; ) {
            dispatcher.dispatchEntry(entry);
            dispatcher.endFrame();
            catchUpIfBehind(dispatcher);
        }
    }

    private static void catchUpIfBehind(EntryDispatcher dispatcher) throws IOException {
        if (dispatcher.isBehind()) {
            dispatcher.catchUp();
        }
    }

    /** Loads an index from the checkpoint, or clears it if that fails. Returns the mark from which it needs replay. */
    private LogMark load(LogIndex index, SectionFile checkpoint) throws IOException {
        ByteBuffer manifest = checkpoint.byName().get(index.name());
        if (manifest != null) {
            try {
                index.load(new Decoder(manifest));
                return checkpoint.mark();
            } catch (DamagedFileException e) {
                LOG.warn("{}. Rebuilding the {} index from the log.", e.getMessage(), index.name());
            }
        }
        // Delete the checkpoint first. Otherwise, after a crash, it would describe files that are only half rebuilt.
        disk.delete(folder.checkpoint());
        disk.syncFolder(folder.root());
        index.clear();
        return LogMark.START;
    }
}
