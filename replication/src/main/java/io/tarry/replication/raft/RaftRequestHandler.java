package io.tarry.replication.raft;

import com.alipay.sofa.jraft.core.NodeImpl;
import com.alipay.sofa.jraft.entity.EnumOutter.EntryType;
import com.alipay.sofa.jraft.entity.LogId;
import com.alipay.sofa.jraft.rpc.RpcContext;
import com.alipay.sofa.jraft.rpc.RpcRequestClosure;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.ErrorResponse;
import com.alipay.sofa.jraft.rpc.RpcRequests.RequestVoteRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.TimeoutNowRequest;
import io.netty.buffer.ByteBuf;
import io.tarry.replication.net.RpcKind;
import io.tarry.replication.net.RpcSession;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Passes the Raft requests that arrive on one connection to the engine. Owned by that connection's event loop. */
final class RaftRequestHandler implements RpcSession {
    private final NodeImpl node;
    private final RaftLog log;
    private final FrameAdmission admission;
    private final BooleanSupplier abstains;
    private final Executor elections;
    private ReceivedFrames received = new ReceivedFrames();

    /** Creates the handler. Casting a vote waits for the disk, so votes are handled on {@code elections}. */
    RaftRequestHandler(
            NodeImpl node, RaftLog log, FrameAdmission admission, BooleanSupplier abstains, Executor elections) {
        this.node = node;
        this.log = log;
        this.admission = admission;
        this.abstains = abstains;
        this.elections = elections;
    }

    @Override
    public void frame(ByteBuf body) throws IOException {
        received.add(body);
    }

    @Override
    public CompletableFuture<ByteBuffer> answer(RpcKind kind, ByteBuffer body) throws IOException {
        var reply = new Reply();
        switch (kind) {
            case APPEND -> append(AppendEntriesRequest.parseFrom(body), reply);
            case VOTE -> {
                RequestVoteRequest request = RequestVoteRequest.parseFrom(body);
                elections.execute(() -> reply.sendIfAny(() -> request.getPreVote()
                        ? node.handlePreVoteRequest(request)
                        : node.handleRequestVoteRequest(request)));
            }
            case ELECT_NOW -> {
                if (abstains.getAsBoolean()) {
                    throw new IOException("it leaves the election to healthier nodes");
                }
                TimeoutNowRequest request = TimeoutNowRequest.parseFrom(body);
                elections.execute(() ->
                        reply.sendIfAny(() -> node.handleTimeoutNowRequest(request, new RpcRequestClosure(reply))));
            }
            default -> throw new IOException("a member does not answer " + kind);
        }
        return reply.answer;
    }

    private void append(AppendEntriesRequest request, Reply reply) {
        ReceivedFrames frames = received;
        received = new ReceivedFrames();
        log.receivedFrames().add(frames);
        var unused = reply.answer.whenComplete((answer, failure) -> {
            log.receivedFrames().remove(frames);
            frames.release();
        });
        String refusal = request.getEntriesCount() == 0 ? null : reasonToRefuse(request, frames);
        if (refusal == null) {
            reply.sendIfAny(() -> node.handleAppendEntriesRequest(request, new RpcRequestClosure(reply)));
        } else {
            reply.answer.completeExceptionally(new IOException(refusal));
        }
    }

    /**
     * Returns why this node cannot append the frames, or null if it can. The engine never recovers from a failure of
     * its log, so every foreseeable failure is refused here, before the engine sees the request.
     */
    private @Nullable String reasonToRefuse(AppendEntriesRequest request, ReceivedFrames frames) {
        if (log.hasLed()) {
            return "it has led, and is reopening its store";
        }
        long waitingBytes = log.receivedFrames().stream()
                .filter(each -> !each.equals(frames))
                .mapToLong(ReceivedFrames::bytes)
                .sum();
        String shortage = admission.reasonToRefuse(frames.bytes(), waitingBytes);
        if (shortage != null) {
            return shortage;
        }
        for (int i = 0; i < request.getEntriesCount(); i++) {
            var id = new LogId(
                    request.getPrevLogIndex() + 1 + i, request.getEntries(i).getTerm());
            if (request.getEntries(i).getType() == EntryType.ENTRY_TYPE_DATA && !frames.has(id)) {
                return "no frame came with entry " + id;
            }
        }
        return null;
    }

    @Override
    public void closed() {
        received.release();
    }

    private static final class Reply implements RpcContext {
        final CompletableFuture<ByteBuffer> answer = new CompletableFuture<>();

        /**
         * Runs one of the engine's handlers, and sends its response. A handler returns null if the engine will respond
         * later.
         */
        void sendIfAny(Supplier<com.google.protobuf.@Nullable Message> handling) {
            try {
                Object response = handling.get();
                if (response != null) {
                    sendResponse(response);
                }
            } catch (RuntimeException e) {
                answer.completeExceptionally(e);
            }
        }

        @Override
        public void sendResponse(Object response) {
            if (response instanceof ErrorResponse error) {
                answer.completeExceptionally(
                        new IOException(error.getErrorCode() == 0 ? "it has these frames" : error.getErrorMsg()));
            } else {
                answer.complete(ByteBuffer.wrap(((com.google.protobuf.Message) response).toByteArray()));
            }
        }

        @Override
        public com.alipay.sofa.jraft.rpc.Connection getConnection() {
            throw new UnsupportedOperationException("The engine's own request processors are not in use");
        }

        @Override
        public String getRemoteAddress() {
            return "another node";
        }
    }
}
