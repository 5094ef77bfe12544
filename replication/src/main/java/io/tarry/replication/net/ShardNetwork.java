package io.tarry.replication.net;

import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One shard's use of the node's {@link ClusterNetwork}. Each shard has connections of its own, so that its frames never queue behind another
 * shard's, and so that closing it tells the other replicas at once. Thread-safe.
 */
public final class ShardNetwork implements AutoCloseable {
    private final ClusterNetwork network;
    private final int shard;
    private final Supplier<NodeIdentity> identity;

    // Guarded by this.
    private final Set<PeerConnection> outgoing = new HashSet<>();
    private final Set<RpcServerHandler> incoming = new HashSet<>();
    private @Nullable Function<NodeIdentity, RpcSession> sessions;
    private boolean closed;

    ShardNetwork(ClusterNetwork network, int shard, Supplier<NodeIdentity> identity) {
        this.network = network;
        this.shard = shard;
        this.identity = identity;
    }

    int shard() {
        return shard;
    }

    NodeIdentity identity() {
        return identity.get();
    }

    /** Starts to accept the other nodes' connections for this shard. Each gets a session once its caller has identified itself. */
    public synchronized void serve(Function<NodeIdentity, RpcSession> sessionOfCaller) {
        sessions = sessionOfCaller;
        network.register(this);
    }

    synchronized RpcSession accept(NodeIdentity caller, RpcServerHandler connection) throws IOException {
        if (closed || sessions == null) {
            throw ClusterNetwork.notOpen(shard);
        }
        identity().checkSameCluster(caller);
        incoming.add(connection);
        var unused = connection.ended().thenRun(() -> forget(connection));
        return sessions.apply(caller);
    }

    private synchronized void forget(RpcServerHandler connection) {
        incoming.remove(connection);
    }

    /** Returns a connection to another node, which is opened by {@link PeerConnection#ensureConnected}. */
    public synchronized PeerConnection connectionTo(Voter peer, ClusterNetwork.Lane lane) {
        var connection = new PeerConnection(peer, network, this, lane, network.loopFor(lane));
        if (closed) {
            connection.close();
        } else {
            outgoing.add(connection);
        }
        return connection;
    }

    synchronized void forget(PeerConnection connection) {
        outgoing.remove(connection);
    }

    /** Closes the shard's connections, and returns when no session is in use any more. Never call it on an event loop. */
    @Override
    public void close() {
        List<PeerConnection> calling;
        List<RpcServerHandler> answering;
        synchronized (this) {
            closed = true;
            calling = List.copyOf(outgoing);
            answering = List.copyOf(incoming);
        }
        network.unregister(this);
        calling.forEach(PeerConnection::close);
        answering.forEach(RpcServerHandler::close);
        calling.forEach(PeerConnection::awaitIdle);
        answering.forEach(connection -> connection.ended().join());
    }
}
