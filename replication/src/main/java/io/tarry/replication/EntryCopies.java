package io.tarry.replication;

import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.file.DamagedFileException;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.CommitLog;
import io.tarry.store.write.Quorum;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads entries from the logs of the other nodes, where each entry has the same position as here. Thread-safe.
 *
 * <pre>
 * request  | position (8) ... |
 * answer   | { position (8) | length (4) | body } ... |
 * </pre>
 */
record EntryCopies(CommitLog log, LongSupplier committedEnd, Peers peers) {
    private static final Logger LOG = LoggerFactory.getLogger(EntryCopies.class);
    private static final long TIMEOUT_MS = 5000;

    /** See {@link Quorum#copiesOf}. */
    CompletableFuture<List<Map<Long, ByteBuffer>>> ask(List<Long> positions) {
        var request = new Encoder();
        positions.forEach(request::putLong);
        List<CompletableFuture<Optional<ByteBuffer>>> calls = peers.all().stream()
                .filter(EntryCopies::mayAnswer)
                .map(peer -> peer.supports(FeatureLevel.PEER_SERVICES)
                        ? peer.log()
                                .call(RpcKind.READ_ENTRIES, request.toBuffer(), TIMEOUT_MS)
                                .handle((answer, failure) -> Optional.ofNullable(answer))
                        : CompletableFuture.completedFuture(Optional.<ByteBuffer>empty()))
                .toList();
        return CompletableFuture.allOf(calls.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> {
                    List<Map<Long, ByteBuffer>> answers = calls.stream()
                            .flatMap(call -> call.join().stream())
                            .map(EntryCopies::decode)
                            .toList();
                    if (answers.isEmpty() && !calls.isEmpty()) {
                        throw new CompletionException(new IOException("No other node has answered."));
                    }
                    return answers;
                });
    }

    /** Returns false for a node that is known not to understand the call. One that is away may answer when it is back. */
    private static boolean mayAnswer(Peer peer) {
        NodeReport report = peer.report();
        return report == null || report.maxFeatureLevel() >= FeatureLevel.PEER_SERVICES;
    }

    private static Map<Long, ByteBuffer> decode(ByteBuffer answer) {
        var bodies = new HashMap<Long, ByteBuffer>();
        for (var in = new Decoder(answer); in.hasMore(); ) {
            bodies.put(in.getLong(), in.getBytes());
        }
        return bodies;
    }

    /**
     * Reads the requested entries, which may wait for the disk. It fails if this node has not committed them yet, so
     * that the caller asks again.
     */
    ByteBuffer answer(Decoder request) {
        var answer = new Encoder();
        while (request.hasMore()) {
            long position = request.getLong();
            if (position >= committedEnd.getAsLong()) {
                throw new CompletionException(new IOException("it has yet to commit position " + position));
            }
            try (var lease = new MappingLease()) {
                ByteBuffer body = log.read(position, lease);
                if (body != null) {
                    answer.putLong(position).putBytes(body);
                }
            } catch (DamagedFileException e) {
                LOG.error("Another node asks for an entry that is damaged here too: {}.", e.getMessage());
            }
        }
        return answer.toBuffer();
    }
}
