package io.tarry.replication;

import static java.util.Objects.requireNonNull;

import io.tarry.replication.net.Peer;
import io.tarry.replication.net.RpcKind;
import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.DiskFile;
import io.tarry.store.replica.LogCopy;
import io.tarry.store.replica.ReplicaFolder;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fetches another node's {@link LogCopy} into a folder. */
record LogCopyReceiver(Peer source, ReplicaFolder folder, BooleanSupplier isStopping) {
    private static final Logger LOG = LoggerFactory.getLogger(LogCopyReceiver.class);
    private static final long CALL_TIMEOUT_MS = 60_000;
    private static final long STOP_CHECK_MS = 100;

    /**
     * Copies the log. {@code hasLostLog} says that this node may once have acknowledged frames which it no longer has.
     */
    void run(boolean hasLostLog) throws IOException {
        var listing = new Decoder(call(RpcKind.OPEN_LOG_COPY, new Encoder().putByte(hasLostLog ? 1 : 0)));
        LOG.info("Copying the log of node {}.", source.member().id());
        long totalBytes = 0;
        for (int part = 0; listing.hasMore(); part++) {
            try (DiskFile file = folder.receive(listing.getString())) {
                totalBytes += fill(file, part);
                file.resize(listing.getLong());
                file.sync();
            }
        }
        LOG.info("Copied {} MiB. Rebuilding the queues and the indexes from it.", totalBytes >> 20);
    }

    private int fill(DiskFile file, int part) throws IOException {
        for (int at = 0; ; ) {
            ByteBuffer piece = Checksum.unseal(
                    call(RpcKind.READ_LOG_COPY, new Encoder().putInt(part).putInt(at)));
            if (piece == null || piece.getInt() != at) {
                throw new IOException("a piece was damaged on its way");
            }
            int bytes = piece.remaining();
            if (bytes == 0) {
                return at;
            }
            file.write(piece, at);
            at += bytes;
        }
    }

    private ByteBuffer call(RpcKind kind, Encoder body) throws IOException {
        CompletableFuture<ByteBuffer> answer = source.log().call(kind, body.toBuffer(), CALL_TIMEOUT_MS);
        while (!isStopping.getAsBoolean()) {
            try {
                return answer.get(STOP_CHECK_MS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException notYet) {
                LOG.trace("Waiting for node {}.", source.member().id());
            } catch (ExecutionException e) {
                throw new IOException(requireNonNull(e.getCause()).getMessage(), e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                break;
            }
        }
        throw new InterruptedIOException("this node is stopping");
    }
}
