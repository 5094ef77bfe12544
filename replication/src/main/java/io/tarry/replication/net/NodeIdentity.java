package io.tarry.replication.net;

import java.io.IOException;

/**
 * Identifies a node. Every connection begins with the caller's identity, so that no node ever takes frames from another cluster.
 *
 * @param clusterId empty while the node has no data
 */
public record NodeIdentity(int nodeId, String clusterId) {
    /** Throws if the caller belongs to another cluster than this node. */
    void checkSameCluster(NodeIdentity caller) throws IOException {
        if (!clusterId.isEmpty() && !caller.clusterId.isEmpty() && !clusterId.equals(caller.clusterId)) {
            throw new IOException(
                    "it has the data of another cluster. Only one of the two folders can stay: move the other away");
        }
    }
}
