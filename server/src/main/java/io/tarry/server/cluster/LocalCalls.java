package io.tarry.server.cluster;

import io.tarry.broker.cluster.ShardCall;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/** Passes a call to one of this node's own shards. It is called on event loops and writer threads, and must not block. */
public interface LocalCalls {
    /** The future fails with a retriable error unless this node leads the shard. */
    CompletableFuture<ByteBuffer> answer(int shard, ShardCall call, ByteBuffer body);
}
