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
 * Brings state machines and indexes up to the last whole frame of the log. Each starts from what it last saved, so the
 * time this takes follows the checkpoint interval, not the size of the log.
 */
public final class LogRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(LogRecovery.class);

    /**
     * What recovery found.
     *
     * @param end the end of the last whole frame
     * @param dispatchedEnd the same, but in a cluster the end of the last frame that is known to have committed
     * @param durableEnd how much of the log is known to be on disk
     * @param replayedFrom the oldest point that anything had to be replayed from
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
        if (!unclaimed.isEmpty()) { // The next snapshot would leave them out.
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

        // Replay in stages: each part joins when the reader reaches the point that it has saved.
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
        // In a cluster only the leader knows which of the frames after the snapshot have committed.
        while (reader.nextValidFrame()) {
            LOG.trace("Frame {} waits to be committed.", reader.frameIndex());
        }
        if (reader.position() < durableEnd) {
            throw log.damageAt(reader.afterPadding());
        }
        if (disk.exists(folder.abortMarker())) {
            LOG.info(
                    "Recovered from an unclean stop by replaying {} bytes of the log.",
                    dispatchedEnd.position() - stages.first().position());
        }
        return new Result(
                reader.mark(), dispatchedEnd, durableEnd, stages.first().position());
    }

    /** Returns a reader that stands at the position, or at the last whole frame before it. */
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

    /** Only an index that is being rebuilt gets here, since the snapshot is newer than anything that was cleaned. */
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

    /** Returns the point up to which the index is filled. */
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
        // The checkpoint goes first, or after a crash it would vouch for files that are half rebuilt.
        disk.delete(folder.checkpoint());
        disk.syncFolder(folder.root());
        index.clear();
        return LogMark.START;
    }
}
