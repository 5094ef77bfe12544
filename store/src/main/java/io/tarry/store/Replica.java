package io.tarry.store;

import static java.util.Objects.requireNonNull;

import io.tarry.store.file.Lease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.log.Entry;
import io.tarry.store.log.EntryKind;
import io.tarry.store.log.FrameCopier;
import io.tarry.store.log.FrameCursor;
import io.tarry.store.log.LogMark;
import io.tarry.store.log.LogReader;
import io.tarry.store.log.PlacedFrame;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * A store as its cluster works it. Until {@link #lead}, and again between {@link #pause} and {@link #resume}, the end of the
 * log belongs to one thread of the cluster's, which alone may append and cut. Any thread may call the other methods.
 */
public final class Replica implements Closeable {
    private final CommitLog log;
    private final WriteQueue writes;
    private final SharedLog shared;
    private final Leadership leadership;
    private final Committer committer;
    private final Flusher flusher;
    private final Allocator allocator;
    private final FrameCopier copier;

    Replica(
            CommitLog log,
            WriteQueue writes,
            SharedLog shared,
            Leadership leadership,
            Committer committer,
            Flusher flusher,
            Allocator allocator) {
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
        shared.endsAt(frame.end());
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
            try (var lease = new Lease()) {
                kept = requireNonNull(cursor().frame(index, lease)).end();
            }
        }
        copier.close(); // Its file may be deleted.
        flusher.cutAfter(kept.position());
        shared.endsAt(kept);
        allocator.rewound();
    }

    /** Reads frames by their index. */
    public FrameCursor cursor() {
        return new FrameCursor(log, this::committed);
    }

    /** A majority has the frames up to this one, as they are in this log. */
    public void commitThrough(long index) {
        if (shared.agreeThrough(index)) {
            writes.wakeWriter();
        }
    }

    /** This node has won a term, and the frame that opens it has committed. The log's end is the writer's from now on. */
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
    public void giveUpWaiting() {
        var unused = writes.onWriter(committer::giveUpWaiting);
    }

    @Override
    public void close() throws IOException {
        copier.close();
    }
}
