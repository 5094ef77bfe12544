package io.tarry.store.repair;

import io.tarry.store.env.Disk;
import io.tarry.store.env.DiskFile;
import io.tarry.store.file.MappedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Overwrites one damaged frame with one other node's copy, piece by piece. The undamaged bytes of the frame are written
 * with the values that they already have, so readers of those are not disturbed. Owned by the scrubber's thread.
 */
final class FrameRepair {
    /** How far the repair has got. */
    enum State {
        WAITING,
        /** The whole frame has been written. The caller must verify it again. */
        WRITTEN,
        /** The other node has no intact copy. */
        NO_COPY,
        NO_ANSWER
    }

    private final Disk disk;
    private final MappedFile segment;
    private final long position;
    private final FrameSource source;
    private final Runnable onAnswer;
    private CompletableFuture<Optional<ByteBuffer>> answer;
    private int writtenBytes;

    FrameRepair(Disk disk, MappedFile segment, long position, FrameSource source, Runnable onAnswer) {
        this.disk = disk;
        this.segment = segment;
        this.position = position;
        this.source = source;
        this.onAnswer = onAnswer;
        this.answer = ask();
    }

    int nodeId() {
        return source.nodeId();
    }

    private CompletableFuture<Optional<ByteBuffer>> ask() {
        CompletableFuture<Optional<ByteBuffer>> next =
                source.read(position, writtenBytes).handle((piece, noAnswer) -> Optional.ofNullable(piece));
        var unused = next.thenRun(onAnswer);
        return next;
    }

    /** Writes the piece that has arrived, if one has, and asks for the next. */
    State advance() throws IOException {
        if (!answer.isDone()) {
            return State.WAITING;
        }
        ByteBuffer piece = answer.join().orElse(null);
        if (piece == null) {
            return State.NO_ANSWER;
        }
        int frameBytes = piece.remaining() > Integer.BYTES ? piece.getInt() : 0;
        if (frameBytes < writtenBytes + Math.max(piece.remaining(), 1)
                || frameBytes > segment.endPosition() - position) {
            return State.NO_COPY;
        }
        try (DiskFile file = disk.open(segment.path())) {
            int at = segment.indexOf(position) + writtenBytes;
            writtenBytes += piece.remaining();
            file.write(piece, at);
            if (writtenBytes == frameBytes) {
                file.sync();
                return State.WRITTEN;
            }
        }
        answer = ask();
        return State.WAITING;
    }
}
