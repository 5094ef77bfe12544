package io.tarry.replication.raft;

import static java.util.Objects.requireNonNull;

import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesResponse;
import com.google.protobuf.InvalidProtocolBufferException;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.RpcKind;
import io.tarry.store.codec.Encoder;
import io.tarry.store.file.MappingLease;
import io.tarry.store.log.FrameCursor;
import io.tarry.store.log.format.PlacedFrame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;

/**
 * Sends the engine's append requests to one follower, each with the frames that its entries stand for.
 *
 * <p>The engine's entries are empty, so it cannot limit a request by size. This class cuts each request into pieces of about
 * a megabyte, which are valid append requests themselves, and limits the bytes that the follower has not acknowledged. The
 * engine receives the answer to the last piece, or to the first that failed. Owned by the event loop of the follower's log
 * connection.
 */
final class FrameSender {
    private static final int PIECE_BYTES = 1 << 20;
    private static final int WINDOW_BYTES = 8 << 20;

    /** A request of the engine, and how many of its entries have been sent or skipped. */
    private static final class Append {
        final AppendEntriesRequest request;
        final long timeoutMs;
        final CompletableFuture<ByteBuffer> answer = new CompletableFuture<>();
        int sentEntries;

        Append(AppendEntriesRequest request, long timeoutMs) {
            this.request = request;
            this.timeoutMs = timeoutMs;
        }

        long nextIndex() {
            return request.getPrevLogIndex() + 1 + sentEntries;
        }

        boolean isSent() {
            return sentEntries == request.getEntriesCount();
        }
    }

    private final Peer peer;
    private final FrameCursor cursor;
    private final ConfigurationHistory configurations;
    private final Runnable skipAhead;
    private final Deque<Append> queue = new ArrayDeque<>();
    private long unacknowledgedBytes;

    /** {@code skipAhead} makes the engine find out again where the follower's log ends. */
    FrameSender(Peer peer, FrameCursor cursor, ConfigurationHistory configurations, Runnable skipAhead) {
        this.peer = peer;
        this.cursor = cursor;
        this.configurations = configurations;
        this.skipAhead = skipAhead;
    }

    Peer peer() {
        return peer;
    }

    /** Queues a request, and completes with the follower's response. Any thread may call this. */
    CompletableFuture<ByteBuffer> send(AppendEntriesRequest request, long timeoutMs) {
        var append = new Append(request, timeoutMs);
        try {
            peer.log().executor().execute(() -> {
                if (request.getEntriesCount()
                        == 0) { // The engine probes only after it has given up on earlier requests.
                    dropQueue();
                }
                queue.add(append);
                sendWhileWindowIsOpen();
            });
        } catch (RejectedExecutionException e) {
            append.answer.completeExceptionally(new IOException("this node is stopping", e));
        }
        return append.answer;
    }

    private void sendWhileWindowIsOpen() {
        while (!queue.isEmpty() && unacknowledgedBytes < WINDOW_BYTES) {
            Append first = queue.getFirst();
            var lease = new MappingLease();
            try {
                sendPiece(first, lease);
            } catch (IOException e) {
                lease.close();
                fail(first, e);
            }
        }
    }

    private void sendPiece(Append append, MappingLease lease) throws IOException {
        skipCommitted(append);
        if (append.nextIndex() <= configurations.firstIndex()) {
            throw behind(append);
        }
        int firstEntry = append.sentEntries;
        var frames = new ArrayList<PlacedFrame>();
        long bytes = 0;
        for (; !append.isSent() && bytes < PIECE_BYTES; append.sentEntries++) {
            // A configuration entry carries its own content, so the follower builds that frame itself.
            if (append.request.getEntries(append.sentEntries).getType() == EntryType.ENTRY_TYPE_DATA) {
                PlacedFrame frame = cursor.frame(append.nextIndex(), lease);
                if (frame == null) {
                    throw behind(append);
                }
                frames.add(frame);
                bytes += frame.bytes().limit();
            }
        }
        boolean isLast = append.isSent();
        if (isLast) {
            queue.removeFirst();
        }
        long pieceBytes = bytes;
        unacknowledgedBytes += pieceBytes;
        var body = ByteBuffer.wrap(
                pieceOf(append.request, firstEntry, append.sentEntries).toByteArray());
        var unused = peer.log()
                .call(frames, lease, RpcKind.APPEND, body, append.timeoutMs)
                .whenComplete((response, failure) -> {
                    unacknowledgedBytes -= pieceBytes;
                    answered(append, isLast, response, failure);
                    sendWhileWindowIsOpen();
                });
    }

    /** Leaves out the frames that the follower has reported as committed, as it may have after a copy or a retry. */
    private void skipCommitted(Append append) throws IOException {
        NodeReport report = peer.report();
        long committed = report == null ? 0 : report.committed().frameIndex() - append.request.getPrevLogIndex();
        int entries = append.request.getEntriesCount();
        if (entries > 0 && committed > entries) {
            skipAhead.run();
            throw new IOException("node " + peer.member().id() + " has these frames");
        }
        // The last entry is always sent, so that it is the follower that confirms the request.
        append.sentEntries = (int) Math.max(append.sentEntries, Math.min(committed, entries - 1));
    }

    private IOException behind(Append append) {
        NodeReport report = peer.report();
        if (report != null && report.committed().frameIndex() >= append.nextIndex()) {
            skipAhead.run();
        } else {
            var unused = peer.control()
                    .call(
                            RpcKind.BEHIND,
                            new Encoder().putLong(append.nextIndex()).toBuffer(),
                            append.timeoutMs);
        }
        return new IOException("node " + peer.member().id() + " needs frames that have been cleaned");
    }

    private static AppendEntriesRequest pieceOf(AppendEntriesRequest whole, int firstEntry, int endEntry) {
        if (firstEntry == 0 && endEntry == whole.getEntriesCount()) {
            return whole;
        }
        return whole.toBuilder()
                .setPrevLogIndex(whole.getPrevLogIndex() + firstEntry)
                .setPrevLogTerm(
                        firstEntry == 0
                                ? whole.getPrevLogTerm()
                                : whole.getEntries(firstEntry - 1).getTerm())
                .clearEntries()
                .addAllEntries(whole.getEntriesList().subList(firstEntry, endEntry))
                .build();
    }

    private void answered(Append append, boolean isLast, @Nullable ByteBuffer response, @Nullable Throwable failure) {
        if (append.answer.isDone()) {
            return;
        }
        try {
            if (response == null) {
                fail(append, requireNonNull(failure));
            } else if (!AppendEntriesResponse.parseFrom(response.duplicate()).getSuccess()) {
                append.answer.complete(response);
                dropQueue();
            } else if (isLast) {
                append.answer.complete(response);
            }
        } catch (InvalidProtocolBufferException e) {
            fail(append, e);
        }
    }

    private void fail(Append append, Throwable cause) {
        append.answer.completeExceptionally(cause);
        dropQueue();
    }

    /** Fails the waiting requests, because the follower would refuse frames that do not follow on from its log. */
    private void dropQueue() {
        List<Append> dropped = List.copyOf(queue);
        queue.clear();
        dropped.forEach(
                append -> append.answer.completeExceptionally(new IOException("an earlier request has failed")));
    }
}
