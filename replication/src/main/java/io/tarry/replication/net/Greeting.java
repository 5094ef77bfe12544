package io.tarry.replication.net;

import io.tarry.store.codec.Decoder;
import io.tarry.store.codec.Encoder;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The first call on a connection. The answer repeats the shard. A build that knows no shards ignores that field, and answers with nothing.
 *
 * <pre>
 * | version (4) | called node (4) | calling node (4) | cluster id | shard (4) |
 * </pre>
 *
 * @param shard the shard that the connection is for, or {@link ClusterNetwork#WHOLE_NODE}
 */
record Greeting(int calledId, NodeIdentity caller, int shard) {
    /** Released builds accept only this version, so new calls are tied to a feature level instead. */
    private static final int PROTOCOL_VERSION = 1;

    static Greeting read(Decoder in) throws IOException {
        if (in.getInt() < PROTOCOL_VERSION) {
            throw new IOException("the caller does not speak the cluster's protocol");
        }
        return new Greeting(in.getInt(), new NodeIdentity(in.getInt(), in.getString()), shardIn(in));
    }

    private static int shardIn(Decoder in) {
        return in.hasMore() ? in.getInt() : 0;
    }

    ByteBuffer encode() {
        return new Encoder()
                .putInt(PROTOCOL_VERSION)
                .putInt(calledId)
                .putInt(caller.nodeId())
                .putString(caller.clusterId())
                .putInt(shard)
                .toBuffer();
    }

    ByteBuffer answer() {
        return new Encoder().putInt(shard).toBuffer();
    }

    boolean isUnderstood(ByteBuffer answer) {
        return shardIn(new Decoder(answer)) == shard;
    }
}
