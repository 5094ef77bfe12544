package io.tarry.replication;

import io.netty.buffer.ByteBuf;
import io.tarry.replication.net.NodeIdentity;
import io.tarry.replication.net.NodeReport;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.replication.net.RpcSession;
import io.tarry.replication.net.Voter;
import io.tarry.store.codec.Decoder;
import io.tarry.store.log.CommitLog;
import io.tarry.store.repair.FrameSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;

/** Answers the calls that another node makes on one connection, by passing each to the part of this node that it is for. */
record PeerCallHandler(NodeIdentity caller, RpcSession raft, LogCopySender logCopies, Services node)
        implements RpcSession {

    /** The calls that the node itself answers. They are made on an event loop, and must not block. */
    interface Callbacks {
        NodeReport report(NodeIdentity caller);

        /** The caller leads, and has cleaned away the frames up to this index. */
        void behind(NodeIdentity caller, long missingIndex);
    }

    /** What all connections of a node share. Tasks on {@code readers} may wait for the disk. */
    record Services(
            Callbacks callbacks,
            RequestForwarder forwarder,
            MemberChanges changes,
            CommitLog log,
            LongSupplier committedEnd,
            Peers peers,
            Executor readers) {}

    @Override
    public CompletableFuture<ByteBuffer> answer(RpcKind kind, ByteBuffer body) throws IOException {
        return switch (kind) {
            case REPORT ->
                CompletableFuture.completedFuture(
                        node.callbacks().report(caller).encode());
            case OPEN_LOG_COPY -> {
                node.changes().checkAssigned(caller.nodeId());
                yield logCopies.open(new Decoder(body));
            }
            case READ_LOG_COPY -> logCopies.read(new Decoder(body));
            default -> answerMember(kind, body);
        };
    }

    private CompletableFuture<ByteBuffer> answerMember(RpcKind kind, ByteBuffer body) throws IOException {
        if (caller.clusterId().isEmpty()) {
            throw new IOException("only a node with the cluster's log may ask for " + kind);
        }
        return switch (kind) {
            case BEHIND -> {
                node.callbacks().behind(caller, new Decoder(body).getLong());
                yield CompletableFuture.completedFuture(ByteBuffer.allocate(0));
            }
            case ADD_MEMBER -> node.changes().add(Voter.parse(new Decoder(body).getString()));
            case REMOVE_MEMBER -> node.changes().remove(new Decoder(body).getInt());
            case READ_ENTRIES ->
                CompletableFuture.supplyAsync(
                        () -> new EntryCopies(node.log(), node.committedEnd(), node.peers()).answer(new Decoder(body)),
                        node.readers());
            case READ_FRAME -> CompletableFuture.supplyAsync(() -> readFrame(new Decoder(body)), node.readers());
            case FORWARD, FORWARD_HTTP -> node.forwarder().answer(kind, body);
            default -> raft.answer(kind, body);
        };
    }

    private ByteBuffer readFrame(Decoder request) {
        try {
            return FrameSource.answer(node.log(), node.committedEnd().getAsLong(), request.getLong(), request.getInt());
        } catch (IOException e) {
            throw new CompletionException(e);
        }
    }

    @Override
    public void frame(ByteBuf body) throws IOException {
        raft.frame(body);
    }

    @Override
    public void closed() {
        raft.closed();
        logCopies.close();
    }
}
