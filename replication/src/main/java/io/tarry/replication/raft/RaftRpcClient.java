package io.tarry.replication.raft;

import static java.util.Objects.requireNonNull;

import com.alipay.sofa.jraft.ReplicatorGroup;
import com.alipay.sofa.jraft.Status;
import com.alipay.sofa.jraft.error.RemotingException;
import com.alipay.sofa.jraft.option.RpcOptions;
import com.alipay.sofa.jraft.rpc.InvokeCallback;
import com.alipay.sofa.jraft.rpc.InvokeContext;
import com.alipay.sofa.jraft.rpc.RpcClient;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.AppendEntriesResponse;
import com.alipay.sofa.jraft.rpc.RpcRequests.RequestVoteRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.RequestVoteResponse;
import com.alipay.sofa.jraft.rpc.RpcRequests.TimeoutNowRequest;
import com.alipay.sofa.jraft.rpc.RpcRequests.TimeoutNowResponse;
import com.alipay.sofa.jraft.rpc.RpcResponseClosureAdapter;
import com.alipay.sofa.jraft.util.Endpoint;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.replication.net.Voter;
import io.tarry.store.replica.Replica;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends the Raft engine's requests to other nodes, each together with the frames that its entries stand for. It never
 * waits for the network. Thread-safe.
 */
final class RaftRpcClient implements RpcClient {
    private final Peers peers;
    private final Replica replica;
    private final ConfigurationHistory configurations;
    private final Executor background;
    private final BooleanSupplier abstains;
    private final Runnable onSkipAhead;

    private final Map<Endpoint, FrameSender> senders = new ConcurrentHashMap<>();

    private volatile @Nullable ReplicatorGroup replicators;
    private volatile CompletableFuture<?> probeAnswersAllowed = CompletableFuture.completedFuture(true);

    RaftRpcClient(
            Peers peers,
            Replica replica,
            ConfigurationHistory configurations,
            Executor background,
            BooleanSupplier abstains,
            Runnable onSkipAhead) {
        this.onSkipAhead = onSkipAhead;
        this.abstains = abstains;
        this.peers = peers;
        this.replica = replica;
        this.configurations = configurations;
        this.background = background;
    }

    /** Sends a heartbeat at once, so that a follower learns what has committed without waiting for the next one. */
    void sendHeartbeat(Voter follower) {
        requireNonNull(replicators)
                .sendHeartbeat(RaftConfiguration.peerOf(follower), new RpcResponseClosureAdapter<>() {
                    @Override
                    public void run(Status status) {}
                });
    }

    /** Drops the senders when this node starts to follow, because the new leader may truncate the frames at their cursors. */
    void forgetPositions() {
        senders.clear();
    }

    /** Starts or stops sending frames to a node that is not a member. Its acknowledgements count for nothing. */
    void replicateTo(Voter node, boolean wanted) {
        ReplicatorGroup group = requireNonNull(replicators);
        if (wanted) {
            group.addReplicator(RaftConfiguration.peerOf(node));
        } else {
            group.stopReplicator(RaftConfiguration.peerOf(node));
        }
    }

    /**
     * Runs a task, and holds back the answers to the engine's probes until the task has returned. To add a member, the engine
     * sends it a probe, and only then starts to wait for the answer. An earlier answer would be missed, and no other would
     * follow, because writes are paused.
     */
    void holdingProbeAnswers(Runnable task) {
        var allowed = new CompletableFuture<Boolean>();
        probeAnswersAllowed = allowed;
        try {
            task.run();
        } finally {
            allowed.complete(true);
        }
    }

