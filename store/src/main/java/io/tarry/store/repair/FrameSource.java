package io.tarry.store.repair;

import io.tarry.store.codec.Encoder;
import io.tarry.store.file.MappedFile;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** Another node, as a source for a frame that is damaged here. A committed frame has the same position on every node. */
public interface FrameSource {
    int PIECE_BYTES = 1 << 20;

    int nodeId();

    /** Completes with that node's {@link #answer}, or fails if the node gives none. */
    CompletableFuture<ByteBuffer> read(long position, int skipBytes);

    /**
     * Reads a piece of the frame or padding mark at a position, for another node. This may wait for the disk.
     *
     * @return the size of the whole frame and then the piece, or nothing if the frame is cleaned or damaged here too
     * @throws IOException if this node has not committed the frame yet
     */
    static ByteBuffer answer(CommitLog log, long committedEnd, long position, int skipBytes) throws IOException {
        if (position >= committedEnd) {
            throw new IOException("it has yet to commit position " + position);
        }
        try (var lease = new MappingLease()) {
            MappedFile file = log.files().find(position);
            if (file == null || !lease.retain(file)) {
                return ByteBuffer.allocate(0);
            }
            ByteBuffer frame = SegmentCheck.intactAt(file, position);
            if (frame == null) {
                var unused = log.damageAt(position); // This node's own scrubber then repairs or reports it.
                return ByteBuffer.allocate(0);
            }
            return new Encoder()
                    .putInt(frame.limit())
                    .putRaw(frame, skipBytes, Math.min(frame.limit() - skipBytes, PIECE_BYTES))
                    .toBuffer();
        }
    }
}
