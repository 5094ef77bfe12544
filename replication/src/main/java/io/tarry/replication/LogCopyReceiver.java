package io.tarry.replication;

import static java.util.Objects.requireNonNull;

import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.store.codec.Checksum;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.env.Clock;
import io.tarry.store.env.DiskFile;
import io.tarry.store.env.IoTask;
import io.tarry.store.replica.LogCopy;
import io.tarry.store.replica.ReplicaFolder;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Fetches another node's {@link LogCopy} into a folder. Pieces that an earlier attempt has left there are not sent again.
 * Owned by one thread.
 */
final class LogCopyReceiver {
    private static final Logger LOG = LoggerFactory.getLogger(LogCopyReceiver.class);
    private static final long CALL_TIMEOUT_MS = 60_000;
    private static final long STOP_CHECK_MS = 100;

    /** A node that copies does not vote. So it soon gives up on a source that has gone silent, because the others may need its vote to replace that source. */
    private static final long MAX_SILENCE_NS = TimeUnit.SECONDS.toNanos(5);

    private final Peer source;
    private final Runnable pollPeers;
    private final ReplicaFolder folder;
    private final long bytesPerSecond;
    private final Clock clock;
    private final BooleanSupplier isStopping;
    private final ByteBuffer local = ByteBuffer.allocate(LogCopySender.PIECE_BYTES);
    private long receivedBytes;
    private long keptBytes;

    /** {@code pollPeers} must refresh the source's report. A rate of 0 means no limit. */
    LogCopyReceiver(
            Peer source,
            Runnable pollPeers,
            ReplicaFolder folder,
            long bytesPerSecond,
            Clock clock,
            BooleanSupplier isStopping) {
        this.pollPeers = pollPeers;
        this.source = source;
        this.folder = folder;
        this.bytesPerSecond = bytesPerSecond;
        this.clock = clock;
        this.isStopping = isStopping;
    }

    /**
     * Copies the log.
     *
     * @param losesLog whether this node gives up, or has lost, frames that it may have acknowledged
     * @param beforeFirstFile runs once the source has agreed. With {@code losesLog}, a majority of the other nodes is then
     *     known to have every frame that this node ever acknowledged.
     */
    void run(boolean losesLog, IoTask beforeFirstFile) throws IOException {
        var listing = new Decoder(call(RpcKind.OPEN_LOG_COPY, new Encoder().putByte(losesLog ? 1 : 0)));
        var sizes = new LinkedHashMap<String, Long>();
        while (listing.hasMore()) {
            sizes.put(listing.getString(), listing.getLong());
        }
        beforeFirstFile.run();
        LOG.info("Copying the log of node {}.", source.member().id());
        folder.keepOnly(sizes.keySet());
        int part = 0;
        for (Map.Entry<String, Long> each : sizes.entrySet()) {
            try (DiskFile file = folder.receive(each.getKey())) {
                // Cut first, because an earlier attempt may have left other bytes beyond the content.
                file.resize(fill(file, part++));
                file.resize(each.getValue());
                file.sync();
            }
        }
        LOG.info(
                "Copied {} MiB, and kept {} MiB of an earlier attempt. Rebuilding the queues and the indexes.",
                receivedBytes >> 20,
                keptBytes >> 20);
    }

    /** Returns the size of the part's content. */
    private int fill(DiskFile file, int part) throws IOException {
        long existingBytes = file.size();
        for (int at = 0; ; ) {
            long startNs = clock.monotonicNs();
            int localBytes = (int) Math.max(Math.min(existingBytes - at, local.capacity()), 0);
            file.read(local.clear().limit(localBytes), at);
            var request =
                    new Encoder().putInt(part).putInt(at).putInt(localBytes).putInt(Checksum.of(local, 0, localBytes));
            ByteBuffer piece = Checksum.unseal(call(RpcKind.READ_LOG_COPY, request));
            int answeredAt = piece == null ? 0 : piece.getInt();
            if (piece == null || (answeredAt != at && answeredAt != LogCopySender.UNCHANGED)) {
                throw new IOException("a piece was damaged on its way");
            }
            int bytes = piece.remaining();
            if (answeredAt == LogCopySender.UNCHANGED) {
                keptBytes += localBytes;
                at += localBytes;
            } else if (bytes == 0) {
                return at;
            } else {
                file.write(piece, at);
                receivedBytes += bytes;
                at += bytes;
                throttle(startNs, bytes);
            }
        }
    }

    private void throttle(long startNs, int bytes) {
        long pieceNs = bytesPerSecond == 0 ? 0 : TimeUnit.SECONDS.toNanos(bytes) / bytesPerSecond;
        for (long leftNs; (leftNs = pieceNs - (clock.monotonicNs() - startNs)) > 0 && !isStopping.getAsBoolean(); ) {
            LockSupport.parkNanos(Math.min(leftNs, Peers.POLL_NS));
        }
    }

    private ByteBuffer call(RpcKind kind, Encoder body) throws IOException {
        CompletableFuture<ByteBuffer> answer = source.log().call(kind, body.toBuffer(), CALL_TIMEOUT_MS);
        long heardAtNs = clock.monotonicNs();
        while (!isStopping.getAsBoolean()) {
            try {
                return answer.get(STOP_CHECK_MS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException notYet) {
                pollPeers.run();
                if (source.report() != null) {
                    heardAtNs = clock.monotonicNs();
                } else if (clock.monotonicNs() - heardAtNs > MAX_SILENCE_NS) {
                    throw new IOException("it is out of touch", notYet);
                }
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
