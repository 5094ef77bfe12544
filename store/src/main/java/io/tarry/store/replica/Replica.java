package io.tarry.store.replica;

import static java.util.Objects.requireNonNull;

import io.tarry.store.command.WriteQueue;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.FrameCopier;
import io.tarry.store.log.FrameCursor;
import io.tarry.store.log.LogReader;
import io.tarry.store.log.format.Entry;
import io.tarry.store.log.format.EntryKind;
import io.tarry.store.log.format.LogMark;
import io.tarry.store.log.format.PlacedFrame;
import io.tarry.store.write.FrameCommitter;
import io.tarry.store.write.LogFlusher;
import io.tarry.store.write.ReplicationState;
import io.tarry.store.write.SegmentAllocator;
import io.tarry.store.write.WriterLeadership;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A store as its cluster works it. Until {@link #lead}, and again between {@link #pause} and {@link #resume}, the end
 * of the log belongs to one thread of the cluster's, which alone may append and cut. Any thread may call the other
 * methods.
 */
public final class Replica implements Closeable {
    private final CommitLog log;
    private final WriteQueue writes;
    private final ReplicationState shared;
    private final WriterLeadership leadership;
    private final FrameCommitter committer;
    private final LogFlusher flusher;
    private final SegmentAllocator allocator;
    private final FrameCopier copier;

    public Replica(
            CommitLog log,
            WriteQueue writes,
            ReplicationState shared,
            WriterLeadership leadership,
            FrameCommitter committer,
            LogFlusher flusher,
            SegmentAllocator allocator) {
        this.log = log;
        this.writes = writes;
        this.shared = shared;
        this.leadership = leadership;
        this.committer = committer;
        this.flusher = flusher;
        this.allocator = allocator;
        this.copier = log.copier();
    }

    /** The end of the last frame. */
    public LogMark end() {
        return shared.end();
    }

    /** The end of the last frame that has been dispatched. */
    public LogMark committed() {
        return committer.committed();
    }

    /** Shows each entry that has not been dispatched. Call it before anything is appended or committed. */
    public void forEachUncommitted(Consumer<Entry> visitor) {
        for (LogReader reader = log.readFrom(committed()); reader.frameIndex() < end().frameIndex(); ) {
            reader.nextFrame();
            while (reader.nextEntry()) {
                visitor.accept(reader);
            }
        }
    }

    /**
     * Appends a frame of the leader's, at the position that it has there.
     *
     * @throws IOException if the disk is full, or the frame is damaged or out of place
     */
    public void append(PlacedFrame frame) throws IOException {
        copier.check(end(), frame);
        if (frame.position() > end().position()) {
            allocator.sealed();
        }
        copier.write(end(), frame);
        log.publish(frame.end().position());
        shared.setEnd(frame.end());
        allocator.appended();
    }

    /** Appends a frame that every member builds alike for itself, and so has no time. */
    public void append(long term, EntryKind kind, ByteBuffer body) throws IOException {
        append(copier.build(end(), term, kind, body));
    }

    /** Makes all that has been appended durable. */
    public void flush() throws IOException {
        flusher.flush();
    }

    /** Durably drops the frames after one. None of them may have committed. */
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
        copier.close(); // Its file may be deleted.
        flusher.cutAfter(kept.position());
        shared.setEnd(kept);
        allocator.rewound();
    }

    /** Reads frames by their index. */
    public FrameCursor cursor() {
        return new FrameCursor(log, this::committed);
    }

    /** A majority has the frames up to this one, as they are in this log. */
    public void commitThrough(long index) {
        if (shared.advanceCommitIndex(index)) {
            writes.wakeWriter();
        }
    }

    /**
     * This node has won a term, and the frame that opens it has committed. The log's end is the writer's from now on.
     */
    public void lead(long term, long openingIndex) {
        commitThrough(openingIndex);
        var unused = writes.onWriter(() -> leadership.elect(term, openingIndex));
    }

    /** Completes when the writer has proposed its last frame until {@link #resume}. Commands wait meanwhile. */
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

    /** Tells the commands that wait for a majority that none will come. */
    public void timeOutCommands() {
        var unused = writes.onWriter(committer::timeOutCommands);
    }

    @Override
    public void close() throws IOException {
        copier.close();
    }
}
