package io.tarry.replication.net;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Identifies a node. Every connection begins with the caller's identity, so that no node ever takes frames from another
 * cluster.
 *
 * @param clusterId empty while the node has no data
 */
public record NodeIdentity(int nodeId, String clusterId) {
    /** Released builds accept only this version, so new calls are tied to a feature level instead. */
    private static final int PROTOCOL_VERSION = 1;

    ByteBuffer hello(int calledId) {
        return new Encoder()
                .putInt(PROTOCOL_VERSION)
                .putInt(calledId)
                .putInt(nodeId)
                .putString(clusterId)
                .toBuffer();
    }

    /**
     * Returns the caller's identity. It throws if the caller speaks another protocol, wanted a different node,
     * or belongs to another cluster.
     */
    NodeIdentity acceptHello(Decoder hello) throws IOException {
        if (hello.getInt() < PROTOCOL_VERSION) {
            throw new IOException("the caller does not speak the cluster's protocol");
        }
        if (hello.getInt() != nodeId) {
            throw new IOException("its node.id is " + nodeId + ". Correct that, or controller.quorum.voters");
        }
        var caller = new NodeIdentity(hello.getInt(), hello.getString());
        if (!clusterId.isEmpty() && !caller.clusterId.isEmpty() && !clusterId.equals(caller.clusterId)) {
            throw new IOException(
                    "it has the data of another cluster. Only one of the two folders can stay: move the other away");
        }
        return caller;
    }
}
