package io.tarry.replication;

import static java.util.Objects.requireNonNull;

import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.WriteQueue;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.replica.LogCopy;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends a {@link LogCopy} to the node at the other end of one connection. Its state is owned by one thread, which may
 * wait for the disk.
 */
final class LogCopySender {
    static final int PIECE_BYTES = 1 << 20;

    /** Sent in place of a piece that the receiver already has. */
    static final int UNCHANGED = -1;

    private final WriteQueue writes;
    private final Supplier<CompletableFuture<LogCopy>> takeLogCopy;
    private final Executor thread;
    private final LongConsumer onProgress;
    private @Nullable LogCopy logCopy;
    private boolean closed;
    private int openPart = -1;
    private ByteBuffer content = ByteBuffer.allocate(0);

    /**
     * Creates the sender. While the copy proceeds, {@code onProgress} is called repeatedly with the position from which
     * the receiver will need frames afterwards.
     */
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
     * Takes a copy, and answers with the name and size of each of its files.
     *
     * <p>If the caller has lost its log, this node first commits an empty frame, which needs a majority without the
     * caller. That proves that this node still leads, and so has every frame that the caller ever acknowledged.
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
     * Answers with a piece of one file: its place in the file, its bytes and a checksum. An empty piece marks the end of the
     * file. The request may end with the size and checksum of what the receiver has there, and then the answer may be {@link
     * #UNCHANGED}.
     */
    CompletableFuture<ByteBuffer> read(Decoder request) {
        return CompletableFuture.supplyAsync(() -> piece(request), thread);
    }

    private ByteBuffer piece(Decoder request) {
        int part = request.getInt();
        int at = request.getInt();
        LogCopy open = requireNonNull(logCopy, "No log copy is open");
        onProgress.accept(open.end().position());
        if (part != openPart) {
            try {
                content = open.parts().get(part).content().get();
            } catch (DamagedFileException e) {
                throw new CompletionException(
                        new IOException("its log is damaged, and it is repairing that: " + e.getMessage(), e));
            }
            openPart = part;
        }
        int bytes = Math.min(content.limit() - at, PIECE_BYTES);
        if (bytes > 0
                && request.hasMore()
                && request.getInt() == bytes
                && request.getInt() == Checksum.of(content, at, bytes)) {
            return Checksum.seal(new Encoder().putInt(UNCHANGED));
        }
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
