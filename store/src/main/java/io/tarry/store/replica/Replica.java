package io.tarry.store.replica;

import static java.util.Objects.requireNonNull;

import io.tarry.store.command.WriteQueue;
import io.tarry.store.file.MappingLease;
import io.tarry.store.file.NoRoomException;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.FrameCopier;
import io.tarry.store.log.FrameCursor;
import io.tarry.store.log.LogReader;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.PlacedFrame;
import io.tarry.store.write.DiskWatchdog;
import io.tarry.store.write.FrameCommitter;
import io.tarry.store.write.LogFlusher;
import io.tarry.store.write.LogWriter;
import io.tarry.store.write.ReplicationState;
import io.tarry.store.write.SegmentAllocator;
import io.tarry.store.write.WriterLeadership;
import java.io.Closeable;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * The interface through which Raft replication drives a store.
 *
 * <p>Before {@link #lead}, and again between {@link #pause} and {@link #resume}, one replication thread owns the end of
 * the log, and only that thread may append and truncate. Any thread may call the other methods.
 */
public final class Replica implements Closeable {
    private final CommitLog log;
    private final WriteQueue writes;
    private final ReplicationState replication;
    private final WriterLeadership leadership;
    private final FrameCommitter committer;
    private final LogFlusher flusher;
    private final SegmentAllocator allocator;
    private final LogWriter writer;
    private final DiskWatchdog.Activity activity;
    private final FrameCopier copier;

    public Replica(
            CommitLog log,
            WriteQueue writes,
            ReplicationState replication,
            WriterLeadership leadership,
            FrameCommitter committer,
            LogFlusher flusher,
            SegmentAllocator allocator,
            LogWriter writer,
            DiskWatchdog.Activity activity) {
        this.activity = activity;
        this.writer = writer;
        this.log = log;
        this.writes = writes;
        this.replication = replication;
        this.leadership = leadership;
        this.committer = committer;
        this.flusher = flusher;
        this.allocator = allocator;
        this.copier = log.copier();
    }

    /** The end of the last appended frame. */
    public LogMark end() {
        return replication.end();
    }

    /** The end of the last frame that has been dispatched. */
    public LogMark committed() {
        return committer.committed();
    }

    /** Visits each entry that has not been dispatched. Call it before anything is appended or committed. */
    public void forEachUncommitted(Consumer<Entry> visitor) {
        for (LogReader reader = log.readFrom(committed()); reader.frameIndex() < end().frameIndex(); ) {
            reader.nextFrame();
            while (reader.nextEntry()) {
                visitor.accept(reader);
            }
        }
    }

    /**
     * Appends a frame from the leader, at the same position as in the leader's log.
     *
     * @throws IOException if the disk is full, or the frame does not follow the end of this log
     */
    public void append(PlacedFrame frame) throws IOException {
        copier.check(end(), frame);
        activity.begin();
        try {
            if (frame.position() > end().position()) {
                allocator.sealed();
            }
            copier.write(end(), frame);
        } catch (SyncFailedException e) {
            throw e;
        } catch (IOException e) {
            throw new NoRoomException(e);
        } finally {
            activity.end();
        }
        log.publish(frame.end().position());
        replication.setEnd(frame.end());
        allocator.appended();
    }

    /**
     * Appends a frame with one entry that every node builds for itself. It has no append time, so that all copies are
     * identical.
     */
    public void append(long term, EntryKind kind, ByteBuffer body) throws IOException {
        append(copier.build(end(), term, kind, body));
    }

    /** Makes all that has been appended durable. */
    public void flush() throws IOException {
        flusher.flush();
    }

    /** Durably truncates the log after the frame with this index. None of the dropped frames may have committed. */
    public void cutAfter(long index) throws IOException {
        LogMark kept = committed();
        if (index < kept.frameIndex()) {
            throw new IllegalStateException("The cluster wants frame " + (index + 1) + " undone, which has committed");
        }
        if (index > kept.frameIndex()) {
            try (var lease = new MappingLease()) {
                kept = requireNonNull(cursor().frame(index, lease)).end();
            }
        }
        copier.close(); // Truncation may delete the file that the copier has open.
        activity.begin();
        try {
            flusher.cutAfter(kept.position());
        } finally {
            activity.end();
        }
        replication.setEnd(kept);
        allocator.rewound();
    }

    /** Returns a cursor that reads frames by their index. */
    public FrameCursor cursor() {
        return new FrameCursor(log, this::committed);
    }

    /** Advances the commit index. A majority must have the frames up to this index, exactly as they are in this log. */
    public void commitThrough(long index) {
        if (replication.advanceCommitIndex(index)) {
            writes.wakeWriter();
        }
    }

    /**
     * Makes this node the leader. Call it when the node has won the term, and the term's first frame has committed.
     * From then on, the writer thread owns the end of the log.
     */
    public void lead(long term, long openingIndex) {
        commitThrough(openingIndex);
        var unused = writes.onWriter(() -> leadership.elect(term, openingIndex));
    }

    /**
     * Stops the writer from appending until {@link #resume}, and completes when it has proposed its last frame.
     * Commands wait meanwhile.
     */
    public CompletableFuture<?> pause() {
        return writes.onWriter(leadership::pause);
    }

    public void resume() {
        var unused = writes.onWriter(leadership::resume);
    }

    /** See {@link WriteQueue#commitEmptyFrame}. */
    public CompletableFuture<?> commitEmptyFrame() {
        return writes.commitEmptyFrame();
    }

    /** Refuses all commands from now on, and completes when the writer has proposed its last frame. */
    public CompletableFuture<?> resign() {
        leadership.resign();
        return writes.onWriter(() -> {});
    }

    /**
     * Times out the commands that are waiting for a majority. Call it when this node will not learn whether they
     * commit.
     */
    public void timeOutCommands() {
        var unused = writes.onWriter(committer::timeOutCommands);
    }

    /** Resigns, and answers every waiting command on the calling thread. It works while the writer hangs on the disk. */
    public void abandonCommands() {
        leadership.resign();
        writer.abandonCommands();
    }

    @Override
    public void close() throws IOException {
        copier.close();
    }
}