    @Override
    public void invokeAsync(
            Endpoint endpoint, Object request, InvokeContext context, InvokeCallback callback, long timeoutMs)
            throws RemotingException {
        Peer peer = find(endpoint);
        if (peer == null) {
            throw new RemotingException("There is no link to " + endpoint);
        }
        if (request instanceof AppendEntriesRequest append) {
            CompletableFuture<ByteBuffer> call = send(peer, endpoint, append, timeoutMs);
            complete(
                    append.getEntriesCount() > 0
                            ? call
                            : call.thenCombine(probeAnswersAllowed, (answer, allowed) -> answer),
                    AppendEntriesResponse.parser(),
                    callback);
        } else if (request instanceof RequestVoteRequest vote) {
            if (vote.getPreVote() && abstains.getAsBoolean()) {
                throw new RemotingException("This node leaves the election to healthier ones");
            }
            complete(
                    peer.control().call(RpcKind.VOTE, ByteBuffer.wrap(vote.toByteArray()), timeoutMs),
                    RequestVoteResponse.parser(),
                    callback);
        } else {
            var body = ByteBuffer.wrap(((TimeoutNowRequest) request).toByteArray());
            complete(peer.control().call(RpcKind.ELECT_NOW, body, timeoutMs), TimeoutNowResponse.parser(), callback);
        }
    }

    private CompletableFuture<ByteBuffer> send(
            Peer peer, Endpoint endpoint, AppendEntriesRequest request, long timeoutMs) {
        boolean isHeartbeat = request.getEntriesCount() == 0 && !request.hasData();
        if (isHeartbeat) {
            return peer.control().call(RpcKind.APPEND, ByteBuffer.wrap(request.toByteArray()), timeoutMs);
        }
        FrameSender sender = senders.get(endpoint);
        if (sender == null || !sender.peer().equals(peer)) {
            sender = new FrameSender(peer, replica.cursor(), configurations, () -> skipAhead(peer.member()));
            senders.put(endpoint, sender);
        }
        return sender.send(request, timeoutMs);
    }

    /**
     * Restarts a follower's replicator from the end of the log. The engine only ever moves a replicator backwards, so
     * after the follower has copied the log it would keep sending old frames.
     */
    private void skipAhead(Voter follower) {
        background.execute(() -> {
            ReplicatorGroup group = requireNonNull(replicators);
            if (group.stopReplicator(RaftConfiguration.peerOf(follower))) {
                group.addReplicator(RaftConfiguration.peerOf(follower));
                onSkipAhead.run();
            }
        });
    }

    private static void complete(CompletableFuture<ByteBuffer> call, Parser<?> parser, InvokeCallback callback) {
        // If the call has already completed, run the callback on another thread. The engine only records its request
        // after this method returns, and would drop an earlier response.
        Thread caller = Thread.currentThread();
        var returned = new AtomicBoolean();
        var unused = call.whenComplete((answer, failure) -> {
            Executor executor =
                    Thread.currentThread().equals(caller) && !returned.get() ? callback.executor() : Runnable::run;
            executor.execute(() -> {
                try {
                    callback.complete(answer == null ? null : parser.parseFrom(answer), failure);
                } catch (InvalidProtocolBufferException e) {
                    callback.complete(null, e);
                }
            });
        });
        returned.set(true);
    }

    private @Nullable Peer find(Endpoint endpoint) {
        for (Peer peer : peers.all()) {
            if (peer.member().port() == endpoint.getPort()
                    && RaftConfiguration.peerOf(peer.member()).getIp().equals(endpoint.getIp())) {
                return peer;
            }
        }
        return null;
    }

    @Override
    public boolean checkConnection(Endpoint endpoint) {
        Peer peer = find(endpoint);
        return peer != null && peer.isUp();
    }

    @Override
    public boolean checkConnection(Endpoint endpoint, boolean createIfAbsent) {
        return checkConnection(endpoint);
    }

    /**
     * Always fails. The engine only calls this to connect, and holds its lock meanwhile. Connections are opened in the
     * background instead.
     */
    @Override
    public Object invokeSync(Endpoint endpoint, Object request, InvokeContext context, long timeoutMs)
            throws RemotingException {
        throw new RemotingException("There is no link to " + endpoint);
    }

    @Override
    public void registerConnectEventListener(ReplicatorGroup group) {
        replicators = group;
    }

    @Override
    public void closeConnection(Endpoint endpoint) {}

    @Override
    public boolean init(RpcOptions options) {
        return true;
    }

    @Override
    public void shutdown() {}
}
