package io.tarry.replication;

import io.tarry.replication.net.Peer;
import io.tarry.replication.net.Peers;
import io.tarry.replication.net.RpcKind;
import io.tarry.store.codec.Encoder;
import io.tarry.store.command.FeatureLevel;
import io.tarry.store.repair.FrameSource;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Reads frames from another node over its cluster port, to repair them here. */
record PeerFrameSource(Peer peer) implements FrameSource {
    private static final long TIMEOUT_MS = 10_000;

    /** Returns the nodes that can be asked now. */
    static List<FrameSource> allOf(Peers peers) {
        return peers.all().stream()
                .filter(peer -> peer.supports(FeatureLevel.PEER_SERVICES))
                .<FrameSource>map(PeerFrameSource::new)
                .toList();
    }

    @Override
    public int nodeId() {
        return peer.member().id();
    }

    @Override
    public CompletableFuture<ByteBuffer> read(long position, int skipBytes) {
        return peer.log()
                .call(
                        RpcKind.READ_FRAME,
                        new Encoder().putLong(position).putInt(skipBytes).toBuffer(),
                        TIMEOUT_MS);
    }
}
