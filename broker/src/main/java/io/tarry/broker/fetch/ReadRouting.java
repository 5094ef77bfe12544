package io.tarry.broker.fetch;

/** Says which replica of each shard should serve one client's fetch. */
public interface ReadRouting {
    int NO_NODE = -1;

    /** For a client that names no rack. */
    ReadRouting LEADER_ONLY = new ReadRouting() {
        @Override
        public boolean allowsFollower(int shard) {
            return false;
        }

        @Override
        public int preferredFollower(int shard) {
            return NO_NODE;
        }
    };

    /** Whether this node may serve the shard's partitions although it does not lead them. */
    boolean allowsFollower(int shard);

    /** The node that the leader sends the client to, or {@link #NO_NODE}. Such a response is sent at once, without the shard's records. */
    int preferredFollower(int shard);
}
