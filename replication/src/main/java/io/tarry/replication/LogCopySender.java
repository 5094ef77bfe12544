package io.tarry.replication;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.replica.LogCopy;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gives a {@link LogCopy} to the node at the end of one connection. Its state belongs to one thread that may wait for
 * the disk.
 */
final class LogCopySender {
    private static final int PIECE_BYTES = 1 << 20;

    private final WriteQueue writes;
    private final Supplier<CompletableFuture<LogCopy>> takeLogCopy;
    private final Executor thread;
    private final LongConsumer onProgress;
    private @Nullable LogCopy logCopy;
    private boolean closed;
    private int openPart = -1;
    private ByteBuffer content = ByteBuffer.allocate(0);

    /** {@code onProgress} hears, again and again, from which position on the other node will need frames. */
    LogCopySender(
            WriteQueue writes,
            Supplier<CompletableFuture<LogCopy>> takeLogCopy,
            Executor thread,
            LongConsumer onProgress) {
        this.writes = writes;
        this.takeLogCopy = takeLogCopy;
        this.thread = thread;
        this.onProgress = onProgress;
    }

    /**
     * Answers with each part's name and size. A node that has lost its log gets an image only after a majority without
     * it has committed a new frame: that shows that this node still leads, and so has all that the other ever
     * acknowledged.
     */
    CompletableFuture<ByteBuffer> open(Decoder request) {
        CompletableFuture<?> proof =
                request.getByte() == 0 ? CompletableFuture.completedFuture(this) : writes.commitEmptyFrame();
        return proof.thenCompose(done -> takeLogCopy.get()).thenApplyAsync(this::keep, thread);
    }

    private ByteBuffer keep(LogCopy taken) {
        drop();
        logCopy = taken;
        onProgress.accept(taken.end().position());
        var listing = new Encoder();
        taken.parts().forEach(part -> listing.putString(part.name()).putLong(part.fileBytes()));
        if (closed) {
            drop();
        }
        return listing.toBuffer();
    }

    /**
     * Answers with where in its part a piece starts, the piece and a checksum. The piece is empty at the part's end.
     */
    CompletableFuture<ByteBuffer> read(Decoder request) {
        return CompletableFuture.supplyAsync(() -> piece(request.getInt(), request.getInt()), thread);
    }

    private ByteBuffer piece(int part, int at) {
        LogCopy open = requireNonNull(logCopy, "No image is open");
        onProgress.accept(open.end().position());
        if (part != openPart) {
            content = open.parts().get(part).content().get();
            openPart = part;
        }
        int bytes = Math.min(content.limit() - at, PIECE_BYTES);
        return Checksum.seal(new Encoder(bytes + 2 * Integer.BYTES).putInt(at).putRaw(content, at, bytes));
    }

    void close() {
        thread.execute(() -> {
            closed = true;
            drop();
        });
    }

    private void drop() {
        if (logCopy != null) {
            logCopy.close();
        }
        logCopy = null;
        openPart = -1;
    }
}
